"""The words that every other layer shares: ids, times, the scale, changes and errors."""
