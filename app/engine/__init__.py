"""Ratings in memory and the algorithms over them. Nothing here does I/O."""
