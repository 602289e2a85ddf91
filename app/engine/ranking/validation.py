"""Cases to tune on: some of the site's ratings are set aside, and lists must find them again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from app.domain.arrays import Bools, Int32s, Int64s
from app.domain.journal import RATED, entries
from app.domain.rows import ABSENT, NO_ROWS, RatingRows
from app.domain.scale import Scale
from app.domain.times import DAY, NO_TIME
from app.engine.compiled import kernel
from app.engine.data.activity import ANY_TYPE
from app.engine.data.interactions import (
    Adjacency,
    InteractionRows,
    are_liked,
    scale_in_use,
)
from app.engine.data.item_statistics import Totals
from app.engine.data.live import WINDOW, Start
from app.engine.data.live_signals import LiveSignals, Step
from app.engine.data.live_start import LiveStart
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.data.replay import RATINGS
from app.engine.data.shape import Shape
from app.engine.data.sparse_rows import SparseRows, places_of
from app.engine.fitted import Fitted
from app.engine.hashing import scrambled
from app.engine.ranking.request import Request
from app.engine.ranking.tables import build_tables
from app.engine.rating.factorisation import ItemMeans
from app.engine.text.index import NO_TEXTS, Texts

# The share of ratings to set aside: more gives more cases, but tables less like the real ones.
SHARE = 0.15
# These bound the time and memory of tuning on a large site.
MOST_REPLAYED = 20_000
MOST_CASES = 20_000
MOST_USERS = 6_000
# Cases within a set are at most as many as those between sets, or this many.
FEWEST_INSIDE = 1_000
# So that one script or one binge cannot tune the ranker for everyone.
MOST_CASES_A_USER = 500
# Times give an order if this share of the newest ratings has one of its own, or if no one day has
# half of all. What fails both is a bulk load that was stamped on arrival.
DISTINCT_TIMES = 0.1
BUSIEST_DAY = 0.5
# Every so-manieth user is also tried with a few ratings only, as a newcomer would be.
NEWCOMER_EVERY = 5
NEWCOMER_RATINGS = 8
# One case in this many is kept from the fit, to judge it.
JUDGED_EVERY = 5


class Question(NamedTuple):
    """`answers` are what the user went on to like: in a replay, the rest of their next set.

    A question that is `judged` is never fitted on. A replay judges by the first answer alone.
    """

    request: Request
    answers: Int32s
    judged: bool


@dataclass(frozen=True)
class ValidationSplit:
    """`aside` holds the ratings to find, and `history` the timed ones before them."""

    ratings: Ratings
    scale: Scale
    scale_in_use: Scale
    aside: RatingRows
    history: RatingRows
    timed: bool
    texts: Texts = NO_TEXTS

    @classmethod
    def choose(cls, ratings: Ratings, scale: Scale, history: RatingRows) -> ValidationSplit:
        """The newest ratings, if their times put them in order, and otherwise random ones."""
        size, in_use = min(int(ratings.count * SHARE), MOST_REPLAYED), scale_in_use(ratings, scale)
        if gives_order(history.times, size):
            return cls(ratings, scale, in_use, history[-size:], history[:-size], True)
        return cls(ratings, scale, in_use, _random_ratings(ratings), NO_ROWS, False)

    @property
    def liked(self) -> Bools:
        return are_liked(self.aside.values, self.scale_in_use)

    @property
    def shape(self) -> Shape:
        return Shape(self.timed, text=self.texts.described > 0)

    @property
    def number_of_questions(self) -> int:
        """Roughly."""
        return len(self._asked() if self.timed else np.unique(self.aside.users))

    def remaining(self) -> tuple[SparseRows, SparseRows]:
        """The other ratings by user and by item, without their times."""
        ratings, users, items = self.ratings, self.aside.users, self.aside.items
        return (
            _without(ratings.by_user, users, items, ratings.n_items),
            _without(ratings.by_item, items, users, ratings.n_users),
        )

    def questions(self) -> Iterator[Question]:
        """At most MOST_CASES, with tables of the remaining ratings. Ask each before the next."""
        ratings, aside, in_use = self.ratings, self.aside, self.scale_in_use
        by_user, by_item = self.remaining()
        sums = ratings.item_sums.copy()
        np.subtract.at(sums, aside.items, aside.values)
        count, total = ratings.count - len(aside), int(sums.sum())
        means = ItemMeans.of_totals(by_item.size, sums, count, total, self.scale)
        fitted = build_tables(by_user, by_item, self.history, means, in_use, timed=self.timed)
        fitted = replace(fitted, text=self.texts.tables)
        rows = InteractionRows.of(self.history[-WINDOW:], in_use)
        totals = Totals.of(Adjacency.of(by_item, in_use))
        start = LiveStart(in_use, {ANY_TYPE: Start.of_ratings(rows, totals)}, 1 << RATINGS)
        live = LiveSignals.of(start, totals, len(sums))
        if self.timed:
            return self._replayed(fitted, live, means)
        return islice(self._hidden(fitted, live, means, by_user), MOST_CASES)

    def _asked(self) -> Int64s:
        """The liked ratings, or a random choice of them, in order.

        Lists are mostly asked for between a user's sets, so cases within one are thinned.
        """
        liked = np.flatnonzero(self.liked)
        users, times = self.aside.users[liked], self.aside.times[liked]
        order = np.argsort(users, kind="stable")
        inside = np.zeros(len(liked), np.bool_)
        inside[order[1:]] = (np.diff(users[order]) == 0) & (np.diff(times[order]) == 0)
        lots = scrambled(liked)
        kept = lots % np.bincount(users)[users] < MOST_CASES_A_USER
        most = max(int((kept & ~inside).sum()), FEWEST_INSIDE)
        kept &= ~inside | (lots // 1_000 % max(int((kept & inside).sum()), 1) < most)
        return np.sort(liked[kept][np.argsort(lots[kept])[:MOST_CASES]])

    def _replayed(self, fitted: Fitted, live: LiveSignals, means: ItemMeans) -> Iterator[Question]:
        aside, asked, liked = self.aside, self._asked(), self.liked
        journal, nothing = entries(RATED, *aside.columns), np.full(len(aside), ABSENT, np.int32)
        by_user = np.argsort(aside.users, kind="stable")
        ends = np.searchsorted(aside.users[by_user], aside.users, side="right")
        places = np.argsort(by_user)
        to_come, done = np.zeros(self.ratings.n_items, np.bool_), 0
        for number, at in enumerate(asked.tolist()):
            fed, done = slice(done, at), at
            step = Step(journal[fed], aside.items[fed], nothing[fed], aside.values[fed])
            live = live.after(step, (), len(to_come))
            np.add.at(means.counts, aside.items[fed], np.int32(1))
            np.add.at(means.sums, aside.items[fed], aside.values[fed].astype(np.int64))
            whole = self.ratings.profile(int(aside.users[at]))
            later = by_user[places[at] : ends[at]]
            to_come[aside.items[later]] = True
            known = ~to_come[whole.items]
            to_come[aside.items[later]] = False
            profile = Profile.of(whole.items[known], whole.values[known], whole.times[known])
            later = later[liked[later] & (aside.times[later] == aside.times[at])]
            judged = (len(asked) - number) * JUDGED_EVERY <= len(asked)
            request = Request(fitted, live, means, profile, texts=self.texts)
            yield Question(request, aside.items[later], judged)

    def _hidden(
        self, fitted: Fitted, live: LiveSignals, means: ItemMeans, by_user: SparseRows
    ) -> Iterator[Question]:
        liked = self.aside[self.liked]
        users, firsts = np.unique(liked.users, return_index=True)
        for user, answers in zip(users.tolist(), np.split(liked.items, firsts[1:]), strict=False):
            items, values = by_user.keys[by_user.span(user)], by_user.values[by_user.span(user)]
            times, judged = np.full(len(items), NO_TIME, np.int64), user % JUDGED_EVERY == 0
            profiles = [Profile.of(items, values, times)]
            if user % NEWCOMER_EVERY == 1 and len(items) > NEWCOMER_RATINGS:
                lots = scrambled(items.astype(np.int64) + (user << 32))
                few = np.argsort(lots)[: 1 + lots[0] % NEWCOMER_RATINGS]
                profiles.append(Profile.of(items[few], values[few], times[few]))
            for profile in profiles:
                request = Request(fitted, live, means, profile, texts=self.texts)
                yield Question(request, answers, judged)


def gives_order(times: Int64s, size: int) -> bool:
    """Whether the last so many of these sorted times can be replayed."""
    if not 0 < size <= len(times):
        return False
    days, distinct = times // DAY, np.count_nonzero(np.diff(times[-size:]))
    busiest = np.bincount(days - days[0]).max()
    return bool(distinct >= DISTINCT_TIMES * size or busiest <= BUSIEST_DAY * len(days))


def _random_ratings(ratings: Ratings) -> RatingRows:
    """By user. A rating that is set aside once is set aside at the next refresh too."""
    lists = ratings.by_user
    users = np.flatnonzero(lists.size > 1)
    users = np.sort(users[np.argsort(scrambled(users))[:MOST_USERS]])
    entries = places_of(lists, users)
    columns = lists.keys[entries], lists.values[entries], lists.times[entries]
    rows = RatingRows.of(np.repeat(users, lists.size[users]), *columns)
    return rows[scrambled(rows.pairs()) % 1_000 < SHARE * 1_000]


def _without(lists: SparseRows, owners: Int32s, keys: Int32s, n_keys: int) -> SparseRows:
    start = np.cumsum(lists.size, dtype=np.int64) - lists.size
    kept, values = np.empty((2, int(lists.size.sum())), np.int32)
    rest = SparseRows(start, np.zeros_like(lists.size), kept, values, np.empty(0, np.int64))
    _copy_rest(lists, rest, owners, keys, np.argsort(owners), np.full(n_keys, -1, np.int32))
    return rest


@kernel
def _copy_rest(
    lists: SparseRows, rest: SparseRows, owners: Int32s, keys: Int32s, order: Int64s, marks: Int32s
) -> None:
    done = 0
    for owner in range(len(lists.size)):
        while done < len(order) and owners[order[done]] == owner:
            marks[keys[order[done]]] = owner
            done += 1
        to = rest.start[owner]
        for at in range(lists.start[owner], lists.start[owner] + lists.size[owner]):
            if marks[lists.keys[at]] != owner:
                rest.keys[to], rest.values[to] = lists.keys[at], lists.values[at]
                to += 1
        rest.size[owner] = to - rest.start[owner]
