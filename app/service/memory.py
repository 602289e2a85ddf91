"""Keeping glibc from holding on to freed memory. Elsewhere these do nothing."""

import ctypes

_LIBC = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_LIBC, "malloc_trim")
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """With a heap each, threads cannot reuse what another has freed: a tenth more at the peak."""
    if _IS_GLIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    """For after a large job."""
    if _IS_GLIBC:
        _LIBC.malloc_trim(0)
