"""A release's published fit: named arrays, cut into parts that are stored under their digests.

Parts go in by short transactions, so writes never wait long, and one that is stored already is not
sent again. The fit counts from the moment that its manifest replaces the last one.
"""

import hashlib
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import bindparam, delete, func, insert, select

from app.domain.changes import LogPosition
from app.store.database import Database
from app.store.feed import Feed
from app.store.journal import trim_journal
from app.store.leases import announce, now, renew
from app.store.packing import as_json, paged
from app.store.schema import FIT_PARTS, FITS
from app.store.session import Session
from app.store.transaction import unannounced

Arrays = Mapping[str, NDArray[Any]]

# One takes a few milliseconds to write.
PART_BYTES = 2**20
# A release whose fitter has been gone for so long has been replaced.
RETIRED_SECONDS = 600

_fits, _parts = FITS.c, FIT_PARTS.c
_DIGESTS = select(_parts.digest).where(_parts.release == bindparam("release"))


class Damaged(Exception):
    pass


class Published(NamedTuple):
    fitted_at: int
    refreshed_at: int
    manifest: str


def published(feed: Feed, release: str) -> Published | None:
    usable = _fits.release == release, _fits.fitted_at >= feed.journal_from
    row = feed.session.run(select(*_fits[Published._fields]).where(*usable)).first()
    return None if row is None else Published(*row)


def only_others_have_one(feed: Feed, release: str) -> bool:
    releases = set(feed.session.run(select(_fits.release).where(_fits.fitted_at >= 0)).scalars())
    return bool(releases) and release not in releases


def read_arrays(feed: Feed, release: str, fit: Published) -> Arrays:
    arrays = {}
    for name, (dtype, shape, digests) in orjson.loads(fit.manifest).items():
        array = arrays[name] = np.empty(shape, dtype)
        for part, digest in zip(_cut(array), digests, strict=True):
            content = _content(feed.session, release, digest)
            if content is None or _digest(content) != digest:
                raise Damaged
            part[:] = content
    return arrays


def publish(
    database: Database, release: str, token: int, arrays: Arrays, mark: LogPosition, moment: int
) -> bool:
    """A fit of the data at `mark`. False if that is not this database's, or a later one stands."""
    manifest, parts = {}, dict[str, memoryview]()
    for name, array in arrays.items():
        own = [(_digest(part), part) for part in _cut(np.ascontiguousarray(array))]
        manifest[name] = array.dtype.str, array.shape, [digest for digest, _ in own]
        parts.update(own)
    stored = _stored_parts(database, release)
    with database.connect() as session:
        sound = {
            one
            for one in stored & parts.keys()
            if _content(session, release, one) == bytes(parts[one])
        }
    _delete_parts(database, token, release, stored & parts.keys() - sound)
    for batch in _batches({digest: parts[digest] for digest in parts.keys() - sound}):
        with _step(database, token) as session:
            # One by one, since SQLite keeps each statement of another length, with its last values.
            for digest, part in batch:
                session.run(insert(FIT_PARTS), release=release, digest=digest, content=bytes(part))
    with unannounced(database) as current:
        feed, session = Feed(current.session), current.session
        standing = session.run(select(_fits.fitted_at).where(_fits.release == release)).scalar()
        if not feed.may_follow(mark) or mark.position < max(feed.journal_from, standing or 0):
            return False
        announce(session)
        values = {"fitted_at": mark.position, "refreshed_at": moment, "manifest": as_json(manifest)}
        renew(database, session, token, **values)
    _delete_parts(database, token, release, stored - parts.keys())
    return True


def tidy(database: Database, token: int, until: int) -> int:
    """Deletes the fits of retired releases, and as much of the journal as no fit needs.

    It goes no further than `until`, and gives how far it could have gone.
    """
    with unannounced(database) as current:
        session = current.session
        session.run(delete(FITS).where(_fits.expires < now(database) - RETIRED_SECONDS))
        orphans = select(_parts.release).where(_parts.release.not_in(select(_fits.release)))
        retired = session.run(orphans.distinct()).scalars().all()
        oldest = session.run(select(func.min(_fits.fitted_at))).scalar() or 0
        until = max(Feed(session).journal_from, min(until, oldest))
        current.set_site(journal_from=until)
        renew(database, session, token)
    for release in retired:
        _delete_parts(database, token, release, _stored_parts(database, release))
    more = True
    while more:
        with _step(database, token) as session:
            more = trim_journal(session, until)
    return int(oldest)


@contextmanager
def _step(database: Database, token: int) -> Iterator[Session]:
    """A transaction of the holder's, and as long a pause for the others' writes."""
    with database.write() as session:
        started = time.monotonic()
        yield session
        renew(database, session, token)
    time.sleep(time.monotonic() - started)


def _stored_parts(database: Database, release: str) -> set[str]:
    with database.connect() as session:
        return {row[0] for row in session.page(_DIGESTS, release=release)}


def _content(session: Session, release: str, digest: str) -> bytes | None:
    wanted = select(_parts.content).filter_by(release=release, digest=digest)
    return session.run(wanted.execution_options(binary=True)).scalar()


def _delete_parts(database: Database, token: int, release: str, digests: set[str]) -> None:
    for some in paged(sorted(digests), 8):
        with _step(database, token) as session:
            session.run(delete(FIT_PARTS).filter_by(release=release).where(_parts.digest.in_(some)))


def _cut(array: NDArray[Any]) -> Iterator[memoryview]:
    whole = array.reshape(-1).view(np.uint8).data
    return (whole[first : first + PART_BYTES] for first in range(0, len(whole), PART_BYTES))


def _batches(parts: dict[str, memoryview]) -> Iterator[list[tuple[str, memoryview]]]:
    batch, size = [], 0
    for digest, part in parts.items():
        batch.append((digest, part))
        if (size := size + len(part)) >= PART_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _digest(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()
