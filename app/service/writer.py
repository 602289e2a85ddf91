"""Group commit: one thread stores whatever requests are waiting, as one transaction."""

import asyncio
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from app.domain import limits
from app.domain.errors import Conflict, InvalidInput, Unavailable
from app.domain.events import Event
from app.engine.model import Model
from app.service import quotas
from app.service.health import Health
from app.service.worker import Worker
from app.store.database import Database
from app.store.quotas import check_additions
from app.store.recording import KnownKeys, Recorded, record
from app.store.records.events import EVENTS
from app.store.records.ratings import RATINGS, Outcome, Rating, rate
from app.store.scale import check_scale
from app.store.transaction import Transaction, transaction

# Long enough to sit out a frozen instance or the merge of a million imported rows.
PATIENCE_SECONDS = 15
# After a failure, an empty transaction this often finds out whether writing works again.
PROBE_SECONDS = 5


@dataclass(slots=True, eq=False)
class _Job:
    """Ratings or events, which are stored together with their neighbours', or any other write."""

    ratings: Sequence[Rating]
    action: Callable[[Transaction], Any] | None
    rows: int
    answer: asyncio.Future[tuple[Any, int]]
    deadline: float
    events: Sequence[Event] | None = None
    # For the ratings or events that came with one.
    list_ids: Mapping[Any, object] | None = None
    result: Any = None


class Writer:
    """`rate`, `record` and `run` answer once the write is durable and in this instance's model."""

    def __init__(self, database: Database, worker: Worker, health: Health) -> None:
        self._database, self._worker, self._health = database, worker, health
        self._queue: deque[_Job] = deque()
        self._unanswered: set[_Job] = set()
        self._wanted = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._work, name="writer", daemon=True)
        self.queued_rows = self.commits = self.ratings_written = self.events_written = 0
        # By surface and measure.
        self.clicks = Counter[tuple[int, str]]()

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._thread.start()

    def stop(self, seconds: float) -> None:
        """Finishes what was accepted."""
        self._stopping = True
        self._wanted.set()
        self._thread.join(seconds)

    async def rate(
        self, ratings: Sequence[Rating], list_ids: Mapping[Rating, object] | None = None
    ) -> tuple[Outcome, int]:
        return await self._submit(ratings, None, max(len(ratings), 1), None, list_ids)

    async def record(
        self, events: Sequence[Event], list_ids: Mapping[Event, object] | None = None
    ) -> tuple[Recorded, int]:
        return await self._submit((), None, max(len(events), 1), events, list_ids)

    async def run[T](self, action: Callable[[Transaction], T], rows: int = 1) -> tuple[T, int]:
        """An action may refuse with InvalidInput or Conflict, having stored no more than ids."""
        return await self._submit((), action, max(rows, 1))

    def give_up(self) -> None:
        """Answer the requests that have waited too long, or all while the database is away."""
        problem, now = self._health.problems.get("database"), time.monotonic()
        for job in list(self._unanswered):
            if not job.answer.done() and (problem or job.deadline < now):
                cause = problem or "the database is busy"
                job.answer.set_exception(
                    Unavailable(f"{cause}; the write may not be stored, so send it again")
                )

    async def _submit(
        self,
        ratings: Sequence[Rating],
        action: Callable[[Transaction], Any] | None,
        rows: int,
        events: Sequence[Event] | None = None,
        list_ids: Mapping[Any, object] | None = None,
    ) -> tuple[Any, int]:
        self._health.require_database()
        if self.queued_rows + rows > limits.QUEUED_ROWS:
            raise Unavailable(
                f"the write queue is full at {limits.QUEUED_ROWS:,} rows; nothing was stored, so "
                "slow down and send it again"
            )
        deadline = time.monotonic() + PATIENCE_SECONDS
        job = _Job(ratings, action, rows, self._loop.create_future(), deadline, events, list_ids)
        self.queued_rows += rows
        self._unanswered.add(job)
        self._queue.append(job)
        if not self._wanted.is_set():
            self._wanted.set()
        return await job.answer

    def _work(self) -> None:
        while self._queue or not self._stopping:
            if not self._queue:
                woken = self._wanted.wait(PROBE_SECONDS)
                self._wanted.clear()
                if not self._queue and (woken or "writer" not in self._health.problems):
                    continue
            group, rows = [], 0
            while self._queue and rows < limits.BATCH_ROWS:
                group.append(self._queue.popleft())
                rows += group[-1].rows
            self._store(group)
            self._worker.expected = None

    def _store(self, group: list[_Job]) -> None:
        try:
            done = self._commit(group)
        except Exception as error:
            self._health.report("writer", error)
            problem = self._health.problems.get("writer")
            for job in group:
                job.result = Unavailable(
                    f"{problem}; the write may not be stored, so send it again"
                )
            self._answer_soon(group, 0)
            return
        self._health.clear("writer")
        self.commits += 1
        self.ratings_written += len(done.written[RATINGS])
        self.events_written += len(done.written[EVENTS])
        for (arm, _, measure), count in done.clicks.items():
            self.clicks[arm.surface, measure] += count
        try:
            applied = self._worker.absorb(done.previous, done.changes())
        except Exception as error:
            self._health.report("worker", error)
            applied = False
        if applied:
            self._answer_soon(group, done.position)
        else:
            caught_up = self._worker.follower.request()
            caught_up.add_done_callback(lambda _: self._answer_soon(group, done.position))

    def _commit(self, group: list[_Job], *, retry: bool = True) -> Transaction:
        committing = False
        try:
            with transaction(self._database, remember=True) as current:
                # Those that were told to send it again must not also take effect much later.
                jobs = [job for job in group if not job.answer.done()]
                _perform(current, jobs, self._worker.model)
                committing, self._worker.expected = True, current.mark
        except Unavailable:
            if committing or not retry:
                raise
            return self._commit(group, retry=False)  # The pooled connection may just have died.
        return current

    def _answer_soon(self, group: list[_Job], position: int) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._answer, group, position)

    def _answer(self, group: list[_Job], position: int) -> None:
        for job in group:
            self.queued_rows -= job.rows
            self._unanswered.discard(job)
            if job.answer.done():
                continue
            if isinstance(job.result, Exception):
                job.answer.set_exception(job.result)
            else:
                job.answer.set_result((job.result, position))


