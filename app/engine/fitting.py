"""A refresh: tune the blend on a trial, then build the tables from all ratings."""

from dataclasses import replace

import numpy as np

from app.domain.arrays import Bools, Int64s
from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.engine.data.interaction_log import WINDOW, Journal, newest
from app.engine.data.interactions import LIKED, Singles, select_largest
from app.engine.data.live import Live
from app.engine.data.ratings import Ratings
from app.engine.data.sparse_rows import SparseRows
from app.engine.fitted import HIT_RATE, NDCG, Fitted, Quality
from app.engine.ranking import candidates as signals
from app.engine.ranking.features import CONTEXT, FEATURES
from app.engine.ranking.gain import TOP, normalised_gain
from app.engine.ranking.ranker import Blend, logits
from app.engine.ranking.scoring import SHORTLIST, Scoring
from app.engine.ranking.training import Cases, train
from app.engine.ranking.validation import MOST_CASES, Trial
from app.engine.rating import factor_fitting as factoring
from app.engine.sources import ease
from app.engine.sources import rp3beta as walk
from app.engine.sources import transitions as sequels
from app.engine.sources.neighbours import stacked

# The tables of what comes next rest on this many of the newest ratings.
HISTORY = 2_000_000
# Fewer cases than this can neither fit a blend nor tell two apart.
FEWEST_CASES = 200


def fit(ratings: Ratings, scale: Scale, previous: Fitted, *, tune: bool = True) -> Fitted:
    """Deterministic. Without `tune`, or with too few ratings, the previous blend is kept."""
    history = newest(ratings, HISTORY)
    trial = Trial.choose(ratings, scale, history)
    blend, timed, quality = previous.blend, previous.timed, previous.quality
    if not blend.tuned:
        timed = trial.timed or len(trial.aside) < FEWEST_CASES
    if tune and np.count_nonzero(trial.liked) < FEWEST_CASES:
        blend, timed, quality = Blend.default(), True, None
    elif tune:
        timed = trial.timed
        blend, quality = _tune(trial, blend if previous.timed == timed else Blend.default())
    lists = ratings.by_user, ratings.by_item
    tables, _ = _build(*lists, ratings.total, history if timed else history[:0], scale)
    return replace(tables, blend=blend, timed=timed, quality=quality)


def _build(
    by_user: SparseRows, by_item: SparseRows, total: int, history: RatingRows, scale: Scale
) -> tuple[Fitted, Live]:
    live = Live.start(by_item, total, history[-WINDOW:], scale)
    journal, counts = Journal.of(history), by_item.size
    table = stacked(
        [
            ease.build(by_user, counts, scale, 0.0),
            ease.build(by_user, counts, scale, LIKED),
            walk.build(by_user, by_item, scale),
            sequels.build(journal, counts, scale, sequels.NEAR_REACH),
            sequels.build(journal, counts, scale, sequels.NEXT_REACH),
        ]
    )
    return Fitted(table, factoring.build(by_user, by_item, live), Blend.default(), True), live


def _tune(trial: Trial, previous: Blend) -> tuple[Blend, Quality | None]:
    cases, judged, popular = sit(trial)
    usable = np.setdiff1d(np.flatnonzero(cases.wanted.any(axis=1)), judged)
    if not len(judged):
        return previous, None
    blends = [previous, Blend.default()]
    if len(usable) >= FEWEST_CASES:
        blends.insert(0, train(cases, usable))
    scores = [_judge(blend, cases, judged, timed=trial.timed) for blend in blends]
    quality = Quality(HIT_RATE if trial.timed else NDCG, max(scores), popular, len(judged))
    return blends[int(np.argmax(scores))], quality


def sit(trial: Trial) -> tuple[Cases, Int64s, float]:
    """The trial's cases, which of them are for judging, and how "popular" scores on those."""
    by_user, by_item, total = trial.remaining()
    fitted, live = _build(by_user, by_item, total, trial.history, trial.scale)
    del by_item
    cases = Cases(
        np.zeros((MOST_CASES, FEATURES, SHORTLIST), np.float32),
        np.zeros((MOST_CASES, CONTEXT), np.float32),
        np.zeros((MOST_CASES, SHORTLIST), np.bool_),
        np.zeros((MOST_CASES, SHORTLIST), np.bool_),
        np.zeros(MOST_CASES, np.int64),
    )
    judged, popular = [], []
    for case, question in enumerate(trial.questions(live, by_user)):
        scoring = Scoring(fitted, question.live, question.profile)
        marks = np.ones(question.live.tallies.shape[1], np.bool_)
        marks[question.rated] = False
        _, items = scoring.shortlist(marks)
        places = slice(len(items))
        cases.features[case, :, places] = scoring.features(items, scoring.signals(items))
        cases.contexts[case], cases.answers[case] = scoring.context, len(question.answers)
        marks[question.answers] = False
        cases.listed[case, places], cases.wanted[case, places] = True, ~marks[items]
        if question.judged:
            likes = scoring.reading.values[signals.POPULAR]
            likes[question.rated] = 0
            top = np.empty(TOP, np.int32)
            top = top[: select_largest(likes, top)]
            judged.append(case)
            popular.append(_gain(likes[top], ~marks[top], cases.answers[case], timed=trial.timed))
    return cases, np.array(judged, np.int64), float(np.mean(popular or [0]))


def _judge(blend: Blend, cases: Cases, judged: Int64s, *, timed: bool) -> float:
    gains = []
    for case in judged:
        listed = cases.listed[case]
        scores = logits(blend, cases.features[case], cases.contexts[case])[listed]
        gains.append(_gain(scores, cases.wanted[case, listed], cases.answers[case], timed=timed))
    return float(np.mean(gains))


def _gain(scores: Singles, wanted: Bools, answers: int, *, timed: bool) -> float:
    """A hit or none in a replay, and nDCG otherwise."""
    hits = wanted[np.argsort(-scores, kind="stable")[:TOP]]
    return float(hits.any()) if timed else normalised_gain(hits, answers)
