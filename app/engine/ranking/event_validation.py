"""Cases to tune on where there are events: the newest visits are replayed, each after a request.

A visit is one user's events and ratings with one time. Where times give no order, random pairs of a
user and an item are moved to a made-up last visit.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from app.domain import journal as book
from app.domain.arrays import Bools, Int32s, Int64s, pairs_of
from app.domain.rows import ABSENT, NO_ROWS, RatingRows
from app.domain.scale import Scale
from app.domain.times import NO_TIME
from app.engine.data.activity import Activity
from app.engine.data.event_types import priors
from app.engine.data.interactions import are_liked, newest
from app.engine.data.live_signals import LiveSignals, Step
from app.engine.data.live_start import LiveStart, rating_totals, separate, starts_of
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.data.replay import ALL_KINDS
from app.engine.data.timeline import Timeline
from app.engine.data.user_events import TYPE_MASK, UserEvents
from app.engine.fitted import EventRanking, Fitted
from app.engine.hashing import scrambled
from app.engine.ranking.request import Request
from app.engine.ranking.tables import HISTORY, build_event_tables
from app.engine.ranking.validation import JUDGED_EVERY, MOST_CASES_A_USER, SHARE, gives_order
from app.engine.ranking.worths import learn_worths
from app.engine.rating.factorisation import ItemMeans
from app.engine.text.index import NO_TEXTS, Texts

# These bound the time and memory of tuning on a large site.
MOST_ROWS, MOST_VISITS, MOST_CASES = 150_000, 16_000, 12_000
MOST_CARTS = 6_000
# The commonest type has features, and so have the worthiest others, up to this many in all.
TRACKED_TYPES = 4
# The value of a row that is a liked rating. Other ratings are fed, but are no answers.
LIKED_RATING, OTHER_RATING = -1, -2
# A cart is tried with one of an order's lines, with another, and with a few.
CART_SIZES = (1, 1, 3)
# A goal is asked for just before it is reached, and before one in so many earlier visits.
# Asking before all of them found 8% fewer purchases on a validation split.
EARLY_EVERY = 4


class Visit(NamedTuple):
    """`answers` has an item for each event or liked rating of the visit.

    `goals` has, for each tracked type, the items of the user's next visit that has that type.
    """

    request: Request
    answers: Int32s
    goals: list[Int32s]
    judged: bool
    is_cart: bool = False


@dataclass(frozen=True)
class EventSplit:
    """`aside` holds the events and ratings from the time `cut` on, visit after visit.

    Of the events that have left the memory, `older` counts each item's, and `histories` has some
    users', with the rest of theirs.
    """

    ratings: Ratings
    timeline: Timeline
    reading: Activity
    type_names: tuple[str, ...]
    scale: Scale
    timed: bool
    cut: int
    aside: Timeline
    texts: Texts = NO_TEXTS
    older: Int32s = field(default_factory=NO_ROWS.items.copy)
    histories: Mapping[int, UserEvents] = field(default_factory=dict)

    @classmethod
    def choose(
        cls,
        ratings: Ratings,
        timeline: Timeline,
        reading: Activity,
        type_names: tuple[str, ...],
        scale: Scale,
    ) -> EventSplit:
        (size, times), rated = to_set_aside(ratings, timeline), newest(ratings, HISTORY)
        timed = can_replay(times, size)
        if timed:
            aside = _visits(timeline.take(slice(-size, None)), rated[-size:], reading)
            cut = int(max(aside.times[_starts(aside)[-MOST_VISITS:][0]], times[-size]))
        else:
            share, rated, cut = size / (ratings.count + timeline.size + 1), ratings.rows(), 0
            rated = replace(rated, times=_made_up(rated.users, rated.items, share))
            timeline = timeline._replace(times=_made_up(timeline.users, timeline.items, share))
            timeline = timeline.take(timeline.times.argsort(kind="stable"))
            ratings = Ratings.build(rated, *ratings.shape)
        aside = _visits(timeline.take(timeline.times >= cut), rated[rated.times >= cut], reading)
        reading = reading._replace(
            ratings=ratings.by_user, events=timeline.by_user(ratings.n_users)
        )
        return cls(ratings, timeline, reading, type_names, scale, timed, cut, aside)

    @cached_property
    def starts(self) -> Int64s:
        """Of each visit in `aside`, and its end."""
        return np.append(_starts(self.aside), self.aside.size)

    @cached_property
    def asked(self) -> Int64s:
        """The visits to ask before, in order. The choice of one does not depend on the others'."""
        firsts = self.starts[:-1]
        users, lots = self.aside.users[firsts], _lots(self.aside, firsts)
        kept = np.flatnonzero(lots % np.bincount(users)[users] < MOST_CASES_A_USER)
        return np.sort(kept[np.argsort(lots[kept])[:MOST_CASES]])

    @property
    def askers(self) -> Int32s:
        """Shuffled, the same way on every run, so that the first few are a fair sample."""
        users = np.unique(self.aside.users[self.starts[self.asked]])
        return users[scrambled(users.astype(np.int64)).argsort()]

    @cached_property
    def separate_types(self) -> list[int]:
        """Those that count for items, with the tracked ones first."""
        worths = priors(self.type_names).worths
        counts = np.bincount(self.timeline.types, minlength=len(worths)) * (worths > 0)
        types = np.flatnonzero(counts).tolist()
        types.sort(key=lambda kind: (counts[kind] < counts.max(), -worths[kind], -counts[kind]))
        return separate(types, self.ratings)

    @property
    def tracked(self) -> tuple[int, ...]:
        return tuple(sorted(self.separate_types[:TRACKED_TYPES]))

    def tables(self) -> tuple[Fitted, ItemMeans]:
        """Of what came before the cut, with the worths of the types."""
        past = self.timeline.take(slice(self.timeline.times.searchsorted(self.cut)))
        earlier = self._earlier_ratings()
        fitted = build_event_tables(earlier, past, self.reading, self.scale, timed=self.timed)
        later = self.aside.take(self._are_answers(self.aside.values))
        worths = learn_worths(past, later, fitted.embeddings, priors(self.type_names).worths)
        learned = EventRanking(self.tracked, worths)
        fitted = replace(fitted, event_ranking=learned, text=self.texts.tables)
        return fitted, ItemMeans.of(earlier, self.scale)

    def questions(self, fitted: Fitted, means: ItemMeans) -> Iterator[Visit]:
        """Ask each before the next."""
        aside, starts, n_items = self.aside, self.starts, self.ratings.n_items
        order_type = int(fitted.event_tables.order_type[0]) if fitted.event_tables else -1
        signals = self._signals(
            [t for t in self.separate_types if t in (*self.tracked, order_type)]
        )
        journal, done, lots = self._journal(), 0, _lots(aside, starts[:-1])
        is_answer, cart_share = self._are_answers(aside.values), self._cart_share()
        lookups = list(map(self._next_of_type, self.tracked))
        for number, visit in enumerate(self.asked.tolist()):
            fed, rows = slice(done, starts[visit]), slice(starts[visit], starts[visit + 1])
            signals, done = signals.after(_step(journal[fed]), self.type_names, n_items), fed.stop
            user, lot = aside.users.item(done), lots.item(visit)
            judged = (len(self.asked) - number) * JUDGED_EVERY <= len(self.asked)
            found = aside.take(rows).take(is_answer[rows])
            person = self._person(user, aside.times.item(done))
            if found.size and any(len(side.items) for side in person):
                goals = [find(user, aside.times.item(done), lot) for find in lookups]
                request = Request(fitted, signals, means, *person, self.texts)
                yield Visit(request, found.items, goals, judged)
            if found.size > 1 and lot // 1_000 % 1_000 < cart_share * 1_000:
                lines = found.items if order_type < 0 else found.items[found.orders > 0]
                for cart, rest in _carts(np.unique(lines), lot):
                    request = Request.for_cart(fitted, signals, means, cart, self.texts)
                    yield Visit(request, rest, [], judged, is_cart=True)

    def _earlier_ratings(self) -> Ratings:
        rows = self.ratings.rows()
        return Ratings.build(rows[rows.times < self.cut], *self.ratings.shape)

    def _signals(self, types: list[int]) -> LiveSignals:
        """At the cut."""
        earlier, scale = self._earlier_ratings(), Scale(self.reading.low, self.reading.high)
        starts = starts_of(self.reading, earlier, types, self.older, self.cut)
        start = LiveStart(scale, starts, ALL_KINDS)
        return LiveSignals.of(start, rating_totals(earlier, scale), earlier.n_items)

    def _journal(self) -> book.Journal:
        """An entry for each row that is set aside."""
        aside, rated = self.aside, self.aside.values < 0
        journal = book.entries(book.RECORDED, aside.users, aside.items, aside.types, aside.times)
        journal[rated, book.ACTION] = book.RATED
        journal[rated, book.VALUE] = self.ratings.values_of(aside.users[rated], aside.items[rated])
        return journal

    def _next_of_type(self, kind: int) -> Callable[[int, int, int], Int32s]:
        """From a user and a time. A goal is asked for at any moment, not only just before it."""
        rows = self.aside.take((self.aside.values >= 0) & (self.aside.types == kind))
        lists = rows.by_user(self.ratings.n_users)

        def find(user: int, moment: int, lot: int) -> Int32s:
            items, times = lists.keys[lists.span(user)], lists.times[lists.span(user)]
            first = times.searchsorted(moment)
            if first < len(times) and times[first] > moment and lot % EARLY_EVERY:
                return items[:0]
            return items[first : times.searchsorted(times[first : first + 1], "right").sum()]

        return find

    def _are_answers(self, values: Int32s) -> Bools:
        counts_for = self.reading.type_strengths[values & TYPE_MASK] >= 0
        return np.asarray(np.where(values < 0, values == LIKED_RATING, counts_for))

    def _cart_share(self) -> float:
        with_several = np.count_nonzero(np.diff(self.starts)[self.asked] > 1)
        return MOST_CARTS / len(CART_SIZES) / max(int(with_several), 1)

    def _person(self, user: int, until: int) -> tuple[Profile, UserEvents]:
        whole, lists = self.ratings.profile(user), self.reading.events
        known, span = whole.times < until, lists.span(user)
        span = slice(span.start, span.start + np.searchsorted(lists.times[span], until))
        events = UserEvents(
            lists.keys[span], lists.values[span], lists.times[span], self.type_names
        )
        if user in self.histories:
            events = self.histories[user].before(until)
        return Profile.of(whole.items[known], whole.values[known], whole.times[known]), events


