"""Keeps the model at the database's position."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from app.domain import times
from app.domain.changes import Changes, LogPosition
from app.domain.errors import Unavailable
from app.engine import fitting
from app.engine.data.live_signals import Step
from app.engine.model import Model
from app.engine.rating.tables import Tables
from app.engine.refresh import Refresh
from app.service import loading, memory
from app.service.health import Health
from app.service.lease import Lease
from app.service.logs import event
from app.service.release import release
from app.service.routine import Routine
from app.service.snapshot import Snapshots, longest_feed
from app.settings import Settings
from app.store import fits
from app.store.database import Database
from app.store.feed import Feed, poll, read_feed

# NOTIFY does not pass PgBouncer, so the counter is polled.
POLL_SECONDS = 0.02
# Fitting this few ratings takes milliseconds, so a new site's first lists need not wait for it.
TINY = 1_000
# The text of so many items is read in about a second.
QUICKLY_READ = 20_000


class Worker:
    def __init__(
        self,
        database: Database,
        snapshots: Snapshots,
        lease: Lease,
        health: Health,
        settings: Settings,
    ) -> None:
        self.model: Model | None = None
        self.database_position = 0
        # Read with each load, since only a restore changes it.
        self.list_key = ""
        self.polls = 0
        # What this instance's writer is about to hand over, so the feed need not be read for it.
        self.expected: LogPosition | None = None
        # Held while the model, and the ids that its versions share, move on.
        self._lock = threading.Lock()
        self._database, self._snapshots = database, snapshots
        self._lease, self._settings = lease, settings
        # The model's refresh, if it was made here and the database does not have it yet.
        self.unpublished: Refresh | None = None
        # Called when there may be a fit to publish or to load, or a request for one.
        self.on_news: list[Callable[[], None]] = []
        self._fit_news = 0
        # Those who have asked for lists, the latest last. Only the event loop changes it.
        self.recent_users = OrderedDict[int, None]()
        self._steps: list[Step] | None = None
        self._suspect = False
        self.poller = Routine("database", self._poll, health, POLL_SECONDS, longest_retry=0.5)
        self.follower = Routine("worker", self._follow, health, None, longest_retry=2)

    @property
    def newest(self) -> Model:
        """For those that run only after the first load."""
        model = self.model
        assert model is not None
        return model

    @property
    def lag(self) -> int:
        """In positions."""
        return max(0, self.database_position - (self.model.mark.position if self.model else 0))

    def absorb(self, previous: LogPosition, changes: Changes) -> bool:
        """Apply changes that follow `previous`. False if the model is not there."""
        with self._lock:
            model = self.model
            if model is None or model.mark != previous or self._suspect:
                return model is not None and model.mark == changes.mark
            try:
                self.model = self._advanced(model, changes).within_room(self.recent_users)
            except Exception:
                self._suspect = True  # It may have failed halfway, so only a reload is trusted.
                raise
            return True

    def model_with_ids(self) -> tuple[Model, Sequence[str | None], Sequence[str | None]]:
        """The model, and copies of the user and item ids as of its position."""
        with self._lock:
            model = self.newest
            return model, model.users.ids.copy(), model.catalogue.vocabulary.ids.copy()

    def revise(self, change: Callable[[Model], Model]) -> Model:
        """At the same position."""
        with self._lock:
            self.model = change(self.newest).within_room(self.recent_users)
            return self.model

    @contextmanager
    def watching(self) -> Iterator[tuple[list[Model], list[Step]]]:
        """Gives the model, to be popped, and a list that collects the steps after it."""
        with self._lock:
            models, self._steps = [self.newest], []
        try:
            yield models, self._steps
        finally:
            with self._lock:
                self._steps = None

    def settle(self, refresh: Refresh | None) -> None:
        """It is published, or never will be."""
        with self._lock:
            if self.unpublished is refresh:
                self.unpublished = None

    def _tell(self) -> None:
        for listener in self.on_news:
            listener()

    def _poll(self) -> None:
        model = self.model
        mark, news = poll(self._database)
        if news != self._fit_news:
            self._fit_news = news
            self._tell()
        self.database_position = mark.position
        self.polls += 1
        if model and self.model and mark not in (model.mark, self.model.mark, self.expected):
            self.follower.wake()

    def _follow(self) -> None:
        while not self._catch_up(self.model):
            pass

    def _catch_up(self, model: Model | None) -> bool:
        """False if this instance's writer moved the model meanwhile."""
        with read_feed(self._database) as feed:
            if model and model.mark == feed.mark and not self._suspect:
                return True
            same_history = model is not None and feed.has_passed(model.mark)
            changes = None
            if model and same_history and not self._suspect:
                is_whole = model.mark.position >= feed.journal_from
                changes = (
                    feed.after(model.mark.position, longest_feed(model.size)) if is_whole else None
                )
            if model is None or changes is None:
                started = time.monotonic()
                loaded, source = self._load(feed, model)
                fitted = loading.with_published_fit(loaded, feed)
                self.list_key = feed.list_key()
        if model and changes is not None:
            return self.absorb(model.mark, changes)
        memory.give_back()
        own = None
        if fitted is None and self._settings.fit:
            own = replace(_quick_refresh(loaded), edits=loaded.size)  # Still to be tuned.
            fitted = loaded.refitted(own)
        loaded = fitted or loaded.restarted()
        with self._lock:
            self.model, self.unpublished, self._suspect = loaded, own, False
        self._tell()
        memory.give_back()
        seconds = round(time.monotonic() - started, 2)
        ratings, held = loaded.ratings.count, loaded.events.held
        event(logging.INFO, "loaded", source=source, ratings=ratings, events=held, seconds=seconds)
        return True

    def _load(self, feed: Feed, old: Model | None) -> tuple[Model, str]:
        settings = self._settings
        tables, room = Tables(settings.table_budget), loading.room_for_events(settings)
        if old:
            old.tables.retire()
        elif not settings.fit and fits.only_others_have_one(feed, release()):
            # In a rolling upgrade, the instances that it would replace have better lists.
            raise Unavailable("only another release has a fit; upgrade the instance that fits")
        elif restored := self._snapshots.load(feed, tables, room):
            return restored, "snapshot"
        return loading.stored_model(feed, tables, room), "database"

    def _advanced(self, model: Model, changes: Changes) -> Model:
        if len(changes.ratings) > max(TINY, model.ratings.count // 20):
            model.tables.drop()  # Building anew is quicker than so many updates.
        rescaled, model = changes.scale != model.scale, model.after(changes)
        if self._steps is not None:
            self._steps.append(model.step)
        if rescaled:
            # Its live signals are now its own, so its lists must not pass for the shared ones.
            model, self.unpublished = replace(model, refreshed_at=times.now()), None
        size, texts = model.ratings.count + model.events.count, model.texts
        rewritten = len(model.catalogue) <= TINY and texts.edits > texts.described // 10
        if size <= TINY and (model.unfitted > size // 10 or rewritten) and self._lease.may_fit:
            self.unpublished = _quick_refresh(model)
            model = model.refitted(self.unpublished)
            self._tell()
        return model


def _quick_refresh(model: Model) -> Refresh:
    # A large catalogue's text is left to the refresh that it has made due.
    return fitting.refresh(model, tune=False, reread=len(model.catalogue) <= QUICKLY_READ)
