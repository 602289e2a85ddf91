"""The engine alone on ml-1m, beside Surprise, LensKit and implicit."""

import json
import random

import numpy as np
from threadpoolctl import threadpool_limits

from app.domain.changes import Changes, LogPosition
from app.domain.items import ItemRecord
from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.engine.data.ratings import Ratings
from app.engine.fitting import refresh
from app.engine.model import Model
from app.engine.pipeline import recommend
from app.engine.query import ListQuery
from app.engine.rating import FORMULAS
from app.engine.rating.tables import Tables
from app.service.compiling import compile_everything
from benchmarks.speed import stage
from benchmarks.speed.report import mean_milliseconds, seconds, show
from tests.support.data import ratings_file

BUDGET = 512 * 2**20
USERS = 200


def load(data):
    items = {key: ItemRecord(key, name) for key, name in enumerate(data.item_ids)}
    names = dict(enumerate(data.user_ids))
    everything = Changes(LogPosition(0, 0), Scale.between(*data.scale), names, items, {}, data.rows)
    model = Model.load(everything, Tables(BUDGET))
    model.tables.rebuild(model.ratings)
    return model.refitted(refresh(model))


def speed(folder):
    data = stage.DataSet.named("ml-1m")
    users = random.Random(0).sample(range(len(data.user_ids)), USERS)
    exported, asked = stage.export_for_peers(data.rows, folder), json.dumps(users)
    their_build, theirs = stage.ask_peer("surprise_slope_one", "time", exported, asked)
    ease, als = (stage.ask_peer(name, exported, asked) for name in ("lenskit_ease", "als"))
    model = load(data)

    def top_ten(algorithm):
        queries = [ListQuery(algorithm, data.user_ids[user]) for user in users]
        return show(
            f"top 10, {algorithm}", mean_milliseconds(lambda q: recommend(model, q), queries), "ms"
        )

    show("build, Surprise's SlopeOne", their_build, "s")
    build = show(
        "build, matrix and table",
        seconds(lambda: Tables.built(Ratings.build(data.rows), BUDGET)),
        "s",
    )
    show("  Surprise / ours", their_build / build, "×", at_least=25)
    show("top 10, Surprise's SlopeOne", theirs, "ms")
    for algorithm in FORMULAS:
        ours = top_ten(algorithm)
        if algorithm in ("slope_one", "weighted_slope_one"):
            show("  Surprise / ours", theirs / ours, "×", at_least=750)
    show("top 10, LensKit's EASE", ease, "ms")
    show("top 10, implicit's ALS with a fresh profile", als, "ms")
    ours = top_ten("auto")
    show("  LensKit / ours", ease / ours, "×", at_least=20)
    show("  implicit / ours", als / ours, "×", at_least=1)


def agreement(folder):
    """On the first standard fold of ml-100k."""
    table = np.loadtxt(ratings_file("ml-100k"), np.int64) * [1, 1, 1_000, 1]
    tested, training = table[:20_000, :2], RatingRows.from_table(table[20_000:])
    np.save(folder / "pairs.npy", tested)
    exported = stage.export_for_peers(training, folder)
    theirs = stage.ask_peer("surprise_slope_one", "predict", exported, folder / "pairs.npy")
    ratings = Ratings.build(training, items=int(table[:, 1].max()) + 1)
    tables, gaps = Tables.built(ratings, BUDGET), []
    for (user, item), expected in zip(tested.tolist(), theirs, strict=True):
        profile = ratings.profile(user)
        terms = FORMULAS["slope_one"].terms(ratings, tables, profile, item)
        if terms.support:
            gaps.append(abs(terms.value(profile) - expected))
    show(f"slope_one against Surprise on {len(gaps):,} pairs: largest gap", max(gaps), at_most=1e-6)


if __name__ == "__main__":
    threadpool_limits(1)
    compile_everything()
    with stage.scratch() as scratch:
        speed(scratch)
        agreement(scratch)
