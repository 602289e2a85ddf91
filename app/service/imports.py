"""Importing. A file is read, checked and staged first; only its merge holds writes up."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from app import files
from app.domain.errors import BadFile, Conflict
from app.domain.items import ItemUpdate
from app.domain.progress import Progress, part_of, unwatched
from app.domain.scale import Scale
from app.settings import Settings
from app.store.bulk import Merged, merge_ratings
from app.store.bulk_events import merge_events
from app.store.database import Database
from app.store.feed import read_feed
from app.store.packing import paged
from app.store.records.items import ITEMS, hidden_by_sync, shown_items, update_items
from app.store.scale import set_scale
from app.store.transaction import NothingChanged, Transaction, transaction


@dataclass(frozen=True)
class Preview:
    """How a dry run read the file: as which `kind`, and which it `seems` to be, if that shows."""

    kind: str
    seems: str | None
    header: list[str]
    # Each role's column.
    columns: dict[str, str]
    rows: list[dict[str, Any]]


@dataclass(frozen=True)
class Synced:
    """How many items were hidden, and how many of those hidden earlier are shown again."""

    hidden: int
    shown: int


@dataclass(frozen=True)
class Summary:
    """`read` is the sum of the five counts after it. `erased` is a part of `stale`."""

    read: int
    stored: int
    unchanged: int
    repeated: int
    stale: int
    skipped: int
    erased: int
    reading: str
    bad_rows: list[files.BadRow]
    position: int
    preview: Preview | None = None
    sync: Synced | None = None


@dataclass(frozen=True)
class ScaleRequest:
    """What an import is asked to do about the scale. By default it leaves it alone."""

    scale: Scale | None = None
    # Even if that alters which stored ratings are liked.
    force: bool = False
    # A command's settings ask too. A service's had their say at its start, and may be out of date.
    by_settings: bool = False

    def outcome(self, settings: Settings, stored: Scale) -> tuple[Scale, bool]:
        """The scale, and whether to force it. An end that the settings give needs no flag."""
        scale = settings.scale(stored, self.scale) if self.scale or self.by_settings else stored
        low_is_settled = scale.low == stored.low or settings.rating_min is not None
        high_is_settled = scale.high == stored.high or settings.rating_max is not None
        return scale, self.force or (low_is_settled and high_is_settled)


def import_files(
    database: Database,
    settings: Settings,
    ratings: Path | None,
    items: Path | None,
    asked: ScaleRequest,
    options: files.ReadOptions,
    progress: Progress,
    *,
    events: Path | None = None,
    sync: bool = False,
    dry_run: bool = False,
) -> dict[str, Summary]:
    """All files or none. `options.columns` describes the ratings, else events, else the items."""
    for flag, stray, what, cure in (
        ("--type", options.event_type is not None and not events, "events", "with --events"),
        ("--attributes", options.attributes and not items, "a catalogue", "with --items"),
        ("--sync", sync and not items, "a catalogue", "with --items"),
        ("--from-scale", options.from_scale and not ratings, "ratings", "as well"),
    ):
        if stray:
            raise BadFile("bad_option", f"it is for {what}", f"give such a file {cure}", at=flag)
    with read_feed(database) as feed:
        scale, force = asked.outcome(settings, feed.scale)
    reports, outcomes, undescribed = {}, {}, replace(options, columns=None)
    # Reading takes the first half of the progress, and merging the second.
    share = 0.25 if ratings and events else 0.5
    with ExitStack() as stack:
        if items:
            own = undescribed if ratings or events else options
            catalogue = stack.enter_context(files.read_catalogue(items, own, unwatched))
            reports["items"], updates = catalogue.report, _started(catalogue.chunks())
            if sync and not catalogue.size:
                cause = "the file has no items, so all would be hidden"
                raise BadFile("empty", cause, "check the export that made it", at="--sync")
        if ratings:
            staged = stack.enter_context(
                files.read_ratings(ratings, scale, options, part_of(progress, 0, share))
            )
            reports["ratings"] = staged.report
            chunks = _counted(staged.chunks(), staged.size, part_of(progress, 0.5, 0.5 + share))
        if events:
            own = undescribed if ratings else options
            log = stack.enter_context(
                files.read_events(events, own, part_of(progress, 0.5 - share, 0.5))
            )
            reports["events"] = log.report
            logged = _counted(log.chunks(), log.size, part_of(progress, 1 - share, 1))
        with transaction(database) as current:
            position = current.previous.position
            if current.scale != feed.scale:
                raise Conflict("the scale was changed while the file was read; import it again")
            rescaled = set_scale(current, scale, force=force)
            if items:
                merged = outcomes["items"] = Merged()
                returning, shown = hidden_by_sync(current) if sync else set(), 0
                for part in updates:
                    for place, item in enumerate(part):
                        if item.item_id in returning and not item.hidden:
                            part[place], shown = replace(item, hidden=False), shown + 1
                    changed = update_items(current, part)
                    merged.stored += changed
                    merged.unchanged += len(part) - changed
            if ratings:
                outcomes["ratings"] = merge_ratings(
                    current, staged.user_ids, staged.item_ids, chunks
                )
            if events:
                names = log.user_ids, log.item_ids, log.type_names, log.order_ids
                outcomes["events"] = merge_events(current, *names, logged)
            # Last, so that it also covers the items that the other files have just brought.
            hidden = _hide_the_rest(current, catalogue) if sync else 0
            if dry_run or not (rescaled or hidden or any(one.stored for one in outcomes.values())):
                raise NothingChanged
            position = current.position
    progress(1)
    now, was = ("would be", "is") if dry_run else ("is now", "was")
    note = f" The scale {now} {scale} for all ratings; it {was} {feed.scale}." if rescaled else ""
    summaries = {}
    for name, report in reports.items():
        preview = Preview(name, report.seems, report.header, report.columns, report.first_rows)
        summary = _summary(report, outcomes[name], position, note)
        summaries[name] = replace(summary, preview=preview if dry_run else None)
    if sync:
        summaries["items"] = replace(summaries["items"], sync=Synced(hidden, shown))
    return summaries


def _hide_the_rest(current: Transaction, catalogue: files.Catalogue) -> int:
    if None in catalogue.skipped_ids:
        catalogue.report.reading += " Nothing is hidden, as a skipped row could be any item's."
        return 0
    kept = {*catalogue.item_ids, *catalogue.skipped_ids}
    lacking = [ItemUpdate(id_, hidden=True) for id_ in shown_items(current) if id_ not in kept]
    parts = paged(lacking, ITEMS.page_rows)
    return sum(update_items(current, part, by_sync=True) for part in parts)


def _started[T](chunks: Iterator[T]) -> Iterator[T]:
    """The first chunk can take long to come, and must not do so under the write lock."""
    return chain(list(islice(chunks, 1)), chunks)


def _counted[Chunk: Sized](
    chunks: Iterable[Chunk], size: int, progress: Progress
) -> Iterator[Chunk]:
    done = 0
    for chunk in chunks:
        yield chunk
        done += len(chunk)
        progress(done / max(size, 1))


def _summary(report: files.Report, merged: Merged, position: int, note: str) -> Summary:
    return Summary(
        report.read,
        merged.stored,
        merged.unchanged,
        report.repeated,
        merged.stale,
        report.skipped,
        merged.erased,
        report.reading + note,
        list(report.bad_rows),
        position,
    )
