"""Getting the kernels ready: from the cache, and else first those that default lists need.

One thread runs the stages of the warm-up. Until it is through, no other loads or compiles a kernel:
a request is refused, and background work waits until its kernel is there.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from app.domain.errors import Unavailable
from app.engine.compiled import Kernel
from app.engine.kernel_cache import is_stored
from app.engine.model import Model
from app.engine.warmup import STAGES, stages_needed
from app.service.compiling.collector import seldom_collecting
from app.service.compiling.helpers import Helpers

POLL_SECONDS = 0.05

_this_thread = threading.local()


def begin() -> None:
    """Starts the helpers if the cache is empty, so that they work while this process imports.

    Nothing is compiled here yet: numba and FastAPI would spoil each other's filters of warnings.
    """
    _run()


def compile_first_step() -> None:
    """Enough to load ratings. The rest follows in the background, unless the cache has it all."""
    _run().wait_until(_Step(0, 1))


def compile_first_stage() -> None:
    _run().wait_until(_Step(1, 0))
    _run().helpers.give_way()


def compile_everything() -> None:
    _run().wait_until(_Step(len(STAGES), 0))


def is_compiling() -> bool:
    return Kernel.guard is not _UNGUARDED


def can_list(model: Model) -> bool:
    """Whether its default lists have their kernels."""
    return not is_compiling() or _run().step.stage >= stages_needed(model)


def never_wait() -> None:
    """For a thread that answers requests, since others wait their turn on it."""
    _this_thread.answers_requests = True


class _Step(NamedTuple):
    """Counted from 0, so `stage` is also how many are done."""

    stage: int
    place: int


class _Run:
    def __init__(self) -> None:
        self.helpers, self.step = Helpers(), _Step(0, 0)
        self._finished, self._cache_lacked_one = Future[None](), False
        # Set once someone waits for a kernel. Until then, only the helpers work.
        self._wanted = threading.Event()
        self._loaded = set[Path]()
        self._thread = threading.Thread(target=self._work, name="compiler", daemon=True)
        Kernel.guard = self._guard
        self._thread.start()

    def wait_until(self, step: _Step) -> None:
        """Until it is under way. A full cache is read to the end, which takes a moment."""
        self._wait(lambda: self._cache_lacked_one and self.step >= step)
        if self._finished.done():
            self._finished.result()

    def _wait(self, is_there: Callable[[], bool]) -> None:
        self._wanted.set()
        while not is_there() and not wait([self._finished], POLL_SECONDS).done:
            pass

    def _work(self) -> None:
        try:
            with ExitStack() as stack:
                stack.callback(setattr, Kernel, "guard", _UNGUARDED)
                stack.enter_context(closing(self.helpers))
                stack.enter_context(seldom_collecting())
                for stage, steps in enumerate(STAGES):
                    for place, step in enumerate(steps):
                        self.step = _Step(stage, place)
                        step()
        except Exception as error:
            self._finished.set_exception(error)
        else:
            self._finished.set_result(None)

    @contextmanager
    def _guard(self, file: Path, for_a_kernel: bool) -> Iterator[None]:
        if for_a_kernel:
            pass  # Its caller was let through, and holds numba's lock.
        elif threading.current_thread() is not self._thread:
            if hasattr(_this_thread, "answers_requests"):
                raise Unavailable(
                    "this needs a kernel that is still being compiled, as it is for a minute or so "
                    "after the first start; try again"
                )
            self._wait(lambda: file in self._loaded)
        else:
            if not is_stored(file):
                self._cache_lacked_one = True
                # What they leave undone is then compiled here.
                self.helpers.wait_for(*self.step)
            self._wanted.wait()
        yield
        self._loaded.add(file)


_UNGUARDED = Kernel.guard
_starting = threading.Lock()
_only_run = cache(_Run)


def _run() -> _Run:
    with _starting:
        return _only_run()
