"""A kernel is loaded when it safely can be, and compiled when it cannot."""

import os
import platform
import shutil
import subprocess
import sys

import llvmlite.binding
import pytest

from tests.support.serving import ROOT

KERNEL = """
from app.engine.compiled import kernel

@kernel
def doubled(x):
    return 2 * x
"""
USE = """
from app.engine.example import doubled
assert (doubled(2), doubled(1.25)) == (4, 2.5)
print("compiled" if doubled.stats.cache_misses else "loaded")
"""
# Writing fails as on a full disk, even for root.
NO_ROOM = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def use(tmp_path, cache):
    """Calls a kernel in a new process, and tells whether it was compiled or loaded."""
    engine = shutil.copytree(ROOT / "app", tmp_path / "app") / "engine"
    (engine / "example.py").write_text(KERNEL)

    def run(first="", cache=cache):
        variables = os.environ | {"SLOPEONE_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", first + USE]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def flipped(content):
    middle = len(content) // 4
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


def test_a_damaged_file_is_replaced(use, cache):
    assert use() == "compiled"
    for damage in (lambda _: b"", lambda content: content[: len(content) // 2], flipped):
        for path in files_in(cache):
            path.write_bytes(damage(path.read_bytes()))
        assert use() == "compiled"
    assert use() == "loaded"


def test_a_full_disk_costs_only_time_and_keeps_no_half_file(use, cache):
    assert use(NO_ROOM) == "compiled"
    assert files_in(cache) == []


def test_installed_kernels_are_loaded_with_no_cache_folder_to_write_to(use, tmp_path):
    assert use(cache=tmp_path / "share" / "slopeone") == "compiled"
    installed = f"import sys, numba, scipy.linalg; sys.prefix = {str(tmp_path)!r}"
    assert use(installed, cache=f"{os.devnull}/cache") == "loaded"


def test_a_run_that_checks_bounds_never_loads_kernels_that_do_not(use, monkeypatch):
    for checked in ("0", "1"):
        monkeypatch.setenv("NUMBA_BOUNDSCHECK", checked)
        assert use() == "compiled"


def another_cpu(*lacking):
    return f"""
import llvmlite.binding as llvm
features = llvm.get_host_cpu_features()
features.update((name, False) for name in {lacking} if name in features)
llvm.get_host_cpu_name, llvm.get_host_cpu_features = lambda: "haswell", lambda: features
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the CPUs are those of x86")
def test_kernels_serve_another_cpu_model_but_not_one_that_lacks_their_instructions(use):
    assert use() == "compiled"
    assert use(another_cpu("sha", "sse4a", "avx512f", "adx")) == "loaded"
    has_avx2 = llvmlite.binding.get_host_cpu_features()["avx2"]
    assert use(another_cpu("avx2")) == ("compiled" if has_avx2 else "loaded")
