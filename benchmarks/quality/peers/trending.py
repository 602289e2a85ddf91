"""Each item's count, live, fading by half in so many rows."""

import numpy as np

from benchmarks.quality.peers.stream import Scores, Stream

HALF_LIVES = (60, 150, 500, 1_500, 5_000, 15_000, 50_000)


def scores(stream: Stream) -> Scores:
    for kind, counted in stream.kinds.items():
        for half_life in HALF_LIVES:
            trend, fed = np.zeros(stream.shape[1]), 0
            for case, seen in enumerate(stream.known):
                trend *= 0.5 ** ((seen - fed) / half_life)
                weights = counted[fed:seen] * 0.5 ** (np.arange(seen - fed)[::-1] / half_life)
                np.add.at(trend, stream.items[fed:seen], weights)
                fed = seen
                yield f"trending on {kind}, half-life {half_life}", case, trend.copy()
