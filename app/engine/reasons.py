"""Reasons: what each of the user's ratings adds to an item's score."""

import numpy as np

from app.domain.arrays import Floats, Int32s, Int64s
from app.engine.compiled import kernel
from app.engine.data.interactions import Singles
from app.engine.data.profile import Profile
from app.engine.ranking import candidates as signals
from app.engine.ranking.ranker import logits
from app.engine.ranking.scoring import Scoring
from app.engine.sources import transitions as sequels
from app.engine.sources.neighbours import Table


def contributions(scoring: Scoring, profile: Profile, item: int) -> Floats:
    """The blend scores the item again without each rating's part of the signals."""
    fitted, live = scoring.fitted, scoring.live
    values, units, order, weights = scoring.reading
    parts = np.zeros((len(signals.SIGNALS), len(profile.items)), np.float32)
    _linked_parts(fitted.table, signals.SOURCES, profile.items, weights, item, parts[: len(values)])
    for entry in order[-sequels.ECHO_ITEMS :]:
        heard = np.zeros((2, values.shape[1]), np.float32)
        signals.listen(live, profile, weights, np.array([entry]), heard)
        parts[signals.ECHOES : signals.TRENDS, entry] = heard[:, item]
    parts[: len(units)] *= units[:, None]

    linked = np.flatnonzero(parts.any(axis=0))
    copies = np.full(len(linked) + 1, item, np.int32)
    scaled = scoring.signals(copies)
    scaled[:, 1:] -= parts[:, linked]
    scores = logits(fitted.blend, scoring.features(copies, scaled), scoring.context)
    shares = np.zeros(len(profile.items))
    shares[linked] = scores[0] - scores[1:]
    return shares


@kernel
def _linked_parts(
    table: Table, sources: Int64s, items: Int32s, weights: Singles, target: int, parts: Singles
) -> None:
    for signal in range(len(parts)):
        source, weighing = sources[signal, 0], sources[signal, 1]
        if source == signals.NOT_A_TABLE:
            continue
        most = signals.links_to_follow(weights[weighing])
        for entry in range(len(items)):
            item, weight = items[entry], weights[weighing, entry]
            if weight != 0 and item + 1 < table.starts.shape[1]:
                first = table.starts[source, item]
                for link in range(first, min(table.starts[source, item + 1], first + most)):
                    if table.items[link] == target:
                        parts[signal, entry] = weight * table.weights[link]
