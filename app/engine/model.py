"""Everything that answers come from, at one position."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from app.domain import journal as book
from app.domain.arrays import Bools, Int32s
from app.domain.changes import Changes, LogPosition
from app.domain.journal import Journal, journal_of
from app.domain.placements import Placement, placements_after
from app.domain.rows import ABSENT, RatingRows
from app.domain.scale import Scale
from app.domain.times import NO_TIME
from app.engine.data.catalogue import Catalogue
from app.engine.data.dismissals import Dismissals
from app.engine.data.events import Events
from app.engine.data.live import Live
from app.engine.data.live_signals import LiveSignals, Step
from app.engine.data.live_start import LiveStart, Statistics, rating_totals
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.data.user_events import UserEvents
from app.engine.data.user_ids import UserIds
from app.engine.fitted import Fitted
from app.engine.rating.factorisation import ItemMeans
from app.engine.rating.tables import Tables
from app.engine.refresh import Refresh
from app.engine.text.index import Texts


@dataclass(frozen=True, eq=False)
class Model:
    """Immutable, but for the ids and the deviation tables, which its versions share."""

    mark: LogPosition
    scale: Scale
    users: UserIds
    catalogue: Catalogue
    ratings: Ratings
    events: Events
    tables: Tables
    fitted: Fitted
    signals: LiveSignals
    texts: Texts
    dismissed: Dismissals = field(default_factory=Dismissals)
    placements: Mapping[str, Placement] = field(default_factory=dict)
    # When the refresh that it serves was made, and of which position.
    refreshed_at: int = NO_TIME
    fitted_at: int = -1
    # Running counts of the changes that took rows away: on a user's demand, and any events at all.
    erasures: int = 0
    removals: int = 0
    # What led to this version.
    step: Step = field(default_factory=Step)
    # For one request: a user whose history came from the database, and that history.
    recalled: tuple[int, UserEvents] | None = None

    @classmethod
    def load(cls, everything: Changes, tables: Tables) -> Model:
        """With no fit, from the whole content of a database, which has no deleted ratings."""
        return cls.without_signals(everything, tables).restarted()

    @classmethod
    def without_signals(
        cls, everything: Changes, tables: Tables, events: Events | None = None
    ) -> Model:
        """The same, to be `refitted` or `restarted`. `events` replace those in `everything`."""
        users, scale, fitted = UserIds(), everything.scale, Fitted.empty()
        users.learn(everything.users)
        catalogue = Catalogue().updated(everything.items)
        ratings = Ratings.build(everything.ratings, len(users.ids), len(catalogue))
        events = events or Events.build([everything.events], everything.event_types, ratings.shape)
        return cls(
            everything.mark,
            scale,
            users,
            catalogue,
            ratings,
            events,
            tables,
            fitted,
            LiveSignals.empty(scale, ratings.n_items),
            Texts.of(fitted.text, catalogue),
            Dismissals().after(everything.dismissals),
            placements_after({}, everything.placements),
        )

    def after(self, changes: Changes) -> Model:
        self.users.learn(changes.users)
        catalogue = self.catalogue.updated(changes.items)
        rows = changes.ratings
        erased = [user for user, user_id in changes.users.items() if user_id is None]
        deleted = [item for item, record in changes.items.items() if record.item_id is None]
        if orphans := self._orphans(erased, deleted):
            rows = RatingRows.joined([rows, *orphans])
            rows = rows[np.unique(rows.pairs(), return_index=True)[1]]
        edit = self.ratings.apply(rows, len(self.users.ids), len(catalogue))
        journal = changes.journal
        if journal is None:
            journal = journal_of(edit.rows, changes.events)
        gone = (
            journal[journal[:, book.ACTION] == book.REMOVED] if self.events.count else journal[:0]
        )
        events = self.events.after(changes, gone, self.mark.position, edit.after.shape)
        step = Step(journal, edit.rows.items, edit.old_values, edit.rows.values)
        forgotten = len(gone) and book.ALL_TIMES in gone[:, book.TIME]
        model = replace(
            self,
            mark=changes.mark,
            scale=changes.scale,
            catalogue=catalogue,
            texts=self.texts.after(changes.items, catalogue) if changes.items else self.texts,
            ratings=edit.after,
            events=events,
            dismissed=self.dismissed.after(changes.dismissals, erased, deleted),
            erasures=self.erasures + bool(orphans or forgotten),
            removals=self.removals + bool(len(gone)),
            signals=self.signals.after(step, events.type_names, edit.after.n_items),
            placements=placements_after(self.placements, changes.placements),
            step=step,
        )
        return model if changes.scale == self.scale else model.restarted()

    def within_room(self, recent: Iterable[int] = ()) -> Model:
        """`recent` users' histories are the last to leave the memory, and the last of them most."""
        if self.events.held <= self.events.room:
            return self
        return replace(self, events=self.events.with_room(np.array(list(recent)[::-1], np.int32)))

    def for_a_refresh(self) -> Model:
        """Without what a refresh does not read, and would only keep from being freed."""
        signals = LiveSignals.empty(self.scale, 0)
        return replace(self, signals=signals, events=self.events.detached())

    def refreshed_texts(self) -> Texts:
        """For a fit. If the text's tables are stale, this reads the whole catalogue."""
        return self.texts.refreshed(self.catalogue)

    def restarted(self) -> Model:
        """With live signals of its own making, until a refresh brings the shared ones."""
        statistics = Statistics.of(self.ratings, self.events, self.scale)
        signals = self._started(LiveStart.of(self.ratings, self.events, statistics), self.size)
        return replace(self, signals=signals, fitted_at=-1)

    def can_use(self, refresh: Refresh) -> bool:
        fitted = refresh.fitted
        # Tables from other data would send the kernels past the ends of their arrays.
        is_known = refresh.mark.position <= self.mark.position and fitted.n_items <= len(
            self.catalogue
        )
        return is_known and fitted.scale == self.scale

    def signals_from(self, refresh: Refresh, journal: Iterable[Journal] = ()) -> LiveSignals:
        """The pages of the journal lead from the refresh's position to this one."""
        signals = self._started(refresh.start, refresh.edits)
        for page in journal:
            signals = self.following(signals, Step(page))
        return signals

    def following(self, signals: LiveSignals, step: Step) -> LiveSignals:
        """Other signals than its own, after a step that it has made."""
        return signals.after(step, self.events.type_names, self.ratings.n_items)

    def refitted(self, refresh: Refresh, signals: LiveSignals | None = None) -> Model:
        """A refresh of an earlier position needs `signals` that have come to this one."""
        return replace(
            self,
            fitted=refresh.fitted,
            texts=self.texts.rebased(refresh.fitted.text, self.catalogue),
            signals=signals or self.signals_from(refresh),
            refreshed_at=refresh.moment,
            fitted_at=refresh.mark.position,
        )

    def _started(self, start: LiveStart, edits: int) -> LiveSignals:
        rated = rating_totals(self.ratings, start.scale)
        return replace(LiveSignals.of(start, rated, self.ratings.n_items), edits=edits)

    @property
    def live(self) -> Live:
        return self.signals.overall

    @property
    def size(self) -> int:
        """The ratings and events in memory."""
        return self.ratings.count + self.events.held

    @property
    def unfitted(self) -> int:
        """How many ratings and events have changed since the fit. With another scale, all have."""
        return self.signals.edits

    @cached_property
    def existing(self) -> Bools:
        """An item exists while it is rated, has events or is in the catalogue."""
        return (self.ratings.by_item.size + self.events.item_counts > 0) | self.catalogue.listed

    @cached_property
    def means(self) -> ItemMeans:
        return ItemMeans.of(self.ratings, self.scale)

    @cached_property
    def user_key(self) -> Callable[[str], int | None]:
        """One request asks for its user several times."""
        return lru_cache(1)(self.users.keys.get)

    def item_key(self, item_id: str) -> int | None:
        key = self.catalogue.key(item_id)
        if key is None or self.catalogue.listed[key] or self.ratings.by_item.size[key]:
            return key
        return key if self.events.item_counts[key] else None

    def profile(self, user_id: str | None) -> Profile:
        return self.ratings.profile(None if user_id is None else self.user_key(user_id))

    def events_of(self, user_id: str | None) -> UserEvents:
        """Those in memory: all of them, unless `lacking` names the user."""
        key = None if user_id is None else self.user_key(user_id)
        recalled = self.recalled
        return recalled[1] if recalled and recalled[0] == key else self.events.of_user(key)

    def lacking(self, user_id: str) -> int | None:
        """The user's key, if a part of their history is only in the database."""
        key = self.user_key(user_id)
        return key if self.events.lacks(key) else None

    def profile_size(self, user_id: str | None) -> int:
        """Their ratings and events."""
        key, sizes = self.user_key(user_id or ""), self.ratings.by_user.size
        rated = 0 if key is None or key >= len(sizes) else int(sizes.item(key))
        return rated + self.events.stored_for(key)

    def interactions_with(self, items: Int32s) -> Int32s:
        """The ratings and events of each."""
        return self.ratings.by_item.size[items] + self.events.item_counts[items]

    def dismissed_by(self, user_id: str | None) -> frozenset[int]:
        key = None if user_id is None else self.user_key(user_id)
        return frozenset() if key is None else self.dismissed.of(key)

    def _orphans(self, erased: list[int], deleted: list[int]) -> list[RatingRows]:
        """Deletions for the ratings of erased users and deleted items."""
        ratings, deletions = self.ratings, []

        def delete(users: ArrayLike, items: ArrayLike) -> None:
            deletions.append(RatingRows.of(*np.broadcast_arrays(users, items, ABSENT, NO_TIME)))

        for user in erased:
            delete(user, ratings.profile(user).items)
        for item in deleted:
            if item < ratings.n_items:
                delete(ratings.by_item.keys[ratings.by_item.span(item)], item)
        return deletions
