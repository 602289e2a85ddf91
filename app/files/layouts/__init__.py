"""One layout a kind of record. To add one, give it a file here and a place in `_KINDS`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from app.domain.errors import BadFile
from app.domain.progress import Progress
from app.domain.scale import Scale
from app.files.header import Finder, Kind, option_words
from app.files.layouts.catalogue import ITEMS, Catalogue
from app.files.layouts.events import EVENTS, Events
from app.files.layouts.layout import Layout, ReadOptions
from app.files.layouts.ratings import RATINGS, Ratings
from app.files.readers import open_table
from app.files.readers.text import not_text
from app.files.table import Table

# A file that looks like several is taken for the first: reviews have titles and orders too.
_KINDS = (RATINGS, EVENTS, ITEMS)


@contextmanager
def _read[L: Layout[Any]](
    kind: Kind,
    layout: Callable[[Table, ReadOptions, Path], L],
    path: Path,
    options: ReadOptions,
    progress: Progress,
) -> Iterator[L]:
    """Gives the checked file, which is staged on disk until the block ends."""
    finder = Finder(kind, _KINDS, option_words(options.columns))
    with TemporaryDirectory(prefix="slopeone-import-") as name:
        try:
            table = open_table(path, Path(name), finder, options.encoding)
            try:
                staged = layout(table, options, Path(name))
                staged.stage(progress)
            except BadFile as error:
                error.facts.setdefault("seems", table.columns.seems)
                raise
        except UnicodeError:  # UTF-16 that is cut short or damaged, wherever the reading meets it
            raise not_text() from None
        yield staged


def read_ratings(
    path: Path, scale: Scale, options: ReadOptions, progress: Progress
) -> AbstractContextManager[Ratings]:
    return _read(RATINGS, partial(Ratings, scale), path, options, progress)


read_events = partial(_read, EVENTS, Events)
read_catalogue = partial(_read, ITEMS, Catalogue)