def to_set_aside(ratings: Ratings, timeline: Timeline) -> tuple[int, Int64s]:
    """How many rows, and the sorted times of the newest."""
    size = min(int((ratings.count + timeline.size) * SHARE), MOST_ROWS)
    times = np.sort(np.append(newest(ratings, HISTORY).times, timeline.times[-HISTORY:]))
    return size, times[np.searchsorted(times, 0) :]


def can_replay(times: Int64s, size: int) -> bool:
    return gives_order(times, size) and bool(times[-size] > times[0])


def _step(journal: book.Journal) -> Step:
    """No pair is rated twice."""
    rated = journal[journal[:, book.ACTION] == book.RATED]
    items, values = rated[:, book.ITEM].astype(np.int32), rated[:, book.VALUE].astype(np.int32)
    return Step(journal, items, np.full_like(values, ABSENT), values)


def _starts(rows: Timeline) -> Int64s:
    changes = np.diff(rows.users, prepend=-1) | np.diff(rows.times, prepend=NO_TIME - 1)
    return np.flatnonzero(changes)


def _lots(rows: Timeline, places: Int64s) -> Int64s:
    return scrambled(rows.times[places] + rows.users[places])


def _made_up(users: Int32s, items: Int32s, share: float) -> Int64s:
    """Zero for about this share of the pairs, and no time for the others."""
    lots = scrambled(pairs_of(users, items))
    return np.where(lots % 100_000 < share * 100_000, 0, NO_TIME)


def _visits(events: Timeline, rated: RatingRows, reading: Activity) -> Timeline:
    """Visits that share a time are shuffled, the same way on every run."""
    liked = are_liked(rated.values, Scale(reading.low, reading.high))
    values = np.where(liked, LIKED_RATING, OTHER_RATING).astype(np.int32)
    ratings = Timeline(rated.users, rated.items, values, rated.times)
    rows = Timeline._make(np.append(events[at], ratings[at]) for at in range(len(events)))
    return rows.take(np.lexsort((scrambled(rows.times + rows.users), rows.times)))


def _carts(lines: Int32s, lot: int) -> Iterator[tuple[Int32s, Int32s]]:
    """Some of an order's lines, and the rest."""
    lines = lines[np.argsort(scrambled(lines.astype(np.int64) + lot))]
    for turn, size in enumerate(CART_SIZES):
        if size < len(lines):
            turned = np.roll(lines, -turn)
            yield turned[:size], turned[size:]
