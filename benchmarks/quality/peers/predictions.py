"""Surprise's rating predictors."""

from collections.abc import Mapping

import numpy as np
import surprise

from benchmarks.quality.peers.stream import Array


def answer(given: Mapping[str, Array]) -> dict[str, Array]:
    users, items, values = (given[name].tolist() for name in ("users", "items", "values"))
    known = int(given["known"])
    reader = surprise.Reader(rating_scale=tuple(given["scale"]))
    rows = zip(users[:known], items[:known], values[:known], [None] * known, strict=True)
    train = surprise.Dataset(reader).construct_trainset(list(rows))
    by_item = {"name": "pearson_baseline", "user_based": False}
    models = {
        "SVD": surprise.SVD(random_state=1),
        "KNNBaseline": surprise.KNNBaseline(verbose=False),
        "KNNBaseline, item Pearson": surprise.KNNBaseline(sim_options=by_item, verbose=False),
    }
    answers = {}
    for name in list(models):
        model = models.pop(name).fit(train)
        pairs = zip(users[known:], items[known:], strict=True)
        answers[name] = np.array([model.predict(*pair).est for pair in pairs])
    return answers
