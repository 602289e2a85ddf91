"""Processes that fill the cache of kernels. Within one, numba compiles one kernel at a time."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from joblib import cpu_count

from app.domain.cache import cache_folder

# The longest chain of kernels that need each other's results keeps more from being of use.
MOST_HELPERS = 4
# A helper's peak, rounded up. The service is allowed as much again.
HELPER_BYTES = 450 * 2**20
# A busy service then gets three quarters of a core that it shares with a helper.
NICENESS = 5
# A container's limit, with cgroups v2 and v1.
MEMORY_LIMITS = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)


def helper_count() -> int:
    """None where only one would fit, since that is no faster than the service itself."""
    count: int = min(cpu_count(), MOST_HELPERS)
    for limit in MEMORY_LIMITS:
        with suppress(OSError, ValueError):
            count = min(count, int(limit.read_text()) // HELPER_BYTES - 1)
    return count if count > 1 else 0


class Helpers:
    """They start when they are first waited for."""

    def __init__(self) -> None:
        self._processes: list[subprocess.Popen[bytes]] = []
        self._reports: IO[bytes] | None = None
        self._done = set[bytes]()
        self._open = ExitStack()

    def wait_for(self, stage: int, place: int) -> None:
        """Until that step's kernels are in the cache, or no helper is left to put them there."""
        self._reports = self._reports or self._start()
        while bytes([stage, place]) not in self._done and (report := self._reports.read(2)):
            self._done.add(report)

    def give_way(self) -> None:
        for process in self._processes:
            with suppress(OSError):
                if process.poll() is None:
                    os.setpriority(os.PRIO_PROCESS, process.pid, NICENESS)

    def close(self) -> None:
        self._open.close()

    def _start(self) -> IO[bytes]:
        reading, writing = os.pipe()
        with suppress(OSError):  # The cache is read-only, or no process may be started.
            cache_folder().mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=cache_folder()) as locks:
                for _ in range(helper_count()):
                    self._start_one(locks.fileno(), writing)
        os.close(writing)
        return self._open.enter_context(os.fdopen(reading, "rb", buffering=0))

    def _start_one(self, locks: int, reports: int) -> None:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.helper", str(locks), str(reports)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
            pass_fds=(locks, reports),
            stdin=subprocess.PIPE,
            # A kernel that fails there fails again here, where it is reported.
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._processes.append(self._open.enter_context(process))
        self._open.callback(process.kill)
