"""Who asks for a list, when, and what counts as the right answer."""

import numpy as np

from app.domain.arrays import Int64s
from app.domain.rows import RatingRows
from app.evaluation import measures
from app.evaluation.replay import Replay
from app.evaluation.splits import Split, grouped, sample, visit_starts

REFRESHES = 3
MOST_CASES = 25_000


def by_visit(split: Split, most: int = MOST_CASES) -> Replay:
    """A request before each visit of a known user, for the liked items that are new to them.

    A visit is one user's ratings with one time. They have no order, so none is fed before another.
    """
    return _replayed(split, visit_starts(split.test), most)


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


def _replayed(split: Split, starts: Int64s, most: int) -> Replay:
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

    wanted, sizes, bounds = split.liked & new[loaded:], sizes[loaded:], np.append(starts, len(test))
    answerable = np.logical_or.reduceat(wanted, starts) & (sizes[starts] > 0)
    steps = sample(np.flatnonzero(answerable), most)
    spans = map(slice, bounds[steps], bounds[steps + 1])
    answers, fed = [test.items[span][wanted[span]] for span in spans], starts[steps]
    shares = [len(test) * step // REFRESHES for step in range(REFRESHES)]
    refreshes = bounds[np.searchsorted(bounds, shares)].tolist()
    return Replay(split, measures.recall, test.users[fed], answers, fed, sizes[fed], refreshes)
