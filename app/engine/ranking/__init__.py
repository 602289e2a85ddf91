"""From the sources' candidates to their order, and the tuning of that."""
