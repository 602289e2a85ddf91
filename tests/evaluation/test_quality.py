"""A quick check on real ratings, so that a loss in the default lists cannot land unseen."""

import pytest

from app.domain.progress import unwatched
from app.engine.predictions import AUTO
from app.evaluation import measures
from app.evaluation.replay import run
from benchmarks.quality import cases
from benchmarks.quality.asking import questions
from benchmarks.quality.peers import trending
from benchmarks.quality.peers.stream import Stream
from tests.support.data import needs_data

# Another processor's rounding changes the fitted ranker, and a figure by up to half of this.
SLACK = 0.04


@needs_data
@pytest.mark.parametrize(
    ("case", "name", "documented"),
    [(cases.by_rating, "ml-100k", 0.274), (cases.by_day, "movietweetings", 0.239)],
)
def test_auto_keeps_its_figure_and_is_not_below_trending(case, name, documented):
    replay = case(name, validation=False)
    every, stream = replay.cases_for(AUTO), Stream(**questions(replay))
    ours = replay.gains(run(replay, [AUTO], unwatched)[AUTO], every)
    for peer, lists in stream.lists(trending.scores(stream)).items():
        assert measures.lead(ours, replay.gains(lists, every), replay.users).high >= 0, peer
    assert ours.mean() >= (1 - SLACK) * documented
