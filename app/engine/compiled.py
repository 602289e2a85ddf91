"""The decorator for compiled loops."""

import hashlib
import itertools
import re
import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, cast

import numba
import numpy as np
from numba.core.bytecode import FunctionIdentity
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

from app.engine.kernel_cache import KernelCache, target_cpu_family

_ROOT = Path(__file__).parents[2]
# The one form of import that the engine uses. Parsing every file would slow each start.
_IMPORT = re.compile(r"^\s*from (app[\w.]*) import (\([^)]*|.*)", re.MULTILINE)

# Casts for use in kernels. One width spares a second compilation of the kernel that is called,
# and an unsigned index spares the test for counting from the end.
wide = cast(Callable[[int], int], np.int64)
unsigned = cast(Callable[[int], int], np.uint64)
key_index = cast(Callable[[int], int], np.uint32)

target_cpu_family()
# Numba tells its symbols apart by this count, and the cache mixes those of many processes.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


class _Cached(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Any, options: dict[str, Any], pipeline: type, form: str) -> None:
        super().__init__(function, {}, options, pipeline)
        self._cache = KernelCache(function, fingerprint(function.__module__), form)

    def compile(self, signature: Any) -> Any:
        file = self._cache.file_name(signature, self.targetctx.codegen())
        with Kernel.guard(file, isinstance(self, _Callee)):
            return super().compile(signature)


class _NoWrapper(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        # As an option, it would have numba compile its own functions again for the new options.
        self.state.flags.no_cpython_wrapper = True
        return super().define_pipelines()


class _Callee(_Cached):
    """A kernel as other kernels call it, without the code that unpacks Python's objects."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile it again for each constant that it is passed."""
        return super().get_call_template(tuple(map(numba.types.unliteral, args)), kws)


class Kernel(_Cached):
    # Entered while a kernel is loaded or compiled, with its file in the cache, and whether another
    # kernel is what needs it. That comes before numba's lock, so it may wait, or refuse.
    guard: ClassVar[Callable[[Path, bool], AbstractContextManager[object]]] = lambda *_: (
        nullcontext()
    )

    def __init__(self, function: Callable[..., Any]) -> None:
        options = {"nopython": True, "nogil": True, "error_model": "numpy"}
        # Left out, the last two would be those of whichever caller is compiled first.
        options |= {"no_cfunc_wrapper": True, "fastmath": False, "_nrt": True}
        self._callee = _Callee(function, options, _NoWrapper, "callee")
        super().__init__(function, options, Compiler, "entry")

    @property
    def _numba_type_(self) -> Any:
        return self._callee._numba_type_


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile a serial loop that releases the GIL. It checks no bounds and no zero divisors."""
    return cast(Callable[P, R], Kernel(function))


def vectorised[**P, R](compiled: Callable[P, R]) -> Callable[P, R]:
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
