"""Telling how far a long job has come."""

from collections.abc import Callable

# Called with the share of the work that is done, from 0 to 1.
Progress = Callable[[float], None]


def part_of(progress: Progress, start: float, end: float) -> Progress:
    return lambda share: progress(start + share * (end - start))


def unwatched(_share: float) -> None:
    """Progress that nobody follows."""
