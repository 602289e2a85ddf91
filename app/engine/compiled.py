"""The decorator for compiled loops."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np

from app.engine.kernel_cache import KernelCache, target_cpu_family

P = ParamSpec("P")
R = TypeVar("R")

_ROOT = Path(__file__).parents[2]
# The one form of import that the engine uses. Parsing every file would slow each start.
_IMPORT = re.compile(r"^\s*from (app[\w.]*) import (\([^)]*|.*)", re.MULTILINE)

# Casts for use in kernels. One width spares a second compilation of the kernel that is called,
# and an unsigned index spares the test for counting from the end.
wide = cast(Callable[[int], int], np.int64)
unsigned = cast(Callable[[int], int], np.uint64)
key_index = cast(Callable[[int], int], np.uint32)

target_cpu_family()


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a serial loop that releases the GIL. It checks no bounds and no zero divisors."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = KernelCache(function, fingerprint(function.__module__))
    return cast(Callable[P, R], compiled)


def vectorised(compiled: Callable[P, R]) -> Callable[P, R]:
    """Let a kernel add floats in any order, which a sum needs in order to use SIMD."""
    cast(Any, compiled).targetoptions["fastmath"] = {"reassoc", "contract", "nsz", "arcp"}
    return compiled


@cache
def fingerprint(module: str) -> str:
    """Of a module and of all that it imports from this package, however indirectly.

    Numba freezes constants and called kernels into the code, but watches only the kernel's own
    file, and not the bounds-check switch either.
    """
    reached, waiting = set[str](), [module]
    while waiting:
        if (name := waiting.pop()) not in reached and _source(name):
            reached.add(name)
            waiting += _imports(name)
    sources = "".join(map(_source, sorted(reached)))
    return hashlib.sha256(f"{numba.config.BOUNDSCHECK}{sources}".encode()).hexdigest()[:16]


@cache
def _source(module: str) -> str:
    """Empty for a name that is no module."""
    path = _ROOT.joinpath(*module.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return path.read_text(encoding="utf-8") if path.is_file() else ""


@cache
def _imports(module: str) -> list[str]:
    found = []
    for package, names in _IMPORT.findall(_source(module)):
        for name in re.findall(r"(\w+)(?: as \w+)?", names):
            found.append(f"{package}.{name}" if _source(f"{package}.{name}") else package)
    return found
