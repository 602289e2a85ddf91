"""Who asks for a list, when, and what counts as the right answer."""

import numpy as np

from app.domain.arrays import Bools, Int64s
from app.domain.rows import RatingRows
from app.evaluation import measures
from app.evaluation.replay import Replay
from app.evaluation.splits import SEED, Split, grouped, sample, visit_starts

REFRESHES = 3
MOST_CASES = 25_000


def by_visit(split: Split, most: int = MOST_CASES, wanted: Bools | None = None) -> Replay:
    """A request before each visit of a known user, for the liked items that are new to them.

    A visit is one user's ratings with one time. They have no order, so none is fed before another.
    `wanted` marks other test rows as the answers, new or not.
    """
    return _replayed(split, visit_starts(split.test), most, wanted)


def rest_of_visit(split: Split, lines: Bools, most: int) -> Replay:
    """A request with one item of each visit, for its others. Only the marked test rows count."""
    test, starts, random = split.test, visit_starts(split.test), np.random.default_rng(SEED)
    bounds = np.append(starts, len(test))
    several = np.flatnonzero(np.add.reduceat(lines, starts, dtype=np.int64) > 1)
    given, answers = [], []
    for step in sample(several, most):
        rows = bounds[step] + np.flatnonzero(lines[bounds[step] : bounds[step + 1]])
        one = random.choice(rows)
        if len(others := np.setdiff1d(test.items[rows], test.items[one])):
            given.append(one)
            answers.append(others)
    carts, fed = (
        test[np.array(given, np.int64)],
        starts[np.searchsorted(starts, given, "right") - 1],
    )
    sizes = np.ones(len(fed), np.int64)
    return Replay(
        split, measures.recall, carts.users, answers, fed, sizes, _refreshes(bounds), carts
    )


def by_rating(split: Split) -> Replay:
    """A request before each liked rating, also between ratings that share a time."""
    return _replayed(split, np.arange(len(split.test)), MOST_CASES)


def hold_out(split: Split) -> Replay:
    """A request for each user with a training rating and a liked test rating."""
    sizes = np.bincount(split.train.users, minlength=split.shape[0])
    liked = split.test[split.liked & (sizes[split.test.users] > 0)]
    users = sample(np.unique(liked.users), MOST_CASES)
    answers = [rows.items for rows in grouped(liked[np.isin(liked.users, users)]).values()]
    unfed = np.zeros(len(users), np.int64)
    return Replay(split, measures.ndcg, users, answers, unfed, sizes[users], [0])


def leave_last_out(split: Split) -> Replay:
    """On `splits.last_two`: a request with each user's last item but one, for their last."""
    asked = 2 * sample(np.arange(len(split.test) // 2), MOST_CASES)
    given, answers = split.test[asked], [split.test.items[at + 1 : at + 2] for at in asked]
    sizes = np.bincount(split.train.users, minlength=split.shape[0])[given.users] + 1
    unfed = np.zeros(len(asked), np.int64)
    return Replay(split, measures.recall, given.users, answers, unfed, sizes, [0], given)


def _replayed(split: Split, starts: Int64s, most: int, wanted: Bools | None = None) -> Replay:
    """`starts` divides the test ratings into the steps that are fed whole."""
    test, loaded = split.test, len(split.train)
    rows = RatingRows.joined([split.train, test])
    new = np.zeros(len(rows), np.bool_)
    new[np.unique(rows.pairs(), return_index=True)[1]] = True
    # For each row, how many different items its user had rated before it.
    order = np.argsort(rows.users, kind="stable")
    before: Int64s = np.cumsum(new[order]) - new[order]
    sizes = np.empty(len(rows), np.int64)
    sizes[order] = before - before[np.searchsorted(rows.users[order], rows.users[order])]

    if wanted is None:
        wanted = split.liked & new[loaded:]
    sizes, bounds = sizes[loaded:], np.append(starts, len(test))
    answerable = np.logical_or.reduceat(wanted, starts) & (sizes[starts] > 0)
    steps = sample(np.flatnonzero(answerable), most)
    spans = map(slice, bounds[steps], bounds[steps + 1], strict=True)
    answers, fed = [np.unique(test.items[span][wanted[span]]) for span in spans], starts[steps]
    refreshes = _refreshes(bounds)
    return Replay(split, measures.recall, test.users[fed], answers, fed, sizes[fed], refreshes)


def _refreshes(bounds: Int64s) -> list[int]:
    """Evenly through the test rows, and between two steps."""
    shares = [bounds[-1] * step // REFRESHES for step in range(REFRESHES)]
    return list(map(int, bounds[np.searchsorted(bounds, shares)]))
