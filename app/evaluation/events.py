"""An evaluation on events: one replay, in which lists are asked for in several ways."""

from collections.abc import Mapping

import numpy as np

from app.domain.errors import InvalidInput
from app.domain.events import AGAINST, EventRows
from app.domain.progress import Progress, part_of
from app.domain.rows import RatingRows
from app.engine.algorithms import POPULAR, TRENDING
from app.engine.predictions import AUTO
from app.evaluation import measures, protocols, splits
from app.evaluation.event_log import EventLog, Question
from app.evaluation.event_replay import Lists, rules_for, run_events
from app.evaluation.new_items import add_new_items, share_before_new_items
from app.evaluation.results import Report, Section
from app.evaluation.splits import NO_ITEMS, Items

# A longer log is cut to its newest events, which keeps an evaluation to minutes.
MOST_EVENTS = 1_000_000
MOST_CASES = 5_000
# The rarest types are the goals, up to this many.
MOST_GOALS = 3


def evaluate_events(
    rows: EventRows, type_names: Mapping[int, str], progress: Progress, catalogue: Items = NO_ITEMS
) -> Report:
    """The same rows always give the same report."""
    if len(rows) < splits.FOLDS:
        raise InvalidInput(
            f"an evaluation needs at least {splits.FOLDS} events, and there are {len(rows)}"
        )
    users, items = (len(np.unique(keys)) for keys in (rows.users, rows.items))
    report = Report(0, users, items, None, [], [], len(rows))
    if len(rows) > MOST_EVENTS:
        rows = rows[np.argsort(rows.times, kind="stable")[-MOST_EVENTS:]]
        report.notes.append(f"To save time, the last {MOST_EVENTS:,} events were used.")
    if log := EventLog.by_time(rows, type_names):
        asked = _replays(log)
        report.notes.append(
            f"The newest {len(log.test):,} events were fed in order, with {protocols.REFRESHES} "
            "fits. A visit is one user's events with one time. Ten items score by the share that "
            "they hold of the wanted ones, out of at most ten."
        )
    else:
        log = EventLog.by_pair(rows, type_names)
        wanted = "users, for the items of theirs that were among a hidden fifth"
        asked = {"hold_out": ("Lists, by hold-out", wanted, log.held_out())}
        report.notes.append("There was no replay: the times do not put the newest events in order.")
    report.notes.extend(
        f'"{title}" had no case.' for title, _, one in asked.values() if not len(one.replay.users)
    )
    asked = {key: entry for key, entry in asked.items() if len(entry[2].replay.users)}
    questions = [question for _, _, question in asked.values()]
    log, rest = log.described(catalogue), share_before_new_items(catalogue)
    answers = run_events(log, questions, (AUTO, POPULAR, TRENDING), part_of(progress, 0, rest))
    for (key, (title, wanted, question)), lists in zip(asked.items(), answers, strict=True):
        method = f"A list for each of {len(question.replay.users):,} {wanted}."
        lists |= rules_for(log, question, lists[TRENDING])
        report.sections.append(_section(key, title, method, question, lists, items))
    if catalogue:
        met = RatingRows.joined([log.split.train, log.split.test])[log.counts_for]
        firsts = met[np.unique(met.pairs(), return_index=True)[1]]
        add_new_items(report, firsts, log.split.scale, catalogue, progress)
    progress(1.0)
    return report


def _replays(log: EventLog) -> dict[str, tuple[str, str, Question]]:
    """By the protocol's key: a title, what a list was for, and the question."""
    visits, counts = "visits of known users, for", np.bincount(log.test.types)
    asked = {
        "discovery": ("New items", f"{visits} the items new to them", log.discovery(MOST_CASES)),
        "returning": ("With seen=include", f"{visits} all their items", log.returning(MOST_CASES)),
    }
    types = [log.type_names[int(key)] for key in np.argsort(counts, kind="stable") if counts[key]]
    for goal in [name for name in types if name not in AGAINST][:-1][:MOST_GOALS]:
        title, wanted = f"With seen=include&goal={goal}", f"{visits} the items with that event"
        asked[f"goal_{goal}"] = title, wanted, log.returning(MOST_CASES, goal)
    wanted = "orders or visits, given one item, for the others"
    return asked | {"together": ("Together", wanted, log.together(MOST_CASES))}


def _section(
    key: str, title: str, method: str, question: Question, lists: Lists, items: int
) -> Section:
    replay = question.replay
    measure, heading = (
        ("ndcg", "nDCG") if replay.gain is measures.ndcg else ("hit_rate", "hit rate")
    )
    rows = {
        name: {
            measure: replay.score(listed, np.arange(len(listed))),
            "coverage": measures.coverage(listed, items),
        }
        for name, listed in lists.items()
    }
    headings = {measure: f"{heading} at 10", "coverage": "catalogue coverage"}
    return Section(key, title, method, True, headings, rows)
