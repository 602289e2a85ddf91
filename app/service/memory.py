"""Giving freed memory back to the system."""

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def give_back() -> None:
    """After a large job, glibc would keep hundreds of megabytes for the thread that ran it."""
    if _trim:
        _trim(0)
