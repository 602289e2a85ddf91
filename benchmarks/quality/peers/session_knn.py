"""Session kNN, live: what the users who lately had the same items had around them.

A user's history is their session. A shared item counts less the further back it is in the profile,
and a neighbour's item the further it is from the newest one that they share.
"""

from itertools import product

import numpy as np

from benchmarks.quality.peers.stream import Index, Scores, Stream

PROFILE_ITEMS = 20
NEIGHBOURS = 200
AROUND = np.arange(-20, 21)
# How many of each item's newest rows offer a neighbour.
SAMPLES = (50, 500)
# In steps: back through the profile, and away from the shared item.
PROFILE_HALF_LIVES = (1, 5)
NEIGHBOUR_HALF_LIVES = (2, 20)


def scores(stream: Stream) -> Scores:
    users, items, liked, n_items = stream.users, stream.items, stream.liked, stream.shape[1]
    by_user, by_item, everything = Index(users), Index(items), stream.kinds["rated"]
    for case, seen in enumerate(stream.known):
        # The newest likes break ties and fill a short list.
        lately = slice(max(seen - 2_000, 0), seen)
        trend = np.bincount(items[lately], liked[lately], n_items) * 1e-12
        profile = stream.profile(case, everything)[:PROFILE_ITEMS]
        for sample in SAMPLES:
            shared = [by_item.rows(item, seen)[-sample:] for item in profile]
            rows = np.concatenate([np.empty(0, np.int64), *shared])
            steps = np.repeat(np.arange(len(shared)), list(map(len, shared)))
            order = np.argsort(-rows)
            order = order[users[rows[order]] != stream.asking[case]]
            rows, steps = rows[order], steps[order]
            others, newest, which = np.unique(users[rows], return_index=True, return_inverse=True)
            for back, away in product(PROFILE_HALF_LIVES, NEIGHBOUR_HALF_LIVES):
                similarity = np.bincount(which, 0.5 ** (steps / back), len(others))
                nearest = np.lexsort((newest, -similarity))[:NEIGHBOURS]
                near = others[nearest, None]
                places = by_user.place(near, rows[newest[nearest], None]) + AROUND
                real = (places >= by_user.place(near, 0)) & (places < by_user.place(near, seen))
                weights = (similarity[nearest, None] * 0.5 ** (abs(AROUND) / away))[real]
                theirs = by_user.order[places[real]]
                found = trend + np.bincount(items[theirs], weights * liked[theirs], n_items)
                yield f"session kNN, sample {sample}, half-lives {back} and {away}", case, found
