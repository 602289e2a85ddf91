"""Building every source's table, the next-item embeddings and the factors."""

from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.engine.data.interactions import Adjacency, InteractionRows, Interactions
from app.engine.data.sparse_rows import SparseRows
from app.engine.fitted import Fitted
from app.engine.ranking import next_item
from app.engine.rating import factor_fitting
from app.engine.rating.factorisation import ItemMeans
from app.engine.sources import SOURCES
from app.engine.sources.neighbours import NO_NEIGHBOURS


def build_tables(
    by_user: SparseRows,
    by_item: SparseRows,
    newest: RatingRows,
    means: ItemMeans,
    scale_in_use: Scale,
    *,
    timed: bool,
) -> Fitted:
    """With no ranker yet."""
    sides = Adjacency.of(by_user, scale_in_use), Adjacency.of(by_item, scale_in_use)
    interactions = Interactions(*sides, InteractionRows.of(newest, scale_in_use))
    tables = {
        name: source.fit(interactions) if source.signals(timed=timed) else NO_NEIGHBOURS
        for name, source in SOURCES.items()
    }
    sequences = next_item.build(interactions.newest, len(by_item.size))
    del sides, interactions
    factors, scale = factor_fitting.build(by_user, by_item, means), Scale(means.low, means.high)
    return Fitted(tables, factors, sequences, timed=timed, scale=scale, scale_in_use=scale_in_use)
