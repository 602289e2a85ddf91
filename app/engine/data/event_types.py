"""What an event's type says before anything is learned: its name is all there is to go by."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from app.domain.arrays import Singles
from app.domain.events import AGAINST
from app.engine.data.interactions import LIKED, STRONGEST, Strengths

# Round values, which a refresh corrects. A name with none of these words is intent, as `cart` is.
LOOK, INTENT, PURCHASE = 0.25, 0.5, 1.0
_LOOKS = re.compile("(?<!re)view|preview|click|impression|visit|seen|open|select|hover|scroll")
_PURCHASES = re.compile(
    "purchase|buy|bought|order|sale|transaction|booking|(?<!un)(paid|subscribe)|(?<![a-z])rent"
)


def _strength(worth: float) -> int:
    return LIKED + int(worth * (STRONGEST - LIKED))


# After an event against an item, it takes more than this to count for it again.
LOOK_STRENGTH = _strength(LOOK)


class TypePriors(NamedTuple):
    """By the type's key. One that counts against an item has no worth."""

    worths: Singles
    strengths: Strengths


@lru_cache(16)
def priors(type_names: tuple[str, ...]) -> TypePriors:
    worths = list(map(_worth, type_names))
    strengths = [_strength(worth) if worth else -STRONGEST for worth in worths]
    return TypePriors(np.array(worths, np.float32), np.array(strengths, np.int8))


def _worth(name: str) -> float:
    if name in AGAINST:
        return 0.0
    return LOOK if _LOOKS.search(name) else PURCHASE if _PURCHASES.search(name) else INTENT
