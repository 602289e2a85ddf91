"""Adding to scattered places, which is the inner loop of most sparse work."""

from typing import Any

from numpy.typing import NDArray

from app.engine.compiled import kernel, key_index, unsigned
from app.engine.inner_loops import borrowing


@borrowing
@kernel
def add_at(
    totals: NDArray[Any],
    places: NDArray[Any],
    values: NDArray[Any],
    first: int,
    end: int,
    factor: Any,
    offset: Any,
) -> None:
    """totals[places[e]] += factor values[e] + offset, from first to end. No place comes twice.

    Four are read before any is written. Where a processor may not guess that a load is clear of
    the stores before it, as on many cloud machines, that is more than twice as fast.
    """
    fours = (end - first) // 4
    for four in range(fours):
        e = unsigned(first + 4 * four)
        f, g, h = e + unsigned(1), e + unsigned(2), e + unsigned(3)
        a, b = key_index(places[e]), key_index(places[f])
        c, d = key_index(places[g]), key_index(places[h])
        totals[a], totals[b], totals[c], totals[d] = (
            totals[a] + (factor * values[e] + offset),
            totals[b] + (factor * values[f] + offset),
            totals[c] + (factor * values[g] + offset),
            totals[d] + (factor * values[h] + offset),
        )
    for e in range(unsigned(first + 4 * fours), unsigned(end)):
        totals[key_index(places[e])] += factor * values[e] + offset
