"""Entity tags, by which a write can ask that nobody has changed a record since it was read."""

import hashlib
from collections.abc import Collection

import orjson

from app.domain.errors import Changed
from app.domain.items import ItemRecord

ANY = "*"


def item_tag(item: ItemRecord) -> str:
    """Of its entry alone: were its counts a part, a busy item could never be edited."""
    return _tag_of(item.as_update())


def placement_tag(document: str) -> str:
    return _tag_of(document)


def _tag_of(content: object) -> str:
    return f'"{hashlib.blake2s(orjson.dumps(content), digest_size=12).hexdigest()}"'


def check_match(expected: Collection[str], stored: str | None, noun: str) -> None:
    """`stored` is the record's tag, or None if there is no such record."""
    if stored is None:
        raise Changed(f"there is no such {noun} any more; leave If-Match out to create it")
    if stored not in expected and ANY not in expected:
        raise Changed(f"the {noun} has changed since it was read; read it again for its new ETag")
