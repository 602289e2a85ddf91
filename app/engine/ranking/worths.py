"""What each type of event is worth: how much its items are like those that the user meets next."""

import numpy as np

from app.domain.arrays import Int32s, Singles
from app.engine.data.timeline import Timeline
from app.engine.rating.embeddings import unit_rows

# How far a type's worth may be from what its name suggests, as a standard deviation.
PRIOR_SPREAD = 0.25
LEAST_WORTH = 0.02
MOST_EVENTS = 200_000
# With fewer, the standard error of a type's mean is itself a guess.
FEWEST_USERS = 20


def learn_worths(
    past: Timeline, later: Timeline, embeddings: tuple[Int32s, Singles], priors: Singles
) -> tuple[float, ...]:
    """By key, with the best type at about 1, and zero for one that nothing is known of."""
    slots, vectors = embeddings[0], unit_rows(embeddings[1])
    users, places = np.unique(later.users, return_inverse=True)
    profiles = np.zeros((len(users), vectors.shape[1]), np.float32)
    np.add.at(profiles, places, vectors[slots[later.items]])
    # What everyone wants says nothing about a type.
    profiles = unit_rows(profiles)
    profiles -= profiles.sum(axis=0) / max(len(users), 1)
    past = past.take(np.isin(past.users, users)).take(slice(-MOST_EVENTS, None))
    owners = np.searchsorted(users, past.users)
    likeness = np.einsum("ij,ij->i", profiles[owners], vectors[slots[past.items]])
    means, errors = np.zeros(len(priors)), np.full(len(priors), np.inf)
    for kind in np.flatnonzero(np.bincount(past.types, minlength=len(priors)) * priors):
        # Each user is one draw.
        own = past.types == kind
        counts = np.bincount(owners[own])
        draws = np.bincount(owners[own], likeness[own])[counts > 0] / counts[counts > 0]
        if len(draws) >= FEWEST_USERS:
            means[kind], errors[kind] = draws.mean(), draws.std() / np.sqrt(len(draws)) + 1e-9
    known, best = np.isfinite(errors), np.argmax(means - 2 * errors)
    if known.sum() < 2 or means[best] < 2 * errors[best]:
        return ()
    variances = (errors**2 + errors[best] ** 2) / means[best] ** 2
    trust = PRIOR_SPREAD**2 / (PRIOR_SPREAD**2 + variances)
    worths = priors + trust * (means / means[best] - priors)
    return tuple(np.where(known, worths.clip(LEAST_WORTH, 1).round(2), 0).tolist())
