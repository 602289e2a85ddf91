"""The ratings and the events in memory, in a file, for a quick restart. It holds no ids."""

import hashlib
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from app.domain import journal as book
from app.domain.cache import unwritable
from app.domain.changes import Changes, LogPosition
from app.domain.errors import Unavailable
from app.domain.events import NO_EVENTS, EventRows
from app.domain.rows import NO_ROWS, Columnar
from app.domain.scratch import scratch
from app.engine.data.events import UNBOUNDED, Counts, Events
from app.engine.model import Model
from app.engine.rating.tables import Tables
from app.service.logs import event
from app.service.release import release
from app.store.feed import Feed
from app.store.records.events import EVENTS
from app.store.records.ratings import RATINGS

# What the snapshot stands in for. All else is read from the database.
_KINDS = (RATINGS, EVENTS)


class Discarded(Exception):
    pass


def longest_feed(rows: int) -> int:
    """With more changes than this, loading everything is about as quick as applying them."""
    return max(100_000, rows // 10)


class Snapshots:
    def __init__(self, cache_dir: Path, database: str) -> None:
        name = hashlib.sha256(database.encode()).hexdigest()[:16]
        self.path = cache_dir / "snapshots" / f"{name}.zip"

    def save(self, model: Model) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A folder of its own, because instances on one machine share the cache.
            with scratch(self.path.parent, "partial-") as folder:
                _write_model(folder / "snapshot", model)
                (folder / "snapshot").replace(self.path)
        except OSError as error:
            # The old one may hold rows that have since been erased.
            with suppress(OSError):
                self.path.unlink()
            raise Unavailable(unwritable(self.path.parents[1], error)) from None

    def load(self, feed: Feed, tables: Tables, room: int) -> Model | None:
        """At the feed's position, with no fit and no live signals. None if it cannot be trusted."""
        try:
            with ZipFile(self.path) as archive:
                mark, newer = _changes_since(archive, feed, room)
                ratings = _read_rows(archive, "ratings", NO_ROWS)
                counts = Counts._make(_read_all(archive, "counts").values())
                everything = feed.everything(but=_KINDS)
                shape, names = (
                    (len(everything.users), len(everything.items)),
                    everything.event_types,
                )
                events = Events.build(_event_chunks(archive), names, shape, UNBOUNDED, counts)
                if [len(ratings), events.held] != _read(archive, "head")[-2:].tolist():
                    raise Discarded("it is damaged")
        except FileNotFoundError:
            return None
        except Unavailable:
            raise
        except Exception as error:  # Damage can surface as almost anything.
            reason = str(error) if isinstance(error, Discarded) else "it is damaged"
            event(logging.WARNING, "snapshot discarded", reason=reason)
            return None
        everything.mark, everything.ratings = mark, ratings
        del ratings
        if feed.erased_at > mark.position:
            _drop_erased(everything)
        if (journal := newer.journal) is not None:
            # The other entries are for live signals, which the caller makes afresh.
            newer.journal = journal[journal[:, book.ACTION] == book.REMOVED]
        model = Model.without_signals(everything, tables, replace(events, room=room))
        return model.after(newer).within_room()


def _changes_since(archive: ZipFile, feed: Feed, room: int) -> tuple[LogPosition, Changes]:
    if archive.comment != release().encode():
        raise Discarded("it is from another release")
    position, token, old_room, stored, ratings, held = _read(archive, "head").tolist()
    # Only the journal tells which events are gone.
    has_gap = position < min(feed.journal_from, feed.removed_at)
    if has_gap or not feed.has_passed(LogPosition(position, token)):
        raise Discarded("it is from another database, or too old")
    if room > old_room and held < stored:
        raise Discarded("there is now room for more events")
    newer = feed.after(position, longest_feed(ratings + stored), _KINDS)
    if newer is None:
        raise Discarded("too much has changed since")
    return LogPosition(position, token), newer


def _drop_erased(names: Changes) -> None:
    users = np.fromiter((name is not None for name in names.users.values()), np.bool_)
    items = np.zeros(len(names.items), np.bool_)
    items[[key for key, record in names.items.items() if record.item_id is not None]] = True
    names.ratings = names.ratings[users[names.ratings.users] & items[names.ratings.items]]


def _write_model(path: Path, model: Model) -> None:
    with ZipFile(path, "w") as archive:
        archive.comment, events = release().encode(), model.events
        head = [*model.mark, events.room, events.count, model.ratings.count, events.held]
        _write(archive, "head", np.array(head, np.int64))
        for name, counts in events.counts._asdict().items():
            _write(archive, f"counts/{name}", counts)
        _write_rows(archive, "ratings", model.ratings.chunks())
        _write_rows(archive, "events", events.chunks())


def _event_chunks(archive: ZipFile) -> Iterator[EventRows]:
    places = range(len(NO_EVENTS.columns))
    for number in range(sum(name.startswith("events.0/") for name in archive.namelist())):
        yield EventRows(*(_read(archive, f"events.{place}/{number}") for place in places))


def _write_rows(archive: ZipFile, kind: str, chunks: Iterable[Columnar]) -> None:
    for number, rows in enumerate(chunks):
        for place, column in enumerate(rows.columns):
            _write(archive, f"{kind}.{place}/{number}", column)


def _read_rows[Rows: Columnar](archive: ZipFile, kind: str, empty: Rows) -> Rows:
    columns = (
        np.concatenate([none, *_read_all(archive, f"{kind}.{place}").values()])
        for place, none in enumerate(empty.columns)
    )
    return empty.of(*columns)


def _write(archive: ZipFile, name: str, array: NDArray[Any]) -> None:
    with archive.open(name, "w", force_zip64=True) as member:
        np.lib.format.write_array(member, array, allow_pickle=False)


def _read(archive: ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        array: NDArray[Any] = np.lib.format.read_array(member, allow_pickle=False)
        # The checksum is compared at the member's end, so that must be reached.
        if member.read(1):
            raise Discarded("it is damaged")
    return array


def _read_all(archive: ZipFile, folder: str) -> dict[str, NDArray[Any]]:
    names = [name for name in archive.namelist() if name.startswith(f"{folder}/")]
    return {name.partition("/")[2]: _read(archive, name) for name in names}
