"""Cases to tune on: some of the site's ratings are set aside, and lists must find them again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from app.domain.arrays import Bools, Int32s, Int64s
from app.domain.rows import NO_ROWS, RatingRows
from app.domain.scale import Scale
from app.domain.times import NO_TIME
from app.engine.compiled import kernel
from app.engine.data.interaction_log import scrambled
from app.engine.data.interactions import are_liked
from app.engine.data.live import Live
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.data.sparse_rows import SparseRows

# The share of ratings to set aside: more gives more cases, but tables less like the real ones.
SHARE = 0.15
# These bound the time and memory of tuning on a large site.
MOST_REPLAYED = 20_000
MOST_CASES = 8_000
MOST_USERS = 6_000
# So that one script or one binge cannot tune the blend for everyone.
MOST_CASES_A_USER = 500
# Ratings are replayed only if at least this share of them has a time of its own.
DISTINCT_TIMES = 0.1
# Every so-manieth user is also tried with a few ratings only, as a newcomer would be.
NEWCOMER_EVERY = 5
NEWCOMER_RATINGS = 8
# One case in this many is kept from the fit, to judge it.
JUDGED_EVERY = 5


class Question(NamedTuple):
    """`rated` cannot be listed. A question that is `judged` is never fitted on."""

    live: Live
    profile: Profile
    rated: Int32s
    answers: Int32s
    judged: bool


@dataclass(frozen=True)
class Trial:
    """`aside` holds the ratings to find, and `history` the timed ones before them."""

    ratings: Ratings
    scale: Scale
    aside: RatingRows
    history: RatingRows
    timed: bool

    @classmethod
    def choose(cls, ratings: Ratings, scale: Scale, history: RatingRows) -> "Trial":
        """The newest ratings, if their times put them in order, and otherwise random ones."""
        size = min(int(ratings.count * SHARE), MOST_REPLAYED)
        if 0 < size <= len(history):
            aside = history[-size:]
            if np.count_nonzero(np.diff(aside.times)) >= DISTINCT_TIMES * size:
                return cls(ratings, scale, aside, history[:-size], True)
        return cls(ratings, scale, _random_ratings(ratings), NO_ROWS, False)

    @property
    def liked(self) -> Bools:
        return are_liked(self.aside.values, self.scale)

    def remaining(self) -> tuple[SparseRows, SparseRows, int]:
        """The other ratings by user and by item, without their times, and their total."""
        ratings, users, items = self.ratings, self.aside.users, self.aside.items
        return (
            _without(ratings.by_user, users, items, ratings.n_items),
            _without(ratings.by_item, items, users, ratings.n_users),
            ratings.total - int(self.aside.values.sum()),
        )

    def questions(self, live: Live, by_user: SparseRows) -> Iterable[Question]:
        """At most MOST_CASES. `live` and `by_user` know the remaining ratings only."""
        questions = self._replayed(live) if self.timed else self._hidden(live, by_user)
        return islice(questions, MOST_CASES)

    def _asked(self) -> Int64s:
        """The liked ratings, or a random choice of them, in order."""
        liked = np.flatnonzero(self.liked)
        users = self.aside.users[liked]
        lots = scrambled(liked)
        liked = liked[lots % np.bincount(users)[users] < MOST_CASES_A_USER]
        return np.sort(liked[np.argsort(scrambled(liked))[:MOST_CASES]])

    def _replayed(self, live: Live) -> Iterator[Question]:
        aside, n_items = self.aside, self.ratings.n_items
        asked = self._asked()
        by_user = np.argsort(aside.users, kind="stable")
        ends = np.searchsorted(aside.users[by_user], aside.users, side="right")
        places = np.argsort(by_user)
        to_come, done = np.zeros(n_items, np.bool_), 0
        for number, at in enumerate(asked.tolist()):
            live, done = live.after(aside[done:at], NO_ROWS, n_items), at
            whole = self.ratings.profile(int(aside.users[at]))
            later = aside.items[by_user[places[at] : ends[at]]]
            to_come[later] = True
            known = ~to_come[whole.items]
            to_come[later] = False
            if known.any():
                profile = Profile.of(whole.items[known], whole.values[known], whole.times[known])
                judged = (len(asked) - number) * JUDGED_EVERY <= len(asked)
                yield Question(live, profile, profile.items, later[:1], judged)

    def _hidden(self, live: Live, by_user: SparseRows) -> Iterator[Question]:
        liked = self.aside[self.liked]
        users, firsts = np.unique(liked.users, return_index=True)
        for user, answers in zip(users.tolist(), np.split(liked.items, firsts[1:]), strict=False):
            items, values = by_user.keys[by_user.span(user)], by_user.values[by_user.span(user)]
            if not len(items):
                continue
            times, judged = np.full(len(items), NO_TIME, np.int64), user % JUDGED_EVERY == 0
            yield Question(live, Profile.of(items, values, times), items, answers, judged)
            if user % NEWCOMER_EVERY == 1 and len(items) > NEWCOMER_RATINGS:
                lots = scrambled(items.astype(np.int64) + (user << 32))
                few = np.argsort(lots)[: 1 + lots[0] % NEWCOMER_RATINGS]
                newcomer = Profile.of(items[few], values[few], times[few])
                yield Question(live, newcomer, newcomer.items, answers, judged)


def _random_ratings(ratings: Ratings) -> RatingRows:
    """By user. A rating that is set aside once is set aside at the next refresh too."""
    users = np.flatnonzero(ratings.by_user.size > 1)
    users = np.sort(users[np.argsort(scrambled(users))[:MOST_USERS]])
    lists = ratings.by_user
    sizes = lists.size[users]
    entries = np.arange(sizes.sum()) + np.repeat(
        lists.start[users] - np.cumsum(sizes) + sizes, sizes
    )
    columns = lists.keys[entries], lists.values[entries], lists.times[entries]
    rows = RatingRows.of(np.repeat(users, sizes), *columns)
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
