"""The chance of an item that nobody has met, from its text alone.

The main ranker leans on behaviour, and to it such an item looks like a failure. This one is fitted
on every answer as if it had been new: to tell it from random items by the text signals only. With
meaningless text it finds nothing, and gives every new item the same small chance.
"""

import numpy as np

from app.domain.arrays import Bools, Floats, Int32s, Singles, keys_of
from app.engine.ranking.candidates import Scored, candidates
from app.engine.ranking.features import Layout
from app.engine.ranking.ranker import Ranker, logits
from app.engine.ranking.request import Request
from app.engine.ranking.training import FEWEST_CASES, Cases, train
from app.engine.rules.filters import Filter
from app.engine.sources import text
from app.engine.text.index import Texts

# Each case has its answer and random items, so many in all.
WIDTH = 128
MOST_CASES = 4_000
# Together, new items are expected to be the answer as often as they were in the cases, but at
# least this often. Where there are few, each gets at most this many times an average item's chance.
LEAST_SHARE, MOST_OPTIMISM = 0.02, 4.0
# A filter that lets more of the catalogue through leaves the others most of their chances.
WIDE_SHARE = 0.5
# Each signal on two scales, and a constant that turns a score into log odds.
_NAMES = [f"{signal}, {scale}" for scale in ("root", "log") for signal in text.SIGNALS] + ["odds"]
_NO_CONTEXT = np.zeros(1, np.float32)
_SEED = 1


class NewItemCases:
    """`met` marks the items that have an interaction by now. About `questions` will be added."""

    def __init__(self, texts: Texts, met: Bools, questions: int) -> None:
        self._described = keys_of(texts.fingerprints > 0)
        self._unmet = int(np.count_nonzero(~met[self._described]))
        self._cases = Cases.with_room(MOST_CASES, Layout(_NAMES, ["none"], {}), WIDTH)
        self._share, self._random = MOST_CASES / max(questions, 1), np.random.default_rng(_SEED)
        self._count = self._new = 0

    def add(self, request: Request, answers: Int32s) -> None:
        random, case, history = self._random, self._count, request.history
        if not request.fitted.shape.text or case == MOST_CASES or random.random() > self._share:
            return
        if not len(answers := answers[~np.isin(answers, history.items)]):
            return
        items = self._described[random.integers(len(self._described), size=WIDTH)]
        items[0] = answers[random.integers(len(answers))]
        signals = np.empty((len(text.SIGNALS), WIDTH), np.float32)
        request.read_text().score(items, signals)
        self._cases.put(case, _features(signals), _NO_CONTEXT)
        self._cases.listed[case, 1:] = ~np.isin(items[1:], history.items)
        self._cases.wanted[case, 0] = True
        self._count += 1
        self._new += not request.live.statistics.counts(items[:1])[0]

    def fit(self) -> Ranker | None:
        cases, count, described = self._cases, self._count, len(self._described)
        if count < FEWEST_CASES:
            return None
        ranker = train(cases, np.arange(count))
        scores = np.array([cases.logits(ranker, case) for case in range(count)], np.float64)
        usual = np.exp(scores[:, 1:][cases.listed[:count, 1:]]).mean() if described > 1 else 1.0
        each = max(self._new / count, LEAST_SHARE) / max(self._unmet, 1)
        ranker.linear[-1] = np.log(min(each, MOST_OPTIMISM / described) / usual)
        return ranker


def among_rivals(request: Request, rules: Filter, scored: Scored) -> Scored:
    """The candidates, if need be after those that the list would have with no filter.

    An unmet item's odds are against all met items. Beside only the few that a filter leaves, which
    would share every chance between them, it would lose to the worst.
    """
    if not rules.groups or request.fitted.new_item_ranker is None or rules.share() > WIDE_SHARE:
        return scored
    new = request.live.statistics.counts(scored.items) == 0
    if new.all() or not new.any():
        return scored
    return candidates(request, rules.without_groups(), forced=scored.items)


def with_new_items(request: Request, scored: Scored, scores: Singles, chances: Floats) -> Floats:
    """`chances` are from the main ranker's `scores`. Those of unmet items are replaced."""
    if (ranker := request.fitted.new_item_ranker) is None:
        return chances
    new = request.live.statistics.counts(scored.items) == 0
    if not new.any():
        return chances
    signals = scored.unscaled(request.lineup.text)[:, new]
    odds = np.exp(logits(ranker, _features(signals), _NO_CONTEXT), dtype=np.float64)
    if not new.all():
        others = np.exp(scores[~new] - scores[~new].max(), dtype=np.float64)
        chances[~new] = others / others.sum()
    chances[new] = odds
    return np.asarray(chances / chances.sum())


def _features(signals: Singles) -> Singles:
    features = np.ones((len(_NAMES), signals.shape[1]), np.float32)
    features[: len(signals)], features[len(signals) : -1] = np.sqrt(signals), np.log(signals + 1e-4)
    return features
