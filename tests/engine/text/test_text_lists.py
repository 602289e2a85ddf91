"""What text does to lists, on sites with a planted answer."""

from dataclasses import replace

import numpy as np
import pytest

from app.domain.rows import NO_ROWS
from app.engine.fitted import Fitted
from app.engine.sources import rp3beta, similar, text
from app.engine.text.search import TAG_SHARE, likeness
from app.engine.text.terms import TAG, WORD
from tests.engine.sites import KIND, LOVE, Site, guest, id_of, log, random_titles, tastes

ROWS, ITEMS = tastes(), 5 * KIND
TELLING = {key: f"kind{key // KIND} w{key % 7} x{key}" for key in range(ITEMS)}


@pytest.fixture(scope="module")
def site():
    return Site.loaded(ROWS).with_items(TELLING).refreshed()


@pytest.fixture(scope="module")
def gibberish():
    return Site.loaded(ROWS).with_items(random_titles(ITEMS + 100)).refreshed()


@pytest.fixture(scope="module")
def long_tail():
    """Among many items with no history, each has a small chance."""
    unsold = {key: f"other{key}" for key in range(ITEMS + 2, ITEMS + 1_000)}
    titles = TELLING | {ITEMS: "kind2 w1", ITEMS + 1: "kind3 w1"} | unsold
    return Site.loaded(ROWS).with_items(titles).refreshed()


def test_a_new_item_reaches_those_who_like_its_kind_and_nobody_else(site):
    later = site.with_items({ITEMS: "kind2 w1", ITEMS + 1: "kind3 w1"})
    listed = later.top(later.ratings.profile(2), 30)
    assert ITEMS in listed
    assert ITEMS + 1 not in listed


def test_a_new_item_keeps_its_place_under_a_narrow_filter(long_tail):
    profile = long_tail.ratings.profile(2)
    others = np.setdiff1d(np.arange(4 * KIND, 5 * KIND), profile.items).tolist()
    favourite = long_tail.top(profile)[0]
    page = long_tail.page(profile, 100, candidates=list(map(id_of, [*others, ITEMS, favourite])))
    assert page.items[:2] == [favourite, ITEMS]
    assert sorted(page.items[2:]) == others
    assert sum(page.scores) == pytest.approx(1)


def test_a_new_place_goes_to_the_new_item_that_the_list_ranks_best(long_tail):
    later = long_tail.after((3, ITEMS + 1, LOVE, 1))
    profile = later.ratings.profile(2)
    assert next(key for key in later.top(profile, 100) if key >= ITEMS) == ITEMS
    assert later.top(profile, 1, new=1) == [ITEMS]


