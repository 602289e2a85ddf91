"""The decorator for compiled loops."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np

from app.domain.cache import cache_folder

P = ParamSpec("P")
R = TypeVar("R")

# Casts for use in kernels. One width spares a second compilation of the kernel that is called,
# and an unsigned index spares the test for counting from the end.
wide = cast(Callable[[int], int], np.int64)
unsigned = cast(Callable[[int], int], np.uint64)
key_index = cast(Callable[[int], int], np.uint32)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a serial loop that releases the GIL. It checks no bounds and no zero divisors."""
    folder = Path(inspect.getfile(function)).parent
    numba.config.CACHE_DIR = str(cache_folder() / "kernels" / _fingerprint(folder))
    compiled = numba.njit(nogil=True, cache=True, error_model="numpy")(function)
    return cast(Callable[P, R], compiled)


def vectorised(compiled: Callable[P, R]) -> Callable[P, R]:
    """Let a kernel add floats in any order, which a sum needs in order to use SIMD."""
    cast(Any, compiled).targetoptions["fastmath"] = {"reassoc", "contract", "nsz", "arcp"}
    return compiled


@cache
def _fingerprint(folder: Path) -> str:
    """Numba's own cache misses edits to a kernel in another file, and the bounds-check switch."""
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    for path in sorted({*Path(__file__).parent.glob("*.py"), *folder.glob("*.py")}):
        source = path.read_bytes()
        if b"@kernel" in source:
            digest.update(source)
    return digest.hexdigest()[:16]
