"""Compiled kernels on disk. Whatever is wrong with the disk costs a compilation and no more.

Numba's own cache must be writable even to be read, runs damaged machine code, and has an index
that two processes can spoil for each other.
"""

import hashlib
import os
import pickle
import platform
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import llvmlite.binding
import numba
import numpy as np
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from app.domain.cache import cache_folder, unwritable

# Only read. The image keeps its kernels here, where no volume hides them.
INSTALLED = Path(sys.prefix, "share", "slopeone")
_VERSIONS = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)
_X86_64_V3 = ("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave")
_CHECKSUM_BYTES = 32


def target_cpu_family() -> None:
    """Numba would compile for this very model, and no other could use the result."""
    if numba.config.CPU_NAME is not None:
        return
    if platform.machine() == "aarch64":
        numba.config.CPU_NAME, numba.config.CPU_FEATURES = "generic", ""
    elif platform.machine() == "x86_64":
        has_v3 = all(map(llvmlite.binding.get_host_cpu_features().get, _X86_64_V3))
        numba.config.CPU_NAME, numba.config.CPU_FEATURES = "x86-64-v3" if has_v3 else "x86-64", ""


class KernelCache:
    """What a numba dispatcher needs of its cache: one file, with a checksum, for each signature."""

    # Why the last kernel that could not be saved was not.
    problem: ClassVar[str | None] = None

    def __init__(self, function: Callable[..., Any], fingerprint: str, form: str) -> None:
        self._function, self._folder, self._form = function, Path("kernels", fingerprint), form
        self._home = cache_folder()
        self.cache_path = str(self._home / self._folder)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        name = self.file_name(signature, context.codegen())
        for home in (self._home, INSTALLED):
            with suppress(OSError):
                stored = (home / name).read_bytes()
                checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                if checksum == _checksum(name, payload):
                    compiled_for, parts = pickle.loads(payload)
                    if compiled_for == signature:
                        return CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # Addresses that hold in this process only.
            return
        name = self.file_name(signature, result.codegen)
        payload = dumps((signature, result._reduce()))
        partial = (self._home / name).with_suffix(f".{uuid.uuid4().hex}")
        try:
            partial.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(_checksum(name, payload) + payload)
            partial.replace(self._home / name)
        except OSError as error:
            KernelCache.problem = unwritable(self._home, error)
            with suppress(OSError):
                partial.unlink()

    def file_name(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        place = (function.__module__, function.__code__.co_firstlineno, self._form)
        key = repr((place, signature, codegen.magic_tuple(), _VERSIONS))
        return self._folder / f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def is_stored(name: Path) -> bool:
    return any(os.access(home / name, os.R_OK) for home in (cache_folder(), INSTALLED))


def _checksum(name: Path, payload: bytes) -> bytes:
    return hashlib.sha256(os.fsencode(name) + payload).digest()
