"""Users whose history has partly left the memory: it is read when they come, and then kept."""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from app.domain.arrays import Int64s
from app.domain.changes import LogPosition
from app.domain.errors import Unavailable
from app.domain.events import EventRows
from app.engine.data.user_events import UserEvents
from app.engine.fitting import Recall
from app.engine.model import Model
from app.service.executor import BoundedExecutor
from app.service.health import Health
from app.service.logs import event
from app.service.routine import Routine
from app.service.worker import Worker
from app.store.database import Database
from app.store.feed import Feed, read_feed
from app.store.histories import stored_events

# A page should rather have a stale list than wait longer.
PATIENCE_SECONDS = 1
# A read is made again if events were removed meanwhile, since they may be among its rows.
TRIES = 4
MOST_RECENT_USERS = 2**16
# One history may take this share of the room. A longer one is read for each request.
LARGEST_SHARE = 1 / 8
# Sorting so many events takes half a millisecond. More would hold up the event loop.
QUICK_HISTORY = 3_000
_MOST_WAITING = 1_024


class Read(NamedTuple):
    """A user's events, read after a model that had these `users` and so many `removals`."""

    user: int
    users: object
    removals: int
    rows: EventRows
    stored_at: Int64s

    def history_in(self, model: Model) -> UserEvents | None:
        """Their whole history as of that model or a later one, if it can be told."""
        if model.users is not self.users or model.removals != self.removals:
            return None
        whole = model.events.completed(self.user, self.rows[self.stored_at <= model.mark.position])
        return whole if len(whole.items) == model.events.stored_for(self.user) else None


class Histories:
    def __init__(
        self, database: Database, worker: Worker, health: Health, executor: BoundedExecutor
    ) -> None:
        self._database, self._worker, self._health = database, worker, health
        self._executor, self._waiting = executor, deque[Read](maxlen=_MOST_WAITING)
        self._reading: dict[int, asyncio.Task[Read | None]] = {}
        self.reads = 0
        self.keeper = Routine("histories", self._keep, health, None)

    async def model_for(self, user_id: str) -> tuple[Model, bool]:
        """The newest model, and whether it has all of the user's events.

        No model is held during a read: the writer would have to copy what that version shares.
        """
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                for _ in range(TRIES):
                    user = (model := self._worker.newest).lacking(user_id)
                    if user is None:
                        return model, True
                    reading = self._reading.get(user) or self._start_reading(user, model)
                    del model
                    if not (read := await asyncio.shield(reading)):
                        break
                    if whole := await self._completed(read, model := self._worker.newest):
                        return replace(model, recalled=(user, whole)), True
                    del model
                    await asyncio.wait([self._worker.follower.completion()])
        return self._worker.newest, False

    async def _completed(self, read: Read, model: Model) -> UserEvents | None:
        if len(read.rows) <= QUICK_HISTORY:
            return read.history_in(model)
        return await self._executor.run(read.history_in, model)

    def note(self, user: int) -> None:
        """Their history is among the last to leave the memory."""
        recent = self._worker.recent_users
        recent[user] = None
        recent.move_to_end(user)
        if len(recent) > MOST_RECENT_USERS:
            recent.popitem(last=False)

    def _start_reading(self, user: int, model: Model) -> asyncio.Task[Read | None]:
        """A user's requests share one read, which is kept even if all have given up on it.

        Otherwise one long history could take every thread, and never reach the memory.
        """
        self._health.require_database()
        self.reads += 1
        state = model.users, model.removals, model.mark, model.events.stored_for(user)
        task = asyncio.create_task(self._read(user, *state))
        self._reading[user] = task
        return task

    async def _read(
        self, user: int, users: object, removals: int, mark: LogPosition, expected: int
    ) -> Read | None:
        def work() -> Read:
            with read_feed(self._database) as feed:
                return Read(user, users, removals, *_events_of(feed, mark, [user], expected))

        try:
            read = await self._executor.run(work)
        except Unavailable:
            return None
        finally:
            del self._reading[user]
        self._waiting.append(read)
        self.keeper.wake()
        return read

    def _keep(self) -> None:
        while self._waiting:
            self._worker.revise(partial(_holding, self._waiting.popleft()))


def _holding(read: Read, model: Model) -> Model:
    events = model.events
    fits = events.lacks(read.user) and events.stored_for(read.user) <= LARGEST_SHARE * events.room
    if fits and (whole := read.history_in(model)):
        return replace(model, events=events.holding(read.user, whole))
    return model


def _events_of(
    feed: Feed, mark: LogPosition, users: Sequence[int], expected: int
) -> tuple[EventRows, Int64s]:
    """For a model at `mark`. Another database's keys would send the kernels past their arrays."""
    if not feed.may_follow(mark):
        raise Unavailable("the database has been restored meanwhile; try again")
    return stored_events(feed.session, users, expected)


def histories_of(feed: Feed, model: Model, users: Sequence[int]) -> dict[int, UserEvents]:
    """For many at once, of those that the model lacks. Events removed since it may be missing."""
    lacking = [user for user in dict.fromkeys(users) if model.events.lacks(user)]
    if not lacking:
        return {}
    expected = sum(map(model.events.stored_for, lacking))
    rows, stored_at = _events_of(feed, model.mark, lacking, expected)
    rows = rows[stored_at <= model.mark.position]
    rows = rows[rows.users.argsort()]
    spans = zip(
        *(rows.users.searchsorted(lacking, side) for side in ("left", "right")), strict=True
    )
    return {
        user: model.events.completed(user, rows[slice(*span)])
        for user, span in zip(lacking, spans, strict=True)
    }


def recall_from(database: Database, model: Model) -> Recall:
    """With the database away, a refresh makes do with what is in memory."""

    def recall(users: Sequence[int]) -> dict[int, UserEvents]:
        try:
            with read_feed(database) as feed:
                return histories_of(feed, model, users)
        except Unavailable as error:
            event(logging.WARNING, "histories not read", reason=str(error))
            return {}

    return recall
