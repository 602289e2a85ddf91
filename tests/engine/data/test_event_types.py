"""What a type is taken to be worth, by its name."""

import pytest

from app.engine.data.event_types import INTENT, LOOK, PURCHASE, priors


@pytest.mark.parametrize(
    ("worth", "names"),
    [
        (LOOK, ("view", "pageview", "preview", "view_order")),
        (PURCHASE, ("purchase", "subscribe", "paid", "rent", "movie_rental")),
        (INTENT, ("cart", "review", "unsubscribe", "unpaid", "set_current")),
        (0, ("return", "dislike")),
    ],
)
def test_a_name_gives_a_worth_and_a_word_inside_another_does_not_mislead(worth, names):
    assert priors(names).worths.tolist() == [worth] * len(names)
