"""Commands that check the service's answers."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from app.cli import terminal
from app.cli.terminal import ColumnsFlag, DateOrderFlag, EncodingFlag, ScaleFlag, SkipFlag, TypeFlag
from app.domain.errors import InvalidInput
from app.domain.scale import Scale


def evaluate(
    file: Annotated[Path | None, typer.Argument(help="By default, what is stored.")] = None,
    events: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Measure lists on a file of events.")
    ] = None,
    event_type: TypeFlag = None,
    items: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The catalogue that goes with the file.")
    ] = None,
    attributes: Annotated[
        str | None, typer.Option(metavar="NAMES", help="The catalogue's columns to read as well.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also draw the results as a page.")
    ] = None,
    leave_last_out: Annotated[
        bool,
        typer.Option(
            "--leave-last-out", help="Only find each user's last item, as research papers do."
        ),
    ] = False,
    scale: ScaleFlag = None,
    columns: ColumnsFlag = None,
    skip_bad_rows: SkipFlag = False,
    date_order: DateOrderFlag = None,
    encoding: EncodingFlag = None,
) -> None:
    """Measure every algorithm on a file, or on the stored ratings or events."""
    import orjson
    import rich

    from app import evaluation
    from app.files import ReadOptions
    from app.service import samples
    from app.settings import load_settings

    if report and (report.suffix.lower() not in (".html", ".htm") or not report.parent.is_dir()):
        raise InvalidInput("--report needs a name that ends in .html, in a folder that exists")
    if not (file or events) and (scale or columns or skip_bad_rows or date_order or encoding):
        raise InvalidInput("those flags describe a file; name one, or leave them out")
    if events and (file or scale or leave_last_out):
        raise InvalidInput("--events takes no file of ratings, --scale or --leave-last-out")
    if event_type and not events:
        raise InvalidInput("--type describes a file of events; name one with --events")
    if items and not (file or events):
        raise InvalidInput(
            "--items goes with a file of ratings or events; what is stored has its own"
        )
    if attributes and not items:
        raise InvalidInput("--attributes describes a catalogue; name one with --items")
    settings, asked = load_settings(), Scale.between(*scale) if scale else None
    options = ReadOptions(
        columns=columns,
        skip_bad_rows=skip_bad_rows,
        date_order=date_order,
        encoding=encoding,
        event_type=event_type,
    )
    of_ratings = evaluation.evaluate_as_papers if leave_last_out else evaluation.evaluate
    with terminal.readable(file or events) as path:
        if path is None:
            stored = samples.from_database(settings)
            catalogue = {key: record for key, record in stored.items.items() if record.listed}
            if len(stored.events) > len(stored.ratings) and not leave_last_out:
                measure = partial(evaluation.evaluate_events, stored.events, stored.event_types)
            else:
                measure = partial(of_ratings, stored.ratings, stored.scale)
        else:
            if events:
                log, _, item_ids, type_names, read = samples.events_from_file(path, options)
                measure = partial(evaluation.evaluate_events, log, dict(enumerate(type_names)))
            else:
                rows, used, item_ids, read = samples.from_file(settings, path, asked, options)
                measure = partial(of_ratings, rows, used)
            print(f"{read.read:,} rows, {read.skipped:,} skipped. {read.reading}", file=sys.stderr)
            with terminal.readable(items) as listed:
                reading = ReadOptions(attributes=attributes, skip_bad_rows=skip_bad_rows)
                catalogue = samples.items_from_file(listed, reading, item_ids) if listed else {}
    with terminal.progress_bar("Evaluating") as progress:
        results = measure(progress, catalogue)
    if as_json:
        print(orjson.dumps(evaluation.as_dict(results), option=orjson.OPT_INDENT_2).decode())
    else:
        rich.print(evaluation.as_table(results))
    if report:
        report.write_text(evaluation.as_html(results), encoding="utf-8")


def verify(
    url: Annotated[str, typer.Option(help="The running service.")] = "http://127.0.0.1:8000",
) -> None:
    """Compare a running service with a rebuild from the database; exit 1 on a difference."""
    from app.service import verify
    from app.service.key_file import find_key
    from app.service.startup import connect_to_existing
    from app.settings import load_settings

    settings = load_settings()
    key = next(iter(settings.full_keys), None) or find_key()
    with closing(connect_to_existing(settings)) as database:
        position, totals, parts, with_lists = verify.verify(database, url, key)
    if parts:
        print(f"At position {position} the service differs from a rebuild in: {', '.join(parts)}")
        raise typer.Exit(1)
    print(f"At position {position} the service equals a rebuild from {totals}")
    if with_lists:
        print("Its default lists are those that every instance gives with the published fit")
    else:
        print("Its default lists were not compared: it serves no fit that this release published")
