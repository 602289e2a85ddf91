"""The targets on event logs."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from app.domain.progress import unwatched
from app.engine.algorithms import TRENDING
from app.engine.data.events import UNBOUNDED
from app.engine.predictions import AUTO
from app.evaluation import measures, simple_rules
from app.evaluation.event_log import EventLog, Question
from app.evaluation.event_replay import run_events
from benchmarks.quality.asking import FITTED, LIVE, peer_lists
from benchmarks.quality.cases import MOST_VISITS
from benchmarks.quality.data import load_catalogue, load_events
from benchmarks.quality.rows import Options, Row

NEW, ANY, PURCHASES, TOGETHER = "new to the user", "seen=include", "goal=purchase", "together"
# Times the best peer. A grocer's `together` leaves out the best sellers, so it has no target.
TARGETS: dict[str, dict[str, float | None]] = {
    "online-retail": {NEW: 1.5, ANY: 1.15, TOGETHER: 1.15},
    "tmall-brands": {NEW: 1.1, PURCHASES: 1.25},
    "globo": {NEW: 1.15},
    "yoochoose-sample": {NEW: 1.1},
    "groceries": {NEW: 1.0, ANY: 1.0, TOGETHER: None},
}
HALF_LIVES_IN_DAYS = (1, 3, 7, 15, 30, 60, 120, 1_000)
GOAL_WEIGHTS = (1, 3, 10)


def split_of(name: str, validation: bool) -> EventLog:
    log = EventLog.by_time(*load_events(name))
    if log and validation:
        log = EventLog.by_time(log.train, log.type_names)
    assert log is not None
    return log


def on_events(name: str, options: Options, *, text: bool = False) -> Iterator[Row]:
    log = split_of(name, options.validation).described(load_catalogue(name) if text else {})
    questions = [_question(log, wanted) for wanted in TARGETS[name]]
    answers = run_events(log, questions, (AUTO, TRENDING), unwatched)
    for (wanted, ratio), (replay, parameters), lists in zip(
        TARGETS[name].items(), questions, answers, strict=True
    ):
        ours, peers = lists.pop(AUTO), {}
        if wanted == NEW:
            for family in FITTED + LIVE:
                lists |= peer_lists(replay, family, compute=options.compute_peers)
        elif wanted == TOGETHER:
            peers["co-occurrence"] = simple_rules.co_occurrence(log, replay)
        else:
            goal = parameters["goal"]
            for days, weight in product(HALF_LIVES_IN_DAYS, GOAL_WEIGHTS if goal else [1]):
                setting = f"own history, half-life {days} days" + f", goal ×{weight}" * bool(goal)
                peers[setting] = simple_rules.own_history(log, replay, goal, days, weight)
        lists |= {peer: simple_rules.filled(one, lists[TRENDING]) for peer, one in peers.items()}
        every = np.arange(len(ours))
        scores = {peer: replay.gains(listed, every).mean() for peer, listed in lists.items()}
        best, score = max(scores, key=scores.__getitem__), replay.gains(ours, every).mean()
        row = Row(f"{AUTO}, {wanted}", score, best, scores[best])
        if ratio is not None:
            row = row._replace(target=f"at least {ratio}×", met=score >= ratio * scores[best])
        yield row
        if wanted == TOGETHER:
            own, other = (measures.coverage(one, log.split.shape[1]) for one in (ours, lists[best]))
            assert own is not None
            assert other is not None
            yield Row(
                f"{AUTO}, coverage", own.value, best, other.value, "above", own.value > other.value
            )
            shares = [np.bincount(one[one >= 0]).max() / len(one) for one in (ours, lists[best])]
            yield Row(f"{AUTO}, pages with the commonest item", shares[0], best, shares[1])


def with_a_tenth_of_the_memory(name: str, options: Options) -> Iterator[Row]:
    log = split_of(name, options.validation)
    question, scores = _question(log, NEW), []
    for room in (len(log.train) + len(log.test)) // 10, UNBOUNDED:
        lists = run_events(log, [question], [AUTO], unwatched, room)[0][AUTO]
        scores.append(question.replay.gains(lists, np.arange(len(lists))).mean())
    bounded, whole = scores
    yield Row(
        f"{AUTO}, {NEW}", bounded, "all in memory", whole, "within 2%", bounded >= 0.98 * whole
    )


def _question(log: EventLog, wanted: str) -> Question:
    if wanted == NEW:
        return log.discovery(MOST_VISITS)
    if wanted == TOGETHER:
        return log.together(MOST_VISITS)
    return log.returning(MOST_VISITS, "purchase" if wanted == PURCHASES else None)
