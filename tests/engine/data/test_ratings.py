import random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.domain.rows import ABSENT, RatingRows
from app.engine.data.ratings import Ratings
from app.engine.selection import best


def content(ratings):
    rows = ratings.rows()
    by_user = {
        (u, i): (v, t) for u, i, v, t in zip(*(c.tolist() for c in rows.columns), strict=True)
    }
    lists = ratings.by_item
    by_item = sorted(
        (user, item, value)
        for item in range(ratings.n_items)
        for user, value in zip(
            lists.keys[lists.span(item)], lists.values[lists.span(item)], strict=True
        )
    )
    assert by_item == sorted((*pair, value) for pair, (value, _) in by_user.items())
    assert ratings.count == len(by_item) == len(rows)
    for sums, keys, terms in (
        (ratings.user_sums, rows.users, rows.values),
        (ratings.item_sums, rows.items, rows.values),
        (ratings.item_squares, rows.items, rows.values**2),
    ):
        assert np.array_equal(sums, np.bincount(keys, terms, len(sums)))
    assert ratings.rated.tolist() == sorted(set(rows.items.tolist()))
    assert (ratings.active_users, ratings.rated_items) == (len({*rows.users}), len({*rows.items}))
    assert ratings.most_raters >= lists.size.max(initial=0)
    return by_user


def test_every_version_keeps_its_content_whatever_is_made_from_it():
    rng = random.Random(0)
    versions = [(Ratings.build(), {})]
    for step in range(600):
        ratings, plain = versions[-1] if step % 150 else rng.choice(versions)
        changes = {
            (rng.randrange(30), rng.randrange(40)): (
                rng.choice([ABSENT, -5, 0, 7]),
                rng.randrange(3),
            )
            for _ in range(rng.choice([0, 1, 1, 5, 200]))
        }
        edit = ratings.apply(RatingRows.from_table([(*p, *timed) for p, timed in changes.items()]))
        after = {pair: timed for pair, timed in (plain | changes).items() if timed[0] != ABSENT}
        assert len(edit.rows) == sum(plain.get(pair) != after.get(pair) for pair in changes)
        versions.append((edit.after, after))
    for ratings, plain in versions[::7]:
        assert content(ratings) == plain


def test_held_versions_keep_their_content_while_the_memory_of_others_is_reused(monkeypatch):
    monkeypatch.setattr("app.engine.data.columns.SMALL_BYTES", 0)
    rng, plain, held = random.Random(0), {}, []
    ratings = Ratings.build(users=5_000, items=5_000)
    for step in range(400):
        pair, value = (rng.randrange(8), rng.randrange(8)), rng.choice([ABSENT, 1, 2])
        row = RatingRows.from_table([(*pair, value, 0)])
        ratings = ratings.apply(row, 5_000 + step, 5_000 + step).after
        for least in (1, 4):
            assert ratings.rated_by(least).tolist() == [
                *np.flatnonzero(ratings.by_item.size >= least)
            ]
        plain = {p: timed for p, timed in (plain | {pair: (value, 0)}).items() if timed[0] > 0}
        if step % 37 == 0:
            held.append((ratings, plain))
    for version, expected in held:
        assert content(version) == expected


def test_chunks_hold_every_rating_once(monkeypatch):
    monkeypatch.setattr("app.engine.data.ratings.CHUNK_ROWS", 7)
    users = np.repeat([0, 2, 3, 9], [3, 30, 1, 8])
    ratings = Ratings.build(RatingRows.of(users, range(42), range(42), range(42)))
    chunks = list(ratings.chunks())
    assert len(chunks) > 2
    assert np.array_equal(RatingRows.joined(chunks).pairs(), ratings.rows().pairs())


@given(
    st.lists(
        st.tuples(st.sampled_from([np.nan, -3.0, 0.0, 1.0, 1 + 1e-12, 1 + 2e-9]), st.booleans())
    ),
    st.integers(0, 12),
    st.randoms(use_true_random=False),
)
def test_best_is_a_plain_sort_with_ties_going_by_id(entries, count, rng):
    scores = np.array([score for score, _ in entries], np.float64)
    allowed = np.array([flag for _, flag in entries], np.bool_)
    id_rank = np.array(rng.sample(range(len(entries)), len(entries)), np.int32)
    eligible = [at for at in range(len(entries)) if allowed[at] and not np.isnan(scores[at])]
    expected = sorted(eligible, key=lambda at: (-round(scores[at], 9), id_rank[at]))
    assert best(scores, allowed, id_rank, count).tolist() == expected[:count]
