import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.domain.precedence import contest
from app.domain.rows import RatingRows

pairs, moments = st.tuples(st.integers(0, 2), st.integers(0, 2)), st.integers(-1, 4)


@given(st.dictionaries(pairs, moments), st.lists(st.tuples(pairs, moments, st.booleans())))
def test_a_contest_ends_as_if_the_rows_had_come_one_by_one(stored, arriving):
    latest, standing, stale = dict(stored), {}, []
    for value, (pair, time, on_arrival) in enumerate(arriving):
        stale.append(not on_arrival and time < latest.get(pair, time))
        if not stale[-1]:
            latest[pair] = max(time, latest.get(pair, time))
            standing[pair] = [*pair, value, latest[pair]]
    outcome = contest(
        RatingRows.from_table([(*pair, n, time) for n, (pair, time, _) in enumerate(arriving)]),
        RatingRows.from_table([(*pair, -1, time) for pair, time in stored.items()]),
        np.array([on_arrival for *_, on_arrival in arriving], np.bool_),
    )
    assert outcome.standing.table().tolist() == sorted(standing.values())
    assert outcome.stale.tolist() == stale
