"""What a list may hold, whatever ranks it."""
