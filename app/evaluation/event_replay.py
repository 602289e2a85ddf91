"""Running the engine and the simple rules through the questions of an event log."""

from collections.abc import Sequence

import numpy as np

from app.domain.arrays import Int32s
from app.domain.progress import Progress
from app.engine.data.events import UNBOUNDED
from app.engine.ranking.gain import TOP
from app.evaluation import simple_rules
from app.evaluation.engine import Engine
from app.evaluation.event_log import EventLog, Question
from app.evaluation.replay import in_step

Lists = dict[str, Int32s]


def run_events(
    log: EventLog,
    questions: Sequence[Question],
    algorithms: Sequence[str],
    progress: Progress,
    room: int = UNBOUNDED,
) -> list[Lists]:
    """For each question, each algorithm's lists. A visit is fed only after its requests."""
    answers = [
        {name: np.empty((len(one.replay.users), TOP), np.int32) for name in algorithms}
        for one in questions
    ]
    turns = sorted(
        (due, number, case)
        for number, one in enumerate(questions)
        for case, due in enumerate(one.replay.fed.tolist())
    )
    if not turns:
        return answers
    split, test = log.split, log.test
    engine = Engine.of_events(log.train, log.type_names, split.shape, split.catalogue, room)
    dues, refreshes = [turn[0] for turn in turns], questions[0].replay.refreshes
    for turn in in_step(engine, dues, refreshes, lambda span: engine.record(test[span])):
        _, number, case = turns[turn]
        replay, parameters = questions[number]
        user: int | None = replay.users.item(case)
        if len(replay.given):
            cart = [engine.id_of(replay.given.items.item(case))]
            user, parameters = None, {"cart": cart, "together": True}
        for name, lists in answers[number].items():
            lists[case] = engine.recommend(name, user=user, **parameters)
        progress((turn + 1) / len(turns))
    return answers


def rules_for(log: EventLog, question: Question, trending: Int32s) -> Lists:
    replay, parameters = question
    if len(replay.given):
        found = {"co-occurrence": simple_rules.co_occurrence(log, replay)}
    elif "seen" in parameters:
        found = {"own history": simple_rules.own_history(log, replay, parameters["goal"])}
    else:
        found = {}
    return {name: simple_rules.filled(lists, trending) for name, lists in found.items()}
