"""What commands share: flags about files, standard input, and progress bars."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, BinaryIO

import typer

from app.domain.formats import DateOrder
from app.domain.progress import Progress, unwatched

STANDARD_STREAM = Path("-")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")

ScaleFlag = Annotated[
    tuple[float, float] | None,
    typer.Option("--scale", metavar="MIN MAX", help="The lowest and the highest rating."),
]
TypeFlag = Annotated[
    str | None,
    typer.Option("--type", metavar="NAME", help="Of every event, where no column gives it."),
]
ColumnsFlag = Annotated[
    str | None,
    typer.Option(
        metavar="NAMES", help="By place, as user,item,-,rating (- skips one), or as user=buyer."
    ),
]
SkipFlag = Annotated[
    bool, typer.Option("--skip-bad-rows", help="Load the other rows, and list the bad ones.")
]
EncodingFlag = Annotated[
    str | None, typer.Option(metavar="NAME", help="The file's encoding, such as windows-1250.")
]
DateOrderFlag = Annotated[
    DateOrder | None, typer.Option(help="Whether 01/02/2024 starts with the day or the month.")
]


@contextmanager
def readable(path: Path | None) -> Iterator[Path | None]:
    """Standard input and pipes are copied to a file, because a file is read more than once."""
    if path is None or path.is_file():
        yield path
        return
    with (
        nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else path.open("rb") as source,
        NamedTemporaryFile(prefix="slopeone-input-") as copy,
    ):
        shutil.copyfileobj(source, copy)
        copy.flush()
        yield Path(copy.name)


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A file appears only when it is complete, so a failed run never costs the last one."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
    elif path.is_symlink() or (path.exists() and not path.is_file()):
        with path.open("wb") as out:
            yield out
    else:
        partial = path.with_name(f"{path.name}.partial")
        try:
            with partial.open("wb") as out:
                yield out
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Gives a function of the share done. Only a terminal shows the bar."""
    if not sys.stderr.isatty():
        yield unwatched
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=1)
        yield lambda share: bar.update(task, completed=share)
