"""Getting the kernels ready: from the cache, and else first those that default lists need.

One thread runs the stages of the warm-up. Until it is through, no other loads or compiles a kernel:
a request is refused, and background work waits until its kernel is there.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

from app.domain.errors import Unavailable
from app.engine.compiled import Kernel
from app.engine.kernel_cache import is_stored
from app.engine.model import Model
from app.engine.warmup import STAGES, stages_needed
from app.service.compiling.collector import seldom_collecting
from app.service.compiling.helpers import Helpers

POLL_SECONDS = 0.1

_this_thread = threading.local()


def begin() -> None:
    """Starts the helpers if the cache is empty, so that they work while this process imports.

    Nothing is compiled here yet: numba and FastAPI would spoil each other's filters of warnings.
    """
    _run()


def compile_first_step() -> None:
    """Enough to load ratings. The rest follows in the background, unless the cache has it all."""
    _run().wait_until(_run().loadable)


def compile_first_stage() -> None:
    _run().wait_until(_run().usable)
    _run().helpers.give_way()


def compile_everything() -> None:
    _run().wait_until(_run().finished)


def is_compiling() -> bool:
    return Kernel.guard is not _UNGUARDED


def can_list(model: Model) -> bool:
    """Whether its default lists have their kernels."""
    return not is_compiling() or _run().stage >= stages_needed(model)


def never_wait() -> None:
    """For a thread that answers requests, since others wait their turn on it."""
    _this_thread.answers_requests = True


class _Run:
    def __init__(self) -> None:
        self.loadable, self.usable, self.finished = (Future[None]() for _ in range(3))
        self.helpers = Helpers()
        # The one under way, counted from 0, and so also how many are done. Likewise its step.
        self.stage = self._place = 0
        # Set once someone waits for a kernel. Until then, only the helpers work.
        self.wanted = threading.Event()
        self._loaded = set[Path]()
        self._thread = threading.Thread(target=self._work, name="compiler", daemon=True)
        Kernel.guard = self._guard
        self._thread.start()

    def wait_until(self, reached: Future[None]) -> None:
        self.wanted.set()
        wait([reached, self.finished], return_when="FIRST_COMPLETED")
        if self.finished.done():
            self.finished.result()

    def _work(self) -> None:
        try:
            with ExitStack() as stack:
                stack.callback(setattr, Kernel, "guard", _UNGUARDED)
                stack.enter_context(closing(self.helpers))
                stack.enter_context(seldom_collecting())
                for self.stage, steps in enumerate(STAGES):
                    for self._place, step in enumerate(steps):
                        step()
        except Exception as error:
            self.finished.set_exception(error)
        else:
            self.finished.set_result(None)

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
            self.wanted.set()
            while file not in self._loaded and not wait([self.finished], POLL_SECONDS).done:
                pass
        else:
            if not is_stored(file):
                if (self.stage or self._place) and not self.loadable.done():
                    self.loadable.set_result(None)
                if self.stage and not self.usable.done():
                    self.usable.set_result(None)
                # What they leave undone is then compiled here.
                self.helpers.wait_for(self.stage, self._place)
            self.wanted.wait()
        yield
        self._loaded.add(file)


_UNGUARDED = Kernel.guard
_starting = threading.Lock()
_only_run = cache(_Run)


def _run() -> _Run:
    with _starting:
        return _only_run()
