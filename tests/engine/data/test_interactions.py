import numpy as np
import pytest

from app.domain.rows import ABSENT, RatingRows
from app.domain.scale import DEFAULT_SCALE, Scale
from app.engine.data import history
from app.engine.data.history import History
from app.engine.data.interactions import GONE, are_liked, scale_in_use, strengths_of
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from tests.engine.sites import HATE, LOVE, SCALE, noise, with_all


@pytest.mark.parametrize("ends", [(1, 5), (0.5, 5), (-10, 10), (0, 0.007), (-1_000, 1_000)])
def test_the_lower_half_of_any_scale_is_disliked_and_the_top_quarter_liked(ends):
    scale = Scale.between(*ends)
    values = np.arange(scale.low, scale.high + 1, dtype=np.int32)
    strengths, above = strengths_of(values, scale), values.astype(np.int64) - scale.low
    assert (strengths == 200 * above // (scale.high - scale.low) - 100).all()
    assert ((strengths < 0) == (2 * above < scale.high - scale.low)).all()
    assert (are_liked(values, scale) == (4 * above >= 3 * (scale.high - scale.low))).all()
    assert strengths_of(np.int32([ABSENT]), scale).tolist() == [GONE]


@pytest.mark.parametrize("usual", [500, 1_000, 3_000])
def test_where_hardly_any_rating_is_liked_the_usual_one_is_a_like(usual):
    rows = with_all(noise(500), values=usual)
    rows = RatingRows.joined([rows[:-1], with_all(rows[-1:], values=LOVE)])
    assert are_liked(rows.values, scale_in_use(Ratings.build(rows), DEFAULT_SCALE)).all()
    assert scale_in_use(Ratings.build(noise(500)), DEFAULT_SCALE) == DEFAULT_SCALE


def test_ratings_with_one_time_share_their_weight_and_a_dislike_has_none():
    values, times = np.int32([LOVE, LOVE, LOVE, LOVE, HATE]), np.array([5, 9, 1, 5, 7])
    profile, fade = Profile.of(np.arange(5, dtype=np.int32), values, times), history.FADES[0]
    weights, shared = History.of(profile, SCALE, timed=True).weights, (fade + fade**2) / 2
    assert weights[history.SESSION] == pytest.approx([shared, 1, fade**3, shared, 0])
    assert not weights[:, -1].any()


def test_low_ratings_that_differ_are_opinions_and_so_is_one_below_the_usual():
    mixed = noise(500)
    assert scale_in_use(Ratings.build(mixed[mixed.values < 4_000]), SCALE) == SCALE
    in_use = scale_in_use(Ratings.build(with_all(mixed, values=3_000)), SCALE)
    assert strengths_of(np.int32([2_000, 3_000]), in_use).tolist() == [-100, 100]
