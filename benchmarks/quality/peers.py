"""The peers. This runs in their own environment, and imports nothing of the service.

    python peers.py lists|predictions QUESTIONS.npz ANSWERS.npz

Each peer runs at several settings, and the benchmark takes the best on the test ratings.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import surprise
from implicit.als import AlternatingLeastSquares
from numpy.typing import NDArray
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

Array = NDArray[Any]
# From the items that a user has rated, and those that they liked, to a score for every item.
Scorer = Callable[[Array, Array], Array]

TOP = 10
EASE_ITEMS = 6_000
# On rated items, and on liked ones.
EASE_PENALTIES = (100, 300, 1_000), (70, 200, 600)
# Rarer items would not reach a top ten, and scoring them takes many minutes.
MOST_ITEMS = 20_000
# Factors, regularisation and confidence.
ALS_SETTINGS = ((32, 10, 1), (64, 30, 3), (64, 100, 10))
HALF_LIVES = (50, 150, 500, 1_500, 5_000)


def ease(matrix: sparse.csr_matrix, liked_only: bool) -> Iterator[tuple[str, Scorer]]:
    counts = np.asarray(matrix.sum(axis=0)).ravel()
    core = np.argsort(-counts, kind="stable")[: min(EASE_ITEMS, np.count_nonzero(counts))]
    slots = np.full(len(counts), -1)
    slots[core] = np.arange(len(core))
    gram = (matrix[:, core].T @ matrix[:, core]).toarray()
    for penalty in EASE_PENALTIES[liked_only]:
        shifted = gram + penalty * np.eye(len(core), dtype=np.float32)
        inverse = linalg.inv(shifted, overwrite_a=True, check_finite=False, assume_a="pos")
        weights = np.ascontiguousarray(inverse / -inverse.diagonal())

        def score(rated: Array, liked: Array, weights: Array = weights) -> Array:
            own = slots[liked if liked_only else rated]
            # Popularity breaks ties, so a profile outside the model still gets a fair list.
            scores: Array = counts * 1e-12
            scores[core] += weights[own[own >= 0]].sum(axis=0)
            return scores

        yield f"EASE on {'liked' if liked_only else 'rated'}, λ {penalty}", score


def als(matrix: sparse.csr_matrix, liked_only: bool) -> Iterator[tuple[str, Scorer]]:
    for factors, regularisation, alpha in ALS_SETTINGS:
        model = AlternatingLeastSquares(
            factors, regularisation, alpha, random_state=1, num_threads=1, use_gpu=False
        )
        model.fit(matrix, show_progress=False)

        def score(rated: Array, liked: Array, model: Any = model) -> Array:
            own = liked if liked_only else rated
            row = sparse.csr_matrix(
                (np.ones(len(own), np.float32), own, [0, len(own)]), (1, matrix.shape[1])
            )
            return np.asarray(model.item_factors @ model.recalculate_user(0, row).ravel())

        kind = "liked" if liked_only else "rated"
        yield f"ALS on {kind}, {factors} factors, λ {regularisation}, α {alpha}", score


def top(scores: Array, rated: Array) -> Array:
    scores[rated] = -np.inf
    chosen = np.flatnonzero(scores >= np.partition(scores, -TOP)[-TOP])
    return chosen[np.argsort(-scores[chosen], kind="stable")[:TOP]]


def lists(given: Mapping[str, Array]) -> dict[str, Array]:
    """The rows are in the order fed. A request sees the first `known` of them."""
    items = given["items"]
    counts = np.bincount(items[: given["refreshes"][0]], minlength=items.max() + 1)
    common = np.sort(np.argsort(-counts, kind="stable")[:MOST_ITEMS])
    kept = np.isin(items, common)
    before = np.append(0, np.cumsum(kept))
    narrowed = {
        "users": given["users"][kept],
        "items": np.searchsorted(common, items[kept]),
        "liked": given["liked"][kept],
        "asking": given["asking"],
        "known": before[given["known"]],
        "refreshes": before[given["refreshes"]],
    }
    return {name: common[listed] for name, listed in answer(narrowed).items()}


def answer(given: Mapping[str, Array]) -> dict[str, Array]:
    users, items, liked, known = given["users"], given["items"], given["liked"], given["known"]
    shape = max(users.max(), given["asking"].max()) + 1, items.max() + 1
    order = np.argsort(users, kind="stable")
    starts = np.searchsorted(users[order], np.arange(shape[0] + 1))
    profiles = []
    for user, seen in zip(given["asking"], known, strict=True):
        own = order[starts[user] : starts[user + 1]]
        own = own[own < seen]
        profiles.append((items[own], items[own[liked[own]]]))

    answers: dict[str, Array] = {}
    refreshes = given["refreshes"]
    for start, end in zip(refreshes, [*refreshes[1:], np.inf], strict=True):
        cases = np.flatnonzero((known >= start) & (known < end))
        for liked_only in (False, True):
            rows = np.flatnonzero(liked[:start]) if liked_only else np.arange(start)
            ones = np.ones(len(rows), np.float32)
            matrix = sparse.csr_matrix((ones, (users[rows], items[rows])), shape)
            for family in (ease, als):
                for name, score in family(matrix, liked_only):
                    listed = answers.setdefault(name, np.zeros((len(known), TOP), np.int32))
                    for case in cases:
                        listed[case] = top(score(*profiles[case]), profiles[case][0])

    for half_life in HALF_LIVES if len(refreshes) > 1 else ():
        trend, fed, listed = np.zeros(shape[1]), 0, np.zeros((len(known), TOP), np.int32)
        for case, seen in enumerate(known):
            trend *= 0.5 ** ((seen - fed) / half_life)
            ages = np.arange(seen - fed)[::-1]
            np.add.at(trend, items[fed:seen], liked[fed:seen] * 0.5 ** (ages / half_life))
            fed, listed[case] = seen, top(trend.copy(), profiles[case][0])
        answers[f"trending, half-life {half_life}"] = listed
    return answers


def predictions(given: Mapping[str, Array]) -> dict[str, Array]:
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


if __name__ == "__main__":
    task, source, target = sys.argv[1:]
    with threadpool_limits(1):
        np.savez(
            target, **{"lists": lists, "predictions": predictions}[task](dict(np.load(source)))
        )
