"""Import and export. A file is read, checked and staged first; only its merge holds writes up."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, TypeVar

from app import files
from app.domain.errors import Conflict
from app.domain.formats import Form
from app.domain.items import ItemUpdate
from app.domain.progress import Progress, part_of, unwatched
from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.settings import Settings
from app.store.bulk import Merged, merge_ratings
from app.store.database import Database
from app.store.feed import read_feed
from app.store.items import update_items
from app.store.ratings import set_scale
from app.store.transaction import NothingChanged, transaction

T = TypeVar("T")


@dataclass(frozen=True)
class Summary:
    """`read` is the sum of the five counts after it."""

    read: int
    stored: int
    unchanged: int
    repeated: int
    stale: int
    skipped: int
    reading: str
    bad_rows: list[files.BadRow]
    position: int


def import_files(
    database: Database,
    settings: Settings,
    ratings: Path | None,
    items: Path | None,
    scale: Scale | None,
    options: files.ReadOptions,
    progress: Progress,
) -> dict[str, Summary]:
    """Both files or neither. With two, `options.columns` describes the ratings."""
    with read_feed(database) as feed:
        scale = settings.scale(feed.scale, scale)
    reports, outcomes = {}, {}
    with ExitStack() as stack:
        if items:
            own = files.ReadOptions(skip_bad_rows=options.skip_bad_rows) if ratings else options
            catalogue = stack.enter_context(files.read_catalogue(items, own, unwatched))
            reports["items"], updates = catalogue.report, _started(catalogue.chunks())
        if ratings:
            staged = stack.enter_context(
                files.read_ratings(ratings, scale, options, part_of(progress, 0, 0.5))
            )
            reports["ratings"] = staged.report
            chunks = _started(_counted(staged.chunks(), staged.size, progress))
        with transaction(database) as current:
            position = current.previous.position
            if current.changes.scale != feed.scale:
                raise Conflict("the scale was changed while the file was read; import it again")
            rescaled = set_scale(current, scale)
            if items:
                merged = outcomes["items"] = Merged()
                for part in updates:
                    changed = update_items(current, part)
                    merged.stored += changed
                    merged.unchanged += len(part) - changed
            if ratings:
                outcomes["ratings"] = merge_ratings(
                    current, staged.user_ids, staged.item_ids, chunks
                )
            if not rescaled and not any(merged.stored for merged in outcomes.values()):
                raise NothingChanged
            position = current.position
    progress(1)
    note = f" The scale is now {scale} for all ratings; it was {feed.scale}." if rescaled else ""
    return {name: _summary(reports[name], outcomes[name], position, note) for name in reports}


def export(
    database: Database,
    ratings: tuple[BinaryIO, Form] | None,
    items: tuple[BinaryIO, Form] | None,
) -> None:
    """Both from one position."""
    with read_feed(database) as feed:
        names = feed.names()
        records = [names.items[key] for key in range(len(names.items))]
        if ratings:
            user_ids = [names.users[key] for key in range(len(names.users))]
            item_ids = [record.item_id for record in records]
            files.write_ratings(*ratings, user_ids, item_ids, feed.rating_chunks())
        if items:
            listed = (
                ItemUpdate(record.item_id, record.title or "", record.categories, record.hidden)
                for record in records
                if record.listed and record.item_id
            )
            files.write_catalogue(*items, listed)


def _started(chunks: Iterator[T]) -> Iterator[T]:
    """The first chunk can take long to come, and must not do so under the write lock."""
    return chain(list(islice(chunks, 1)), chunks)


def _counted(chunks: Iterable[RatingRows], size: int, progress: Progress) -> Iterator[RatingRows]:
    done = 0
    for chunk in chunks:
        yield chunk
        done += len(chunk)
        progress(0.5 + done / max(size, 1) / 2)


def _summary(report: files.Report, merged: Merged, position: int, note: str) -> Summary:
    return Summary(
        report.read,
        merged.stored,
        merged.unchanged,
        report.repeated,
        merged.stale,
        report.skipped,
        report.reading + note,
        list(report.bad_rows),
        position,
    )
