"""LensKit's EASE in its standard top-N pipeline."""

import json
import sys

import numpy as np
import pandas as pd
from lenskit import recommend, topn_pipeline
from lenskit.data import from_interactions_df
from lenskit.knn import EASEScorer

from benchmarks.speed.report import mean_milliseconds

data = np.load(sys.argv[1])
frame = pd.DataFrame(
    {"user_id": data["users"], "item_id": data["items"], "rating": data["ratings"]}
)
pipeline = topn_pipeline(EASEScorer(regularization=300), n=10)
pipeline.train(from_interactions_df(frame))
print(mean_milliseconds(lambda user: recommend(pipeline, user, n=10), json.loads(sys.argv[2])))
