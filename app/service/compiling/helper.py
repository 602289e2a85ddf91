"""One of the processes that fill the cache of kernels.

Each runs every step of the warm-up, and locks a kernel before compiling it. Where another has the
lock, it turns to the next step and comes back later, so no kernel is compiled twice.
"""

import fcntl
import os
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from app.engine.compiled import Kernel
from app.engine.kernel_cache import KernelCache, is_stored
from app.engine.warmup import STAGES
from app.service.compiling.collector import seldom_collecting

POLL_SECONDS = 0.02


class Taken(Exception):
    def __init__(self, file: Path) -> None:
        self.file = file


class Locks:
    """A kernel's lock is one byte of a file that has no name, so that none outlasts a kill."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @contextmanager
    def holding(self, file: Path, patient: bool) -> Iterator[None]:
        """Kernels call each other in no circle, so those that wait cannot wait for each other."""
        if is_stored(file):
            yield
            return
        place = zlib.crc32(bytes(file))
        try:
            fcntl.lockf(
                self._descriptor, fcntl.LOCK_EX | (0 if patient else fcntl.LOCK_NB), 1, place
            )
        except BlockingIOError, PermissionError:
            raise Taken(file) from None
        try:
            yield
        finally:
            fcntl.lockf(self._descriptor, fcntl.LOCK_UN, 1, place)
        if KernelCache.problem:
            sys.exit(KernelCache.problem)

    def is_taken(self, file: Path) -> bool:
        try:
            with self.holding(file, patient=False):
                return False
        except Taken:
            return True


def run_steps(steps: Sequence[Callable[[], object]], locks: Locks) -> Iterator[int]:
    """Always the first that can go on. Gives the place of each when it is through."""
    held_up: dict[int, Path | None] = dict.fromkeys(range(len(steps)))
    while held_up:
        free = (place for place, file in held_up.items() if not (file and locks.is_taken(file)))
        if (place := next(free, None)) is None:
            time.sleep(POLL_SECONDS)
            continue
        try:
            steps[place]()
        except Taken as taken:
            held_up[place] = taken.file
        else:
            del held_up[place]
            yield place


def _end_with_parent() -> None:
    """The parent holds the other end, which closes however it ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(locks: Locks, reports: int) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    Kernel.guard = locks.holding
    with seldom_collecting():
        for stage, steps in enumerate(STAGES):
            for place in run_steps(steps, locks):
                os.write(reports, bytes([stage, place]))


if __name__ == "__main__":
    main(Locks(int(sys.argv[1])), int(sys.argv[2]))
