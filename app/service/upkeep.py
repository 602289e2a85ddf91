"""Slow background work on the model: the deviation table, `auto`'s refresh, and snapshots."""

import logging
import math
import time
from concurrent.futures import wait

from app.domain import times
from app.engine.fitting import refresh
from app.engine.model import Model
from app.service import compiling, memory
from app.service.health import Health
from app.service.histories import recall_from
from app.service.lease import Lease
from app.service.logs import event
from app.service.routine import Routine
from app.service.sharing import Sharing
from app.service.snapshot import Snapshots
from app.service.worker import Worker
from app.store.database import Database
from app.store.schema import MARKS_KEPT

# A refresh is due when this share of the ratings and events has changed, or any for this long.
REFRESH_SHARE = 0.02
REFRESH_SECONDS = 300
# Each job rests for this many times its own duration: at most a fifth of one core.
REST = 4
SHORTEST_SNAPSHOT_REST = 2.0
CATCH_UP_SECONDS = 120


def is_outdated(model: Model, seconds: float = math.inf) -> bool:
    """After so many seconds, any change is enough."""
    overdue = times.now() - model.refreshed_at > seconds * times.SECOND
    enough = model.unfitted >= REFRESH_SHARE * model.size or overdue
    return model.texts.is_stale or (model.unfitted > 0 and enough)


class Pacer:
    """Keeps a repeated job to a bounded share of the time."""

    def __init__(self, shortest_rest: float = 0) -> None:
        self._shortest_rest, self._resume_at, self._started = shortest_rest, 0.0, 0.0
        self.seconds = 0.0
        self.running = False

    @property
    def rested(self) -> bool:
        return time.monotonic() >= self._resume_at

    def __enter__(self) -> None:
        self._started, self.running = time.monotonic(), True

    def __exit__(self, *_: object) -> None:
        self.seconds, self.running = time.monotonic() - self._started, False
        self._resume_at = time.monotonic() + max(REST * self.seconds, self._shortest_rest)


class Upkeep:
    def __init__(
        self,
        database: Database,
        worker: Worker,
        snapshots: Snapshots,
        lease: Lease,
        sharing: Sharing,
        health: Health,
    ) -> None:
        self._database, self._worker, self._snapshots = database, worker, snapshots
        self._lease, self._sharing = lease, sharing
        self.refresh_pace = Pacer(0.5)
        self._table_pace, self._snapshot_pace = Pacer(0.5), Pacer(SHORTEST_SNAPSHOT_REST)
        self._table_checked: object = None
        self._just_fitted: object = None
        self._saved: tuple[object, int, int, int] | None = None
        self.tables = Routine("tables", self._keep_tables, health, 0.05)
        self.refresher = Routine("refresh", self._refresh, health, 0.1)
        self.saver = Routine("snapshot", self._save, health, 0.5)

    def _keep_tables(self) -> None:
        """Readers move the table themselves. This keeps their step short, and its items right."""
        model = self._worker.model
        # It would hold the table's lock while it waits for a kernel.
        if model is None or compiling.is_compiling():
            return
        ratings, tables = model.ratings, model.tables
        urgent = self.tables.is_requested or not tables.exists
        # The check reads every user's size, which is wasted on a site that writes only events.
        state = tables, ratings.changes
        if urgent or (self._table_pace.rested and self._table_checked != state):
            with self._table_pace:
                if tables.is_outgrown(ratings):
                    tables.rebuild(ratings)
            self._table_checked = state
        with tables.at(ratings):
            pass

    def _refresh(self) -> None:
        token, state, sharing = self._lease.token, self._lease.state, self._sharing
        if token is None or state is None:
            self._just_fitted = None
            return
        is_asked = sharing.is_asked(state)
        if is_asked:  # By another instance, whose writes may not have arrived here.
            wait([self._worker.follower.request()], CATCH_UP_SECONDS)
        model = self._worker.model
        if model is None or not (is_asked or self.refresher.is_requested or self._is_due(model)):
            return
        data, model = (model.mark, model.users), model.for_a_refresh()
        if (*data, model.texts.is_stale) == self._just_fitted and not is_asked:
            self._just_fitted = None
            return
        with self.refresh_pace:
            made = refresh(model, recall_from(self._database, model))
            is_in_time = self._lease.still_holds(token)
            if is_in_time:
                sharing.offer(made, model)
        if not is_in_time:
            event(logging.WARNING, "refresh discarded", reason="another instance has the lease")
            return
        if is_asked:
            sharing.met(state)
        sharing.sharer.wake()
        # Whoever asked for a refresh during this one needs no second of the same ratings.
        self._just_fitted = (*data, False) if self.refresher.is_awaited else None
        seconds = round(self.refresh_pace.seconds, 2)
        ratings, held = model.ratings.count, model.events.held
        event(logging.INFO, "refreshed", ratings=ratings, events=held, seconds=seconds)
        del made, model, data
        memory.give_back()

    def _is_due(self, model: Model) -> bool:
        if not compiling.can_list(model):  # The compiler needs every core.
            return False
        is_unshared = self._sharing.lacks_fit and not self._worker.unpublished
        return self.refresh_pace.rested and (is_unshared or is_outdated(model, REFRESH_SECONDS))

    def _save(self) -> None:
        """After a load, a refresh or an erasure, and before the feed forgets its position."""
        model = self._worker.model
        if model is None:
            return
        stretch = model.mark.position // (MARKS_KEPT // 4)
        state = (model.tables, model.refreshed_at, model.erasures, stretch)
        if state != self._saved and (self._snapshot_pace.rested or self.saver.is_requested):
            with self._snapshot_pace:
                self._snapshots.save(model)
            self._saved = state
