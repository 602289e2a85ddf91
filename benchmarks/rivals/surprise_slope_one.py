"""Surprise's SlopeOne: `time FILE USERS` times it, and `predict FILE PAIRS_FILE` asks it."""

import heapq
import json
import sys

import numpy as np
import pandas as pd
from surprise import Dataset, Reader, SlopeOne

from benchmarks.speed.report import mean_milliseconds, seconds

task, path, argument = sys.argv[1:]
frame = pd.DataFrame({name: np.load(path)[name] for name in ("users", "items", "ratings")})
training = Dataset.load_from_df(frame, Reader(rating_scale=(1, 5))).build_full_trainset()
model = SlopeOne()
fit_seconds = seconds(model.fit, training)


def top_ten(user):
    inner = training.to_inner_uid(user)
    rated = {item for item, _ in training.ur[inner]}
    return heapq.nlargest(
        10, ((model.estimate(inner, i), i) for i in training.all_items() if i not in rated)
    )


if task == "time":
    print(json.dumps([fit_seconds, mean_milliseconds(top_ten, json.loads(argument))]))
else:
    print(
        json.dumps(
            [model.predict(user, item, clip=False).est for user, item in np.load(argument).tolist()]
        )
    )
