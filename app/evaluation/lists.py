"""How good the lists are: by replay where ratings have an order, and by hold-out where not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from app.domain.arrays import Int32s, Int64s
from app.domain.progress import Progress
from app.engine.ranking.gain import TOP
from app.engine.rating import FORMULAS
from app.evaluation import measures
from app.evaluation.engine import Engine
from app.evaluation.measures import FEW_RATINGS
from app.evaluation.results import Estimate, Section
from app.evaluation.splits import Split, grouped, sample

REFRESHES = 3
MOST_CASES = 25_000
# A named algorithm's list can cost a pass over all ratings, so they answer a sample of the cases.
RATINGS_TO_PASS = 300_000_000
FEWEST_SAMPLED = 200


@dataclass(frozen=True, slots=True)
class Exam:
    """Requests for a list. For each: the user, what they went on to like, and how many test
    ratings had been fed by then. The engine is refreshed after `refreshes` test ratings.
    """

    split: Split
    replayed: bool
    users: Int32s
    answers: list[Int32s]
    fed: Int64s
    sizes: Int64s
    refreshes: list[int]

    @property
    def gain(self) -> Callable[[Int32s, Int32s], float]:
        return measures.hit if self.replayed else measures.ndcg

    def cases_for(self, algorithm: str) -> Int64s:
        cases = np.arange(len(self.users))
        return self.common_cases if algorithm in FORMULAS else cases

    @property
    def common_cases(self) -> Int64s:
        most = max(RATINGS_TO_PASS // max(len(self.split.train), 1), FEWEST_SAMPLED)
        return sample(np.arange(len(self.users)), most)

    def score(self, lists: Int32s, cases: Int64s) -> Estimate | None:
        """`lists` has a row for every case."""
        gains = np.array([self.gain(lists[case], self.answers[case]) for case in cases])
        return measures.mean(gains, self.users[cases], ceiling=1.0)


def replay(split: Split) -> Exam:
    """A request before each liked test rating by a user who has rated before."""
    test = split.test
    order = np.argsort(test.users, kind="stable")
    sizes = np.bincount(split.train.users, minlength=split.shape[0])[test.users]
    sizes[order] += np.arange(len(test)) - np.searchsorted(test.users[order], test.users[order])
    asked = sample(np.flatnonzero(split.liked & (sizes > 0)), MOST_CASES)
    answers = [test.items[at : at + 1] for at in asked]
    refreshes = [len(test) * step // REFRESHES for step in range(REFRESHES)]
    return Exam(split, True, test.users[asked], answers, asked, sizes[asked], refreshes)


def hold_out(split: Split) -> Exam:
    """A request for each user with a training rating and a liked test rating."""
    sizes = np.bincount(split.train.users, minlength=split.shape[0])
    liked = split.test[split.liked & (sizes[split.test.users] > 0)]
    users = sample(np.unique(liked.users), MOST_CASES)
    answers = [rows.items for rows in grouped(liked[np.isin(liked.users, users)]).values()]
    return Exam(split, False, users, answers, np.zeros(len(users), np.int64), sizes[users], [0])


def sit(exam: Exam, algorithms: Sequence[str], progress: Progress) -> dict[str, Int32s]:
    """Each algorithm's lists. The engine meets a test rating only after the request before it."""
    engine, test = Engine(exam.split, algorithms), exam.split.test
    lists = {
        name: np.full((len(exam.users), TOP), measures.NO_ITEM, np.int32) for name in algorithms
    }
    asked = {name: set(exam.cases_for(name).tolist()) for name in algorithms}
    refreshes, fed = list(exam.refreshes), 0
    for case, (user, due) in enumerate(zip(exam.users.tolist(), exam.fed.tolist(), strict=True)):
        while refreshes and refreshes[0] <= due:
            engine.feed(test[fed : refreshes[0]])
            fed = refreshes.pop(0)
            engine.refresh(tune=True)
        engine.feed(test[fed:due])
        fed, profile = due, engine.ratings.profile(user)
        for name in algorithms:
            if case in asked[name]:
                lists[name][case] = engine.recommend(name, profile)
        progress((case + 1) / len(exam.users))
    return lists


def section(exam: Exam, lists: dict[str, Int32s]) -> Section:
    split, common = exam.split, exam.common_cases
    items = len(np.union1d(split.train.items, split.test.items))
    key, heading = ("hit_rate", "hit rate at 10") if exam.replayed else ("ndcg", "nDCG at 10")
    rows = {}
    for name, listed in lists.items():
        cases = exam.cases_for(name)
        rows[name] = {
            key: exam.score(listed, cases),
            f"{key}_few_ratings": exam.score(listed, cases[exam.sizes[cases] < FEW_RATINGS]),
            "coverage": measures.coverage(listed[common], items),
        }
    if exam.replayed:
        protocol, title = "replay", "SparseRows, by replay"
        method = (
            f"The newest {len(split.test):,} ratings were fed in order, with {REFRESHES} fits. "
            f"Before each of {len(exam.users):,} liked ones, its user was given ten items; "
            "a hit is that item among them."
        )
    else:
        protocol, title = "hold_out", "SparseRows, by hold-out"
        method = (
            f"A random fifth of the ratings was hidden. Each of {len(exam.users):,} users was "
            "given ten items, which score by how near the top their hidden liked items are."
        )
    if len(exam.users) == MOST_CASES:
        method += " These requests are a random sample."
    if len(common) < len(exam.users):
        method += f" The named algorithms, and coverage, use {len(common):,} random requests."
    headings = {
        key: heading,
        f"{key}_few_ratings": f"under {FEW_RATINGS} ratings",
        "coverage": "catalogue coverage",
    }
    return Section(protocol, title, method, True, headings, rows)