def test_an_edit_moves_an_item_on_the_next_read(site):
    for kind in (1, 4):
        site = site.with_items({ITEMS: f"kind{kind}"})
        assert {key // KIND for key in site.top(similar_to=id_of(ITEMS))} == {kind}


def test_an_edit_shows_on_a_page_that_was_read_before(site):
    assert ITEMS not in site.top(similar_to=id_of(3))
    assert ITEMS in site.with_items({ITEMS: TELLING[3]}).top(similar_to=id_of(3))


def test_meaningless_text_does_no_harm(gibberish, taste_site):
    assert max(gibberish.fitted.text_trust) < 0.5
    # Under a hundred cases judge here, so two fits differ by several percent by chance.
    assert gibberish.fitted.quality.auto > 0.9 * taste_site.fitted.quality.auto
    for user in range(20):
        assert {key // KIND for key in gibberish.top(gibberish.ratings.profile(user))} == {user % 5}
    kinds = [
        key // KIND == n % 5
        for n in range(20)
        for key in gibberish.top(similar_to=id_of(n % 5 * KIND + n))
    ]
    assert np.mean(kinds) > 0.95


def test_a_snapshot_keeps_all_that_was_learned_from_text(site):
    restored = Fitted.from_arrays(site.fitted.arrays())
    assert restored.text_trust == site.fitted.text_trust
    np.testing.assert_equal(restored.text, site.fitted.text)
    np.testing.assert_equal(restored.new_item_ranker, site.fitted.new_item_ranker)
    assert restored.new_item_ranker.trained


def test_a_ranker_is_dropped_when_the_site_gains_text(taste_site):
    later = taste_site.with_items(TELLING).refreshed(tune=False)
    assert later.fitted.ranker is None
    assert {key // KIND for key in later.top(later.ratings.profile(1))} == {1}


def test_the_signals_are_weighted_squares_of_cosines(gibberish):
    own, keys = np.array([3, 50, 90], np.int32), gibberish.keys
    request, table = gibberish.request(guest(dict.fromkeys(own, LOVE))), gibberish.fitted.tables
    votes = np.zeros(len(keys))
    for others, weights in map(table["rp3beta"].of_item, own):
        votes[others[: text.LINKS]] += weights[: text.LINKS] / weights[0]
    followers = np.argsort(-votes)[: min(text.FOLLOWERS, np.count_nonzero(votes))].astype(np.int32)

    def squares(subjects, tag_share=TAG_SHARE):
        found = likeness(request.texts, subjects, keys)
        both = (1 - tag_share) * found[:, WORD] + tag_share * found[:, TAG]
        return both**2 * (keys[:, None] != subjects)

    expected = [
        squares(own).mean(axis=1),
        squares(own).max(axis=1),
        squares(followers) @ votes[followers] / votes[followers].sum(),
        squares(own, 1).mean(axis=1),
    ]
    found = np.empty((len(expected), len(keys)), np.float32)
    request.read_text().score(keys, found)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_similarity_follows_its_formula(gibberish):
    model, item, links = gibberish.model, 7, np.zeros(len(gibberish.keys))
    fitted = replace(model.fitted, text_trust=(0.5, 0.8))
    for name, share in similar.SHARES.items():
        others, weights = fitted.tables[name].of_item(item)
        links[others] += share * weights / np.abs(weights).max(initial=1e-12)
    slots, embeddings = fitted.embeddings
    units = embeddings / np.maximum(np.linalg.norm(embeddings, axis=1, keepdims=True), 1e-12)
    agreement = (units[slots] @ units[slots[item]]).clip(0, 1)
    links = links.clip(0) * (similar.UNRELATED + (1 - similar.UNRELATED) * agreement)
    items, scores, _ = similar.similarities(fitted, model.live, model.texts, item)
    words, tags = likeness(model.texts.index, np.array([item], np.int32), items)[:, :, 0].T
    known = 1 - similar.OBSCURITY * (
        1 - np.diff(fitted.tables["rp3beta"].starts)[items] / rp3beta.LINKS
    )
    unlike = (1 - known * 0.5 * similar.WORDS * words**2) * (
        1 - known * 0.8 * similar.TAGS * tags**2
    )
    expected = (1 - (1 - links[items]) * unlike) * (1 - 0.8 * similar.OTHER_KIND * (1 - tags**2))
    assert set(np.flatnonzero(links)) - {item} <= set(items)
    np.testing.assert_allclose(scores, expected, atol=1e-5)


def test_variants_of_a_carts_item_lead_its_list_but_do_not_fill_it():
    titles = {key: f"lunch bag x{key}" for key in range(11)}
    titles |= {key: f"y{key} z{key}" for key in range(11, 300)}
    # Every order has all the bags, and most have the ten other things.
    lines = [
        (user, item, "purchase", user, user + 1)
        for user in range(20)
        for item in range(21 if user % 4 else 11)
    ]
    plain = Site.loaded(NO_ROWS, events=log(*lines))
    assert max(plain.refreshed().listed(cart=[id_of(0)])) < 11
    listed = plain.with_items(titles).refreshed().listed(cart=[id_of(0)])
    assert max(listed[:3]) < 11
    assert sum(key < 11 for key in listed) <= 4
