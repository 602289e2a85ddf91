"""Commands that move data in and out."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from app.cli import terminal
from app.cli.terminal import (
    STANDARD_STREAM,
    ColumnsFlag,
    DateOrderFlag,
    EncodingFlag,
    ScaleFlag,
    SkipFlag,
    TypeFlag,
)
from app.domain.errors import InvalidInput
from app.domain.formats import Form
from app.domain.scale import Scale

if TYPE_CHECKING:
    from app.service.imports import Summary


def import_(
    file: Annotated[Path | None, typer.Argument(help="Ratings; - is standard input.")] = None,
    items: Annotated[Path | None, typer.Option(metavar="FILE", help="A catalogue.")] = None,
    events: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Events, or a shop's order lines.")
    ] = None,
    event_type: TypeFlag = None,
    scale: ScaleFlag = None,
    force: Annotated[
        bool, typer.Option("--force", help="Set --scale although that alters what is liked.")
    ] = False,
    columns: ColumnsFlag = None,
    attributes: Annotated[
        str | None,
        typer.Option(metavar="NAMES", help="The catalogue's columns to keep, as price,brand."),
    ] = None,
    skip_bad_rows: SkipFlag = False,
    date_order: DateOrderFlag = None,
    encoding: EncodingFlag = None,
    from_scale: Annotated[
        tuple[float, float] | None,
        typer.Option(
            metavar="MIN MAX", help="Convert the ratings from this scale to the stored one."
        ),
    ] = None,
    sync: Annotated[
        bool, typer.Option("--sync", help="Hide the items that the catalogue lacks.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Report what would happen, and store nothing.")
    ] = False,
) -> None:
    """Load ratings, events, a catalogue or several: all of it, or nothing."""
    from app.files import ReadOptions
    from app.service.imports import ScaleRequest, import_files
    from app.service.startup import connect
    from app.settings import load_settings

    if file is None and items is None and events is None:
        if sys.stdin.isatty():
            raise InvalidInput("name a file of ratings, or one with --events or --items")
        file = STANDARD_STREAM
    settings = load_settings()
    asked = ScaleRequest(Scale.between(*scale) if scale else None, force, by_settings=bool(file))
    options = ReadOptions(
        columns=columns,
        skip_bad_rows=skip_bad_rows,
        date_order=date_order,
        encoding=encoding,
        from_scale=Scale.between(*from_scale) if from_scale else None,
        attributes=attributes,
        event_type=event_type,
    )
    with (
        terminal.readable(file) as ratings,
        terminal.readable(items) as catalogue,
        terminal.readable(events) as log,
        closing(connect(settings)) as database,
        terminal.progress_bar("Importing") as progress,
    ):
        summaries = import_files(
            database,
            settings,
            ratings,
            catalogue,
            asked,
            options,
            progress,
            events=log,
            sync=sync,
            dry_run=dry_run,
        )
    for name, summary in summaries.items():
        _print_summary(name, summary)
    print(f"{'A dry run: nothing was stored. ' * dry_run}The database is {database.name}")


def export(
    file: Annotated[Path | None, typer.Argument(help="For ratings; - is standard output.")] = None,
    items: Annotated[Path | None, typer.Option(metavar="FILE", help="For the catalogue.")] = None,
    events: Annotated[Path | None, typer.Option(metavar="FILE", help="For events.")] = None,
    form: Annotated[
        Form | None, typer.Option("--format", help="By default jsonl for such a name, else csv.")
    ] = None,
) -> None:
    """Write ratings, events or the catalogue, in a form that import reads back unchanged."""
    from app.service import exports
    from app.service.startup import connect_to_existing
    from app.settings import load_settings

    paths = [file, items, events] if file or items or events else [STANDARD_STREAM, None, None]
    named = [path for path in paths if path]
    if len({path.resolve() for path in named}) < len(named):
        raise InvalidInput("ratings, events and the catalogue need a file each")
    with closing(connect_to_existing(load_settings())) as database, ExitStack() as stack:
        for path in named:
            database.refuse_own_file(path)
        targets = [stack.enter_context(_target(path, form)) if path else None for path in paths]
        exports.export(database, *targets)


def backup(file: Path) -> None:
    """Copy everything to one file, consistently, while serving."""
    from app.service.startup import connect_to_existing
    from app.settings import load_settings
    from app.store.backup import back_up

    with closing(connect_to_existing(load_settings())) as database:
        print(f"Backed up {back_up(database, file)} and all else to {file}")


def restore(
    file: Path,
    force: Annotated[
        bool, typer.Option("--force", help="Replace what the database holds.")
    ] = False,
) -> None:
    """Load a backup into either kind of database."""
    from app.service.startup import connect
    from app.settings import load_settings
    from app.store import backup

    with closing(connect(load_settings())) as database:
        print(f"Restored {backup.restore(database, file, overwrite=force)} and all else")


@contextmanager
def _target(path: Path, asked: Form | None) -> Iterator[tuple[BinaryIO, Form]]:
    suffix = path.suffix.lower()
    if asked is None and suffix in (".gz", ".zip", ".xlsx", ".parquet", ".tsv"):
        raise InvalidInput(f"export writes .csv or .jsonl, not {suffix}; choose another name")
    form: Form = asked or ("jsonl" if suffix in terminal.JSON_SUFFIXES else "csv")
    with terminal.whole_file(path) as out:
        yield out, form


def _print_summary(name: str, summary: Summary) -> None:
    print(
        f"{name.capitalize()}: {summary.read:,} read, {summary.stored:,} stored, "
        f"{summary.unchanged:,} unchanged, {summary.repeated:,} repeated, {summary.stale:,} stale, "
        f"{summary.skipped:,} skipped; position {summary.position}\n  {summary.reading}"
    )
    if summary.sync:
        print(f"  Sync: {summary.sync.hidden:,} hidden, {summary.sync.shown:,} shown again.")
    if summary.preview:
        if summary.preview.seems not in (None, name):
            print(f"  The file looks more like {summary.preview.seems}.")
        for record in summary.preview.rows:
            print(f"  {json.dumps(record, ensure_ascii=False)}")
    if summary.erased:
        print(f"  Of the stale rows, {summary.erased:,} are erased users' from before the erasure.")
    for row in summary.bad_rows:
        print(f"  skipped line {row.line}: {row.message}")
    if unlisted := summary.skipped - len(summary.bad_rows):
        print(f"  and {unlisted:,} more")