def _perform(current: Transaction, jobs: list[_Job], model: Model | None) -> None:
    """In order of arrival. A request that is refused fails alone."""
    for are_rows, run in groupby(jobs, lambda job: job.action is None):
        if are_rows:
            assert model is not None
            # Ratings and events do not affect each other, so each kind can go in one step.
            together = list(run)
            if rating := [job for job in together if job.events is None]:
                _rate(current, rating, model)
            if recording := [job for job in together if job.events is not None]:
                _record(current, recording, model)
            continue
        for job in run:
            with _refusable(job):
                job.result = job.action and job.action(current)


def _rate(current: Transaction, jobs: list[_Job], model: Model) -> None:
    near = quotas.near_the_limit(model, current, [row for job in jobs for row in job.ratings])
    # Near the limit, each count must include the requests before it.
    for together in ([job] for job in jobs) if near else [jobs]:
        sound = []
        for job in together:
            with _refusable(job):
                check_scale(current, job.ratings)
                if near:
                    check_additions(current, RATINGS, quotas.items_of(near, job.ratings))
                sound.append(job)
        outcomes = rate(current, [job.ratings for job in sound], _list_ids(sound))
        for job, outcome in zip(sound, outcomes, strict=True):
            job.result = outcome


def _record(current: Transaction, jobs: list[_Job], model: Model) -> None:
    keys = None
    if model.mark == current.previous:
        keys = KnownKeys(model.users.keys.get, model.catalogue.key, model.events.type_key)
    outcomes = record(current, [job.events or () for job in jobs], keys, _list_ids(jobs))
    for job, outcome in zip(jobs, outcomes, strict=True):
        job.result = outcome


def _list_ids(jobs: list[_Job]) -> list[Mapping[Any, object]]:
    return [job.list_ids or {} for job in jobs]


@contextmanager
def _refusable(job: _Job) -> Iterator[None]:
    try:
        yield
    except (InvalidInput, Conflict) as refusal:
        job.result = refusal
