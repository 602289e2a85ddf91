"""A list's id says where and when it was served, under a signature that any instance can check."""

import hashlib
import hmac
import random
import struct
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple


class Route(IntEnum):
    """What a list with no placement counts under. The numbers are stored."""

    RECOMMENDATIONS = 1
    SIMILAR = 2
    TOGETHER = 3
    POPULAR = 4
    TRENDING = 5
    LATEST = 6


# A surface is a route, or a placement's key counted from here.
FIRST_PLACEMENT = 64
NO_EXPERIMENT = 0


class Arm(NamedTuple):
    """What a list counts under. A placement's experiments are numbered from one."""

    surface: int
    experiment: int = NO_EXPERIMENT
    variant: int = 0


# An arm, a day, and a random number that tells lists apart.
_CONTENT = struct.Struct(">IIBHQ")
_SIGNATURE_BYTES = 8
_LENGTH = 2 * (_CONTENT.size + _SIGNATURE_BYTES)


def issue(key: str, arm: Arm, day: int) -> str:
    content = _CONTENT.pack(*arm, day, random.getrandbits(64))
    return (_signature(key, content) + content).hex()


def read(key: str, list_id: object) -> tuple[Arm, int] | None:
    """Its arm and day, or None for anything that was not issued with this key."""
    if not isinstance(list_id, str) or len(list_id) != _LENGTH:
        return None
    try:
        raw = bytes.fromhex(list_id)
    except ValueError:
        return None
    signature, content = raw[:_SIGNATURE_BYTES], raw[_SIGNATURE_BYTES:]
    if not hmac.compare_digest(signature, _signature(key, content)):
        return None
    surface, experiment, variant, day, _ = _CONTENT.unpack(content)
    return Arm(surface, experiment, variant), day


def _signature(key: str, content: bytes) -> bytes:
    signer = _keyed(key).copy()
    signer.update(content)
    return signer.digest()


@lru_cache(maxsize=4)
def _keyed(key: str) -> hashlib.blake2s:
    return hashlib.blake2s(key=bytes.fromhex(key), digest_size=_SIGNATURE_BYTES)
