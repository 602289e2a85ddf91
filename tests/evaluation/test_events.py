"""The evaluation on events."""

from dataclasses import replace

import numpy as np
import pytest

from app.domain.progress import unwatched
from app.domain.times import NO_TIME
from app.evaluation import as_dict, as_html, evaluate_events, simple_rules
from app.evaluation.event_log import EventLog
from app.evaluation.event_replay import run_events
from tests.engine.shops import regulars, shop
from tests.engine.sites import TYPES, log

NAMES = dict(enumerate(TYPES))


def test_a_shop_gets_a_section_for_each_way_to_ask_with_the_simple_rules_as_rows():
    report = evaluate_events(shop(80, 30), NAMES, unwatched)
    found = as_dict(report)["protocols"]
    assert list(found) == ["discovery", "returning", "goal_ping", "goal_purchase", "together"]
    assert list(found["returning"]["algorithms"]) == ["auto", "popular", "trending", "own history"]
    rates = {
        name: row["hit_rate"]["value"] for name, row in found["together"]["algorithms"].items()
    }
    assert min(rates["auto"], rates["co-occurrence"]) > 1.2 * rates["popular"]
    assert f"{report.events:,} events by" in as_html(report)


def test_events_with_no_times_are_held_out():
    rows = regulars(60, weeks=6, come_back=False)
    report = evaluate_events(replace(rows, times=np.full(len(rows), NO_TIME)), NAMES, unwatched)
    (section,) = report.sections
    assert section.algorithms["auto"]["ndcg"].low > section.algorithms["popular"]["ndcg"].high


def test_no_list_sees_the_visit_that_it_is_scored_on():
    rows = regulars(60, weeks=10)
    late = rows.times >= np.quantile(rows.times, 0.88)
    rows.items[late] = np.random.default_rng(0).integers(300, size=late.sum())
    events = EventLog.by_time(rows, NAMES)
    questions = [events.returning(500), events.together(500)]
    answers = run_events(events, questions, ["auto"], unwatched)
    answers[0]["rule"] = simple_rules.own_history(events, questions[0].replay, None)
    answers[1]["rule"] = simple_rules.co_occurrence(events, questions[1].replay)
    for (replay, _), lists in zip(questions, answers, strict=True):
        for listed in lists.values():
            assert replay.gains(listed, np.arange(len(listed))).mean() < 0.1


@pytest.mark.parametrize(("goal", "expected"), [(None, [2, 1]), ("purchase", [1, 2])])
def test_own_history_fades_and_weighs_the_goal(goal, expected):
    others = [(user, 9, "view", user) for user in range(1, 9)]
    mine = [(0, 1, "purchase", 10), (0, 2, "view", 30 * 86_400)]
    later = [(0, 3, "purchase", 31 * 86_400), (1, 3, "view", 32 * 86_400)]
    events = EventLog.by_time(log(*others, *mine, *later), NAMES)
    replay = events.returning(1, "purchase").replay
    assert simple_rules.own_history(events, replay, goal)[0, :3].tolist() == [*expected, -1]
