"""Background threads, and waiting for them from the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future

from app.service.health import Health

FIRST_RETRY_SECONDS = 0.25


class Routine:
    """Repeats a step, at intervals and on request. A failure is reported and tried again."""

    def __init__(
        self,
        part: str,
        step: Callable[[], None],
        health: Health,
        interval: float | None,
        longest_retry: float = 60,
    ) -> None:
        self.part, self._step, self._health = part, step, health
        self._interval, self._longest_retry = interval, longest_retry
        self._wanted, self._stopping = threading.Event(), threading.Event()
        self._lock = threading.Lock()
        self._next: Future[None] | None = None
        self._serving: list[Future[None]] = []
        self._wrapped: tuple[Future[None], asyncio.Future[None]] | None = None
        self._thread = threading.Thread(target=self._run, name=part, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._wanted.set()

    def request(self) -> Future[None]:
        """Done when a step that starts after this call has succeeded."""
        with self._lock:
            future = self._next = self._next or Future()
        self.wake()
        return future

    def completion(self) -> asyncio.Future[None]:
        """`request` for the event loop. Waiters share one future, so none may cancel it."""
        future = self.request()
        if self._wrapped is None or self._wrapped[0] is not future:
            self._wrapped = future, asyncio.wrap_future(future)
        return self._wrapped[1]

    @property
    def is_requested(self) -> bool:
        """For the step to ask: whether someone is waiting for it."""
        return bool(self._serving)

    @property
    def is_awaited(self) -> bool:
        """Whether someone is waiting for the step after this one."""
        return self._next is not None

    def stop(self) -> None:
        self._stopping.set()
        self.wake()

    def join(self, seconds: float) -> None:
        if self._thread.is_alive():
            self._thread.join(seconds)

    def _run(self) -> None:
        retry = FIRST_RETRY_SECONDS
        while not self._stopping.is_set():
            with self._lock:
                self._wanted.clear()
                if self._next:
                    self._serving.append(self._next)
                    self._next = None
            try:
                self._step()
            except Exception as error:
                self._health.report(self.part, error)
                self._stopping.wait(retry)
                retry = min(2 * retry, self._longest_retry)
                continue
            retry = FIRST_RETRY_SECONDS
            self._health.clear(self.part)
            while self._serving:
                self._serving.pop().set_result(None)
            if not self._stopping.is_set():
                self._wanted.wait(self._interval)
