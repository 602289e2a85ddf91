"""The format, and the tables of the log and of the fits. records/ has the others.

migrations/ creates them all. Their names carry a prefix, so that they can share a schema with the
app's own.
"""

from sqlalchemy import BigInteger, Column, Integer, LargeBinary, MetaData, String, Table, Text

from app import __version__
from app.domain.errors import Conflict

REVISION = "0008"
# Raised whenever an earlier release would misread or damage the data, or when its backup, erasure
# or merge would miss records. So every new kind of record raises it.
FORMAT = 2
# How many recent positions keep their token. A follower that is further behind reloads.
MARKS_KEPT = 2**18

metadata = MetaData()

VERSION = Table("slopeone_version", metadata, Column("version_num", String(32), primary_key=True))
MARKS = Table(
    "slopeone_marks",
    metadata,
    Column("slot", Integer, primary_key=True, autoincrement=False),
    Column("token", BigInteger, nullable=False),
)
# One row: the position counter and what holds for the whole site. Its name sorts last, so a dump
# restores it last, and a running service does not load half of one.
WATERMARK = Table(
    "slopeone_watermark",
    metadata,
    Column("format", Integer, primary_key=True, autoincrement=False),
    Column("scale_low", Integer, nullable=False),
    Column("scale_high", Integer, nullable=False),
    Column("position", BigInteger, nullable=False),
    Column("token", BigInteger, nullable=False),
    Column("previous_token", BigInteger, nullable=False),
    # Positions: of the last removal of an id, of the last erasure, and up to which files are clean.
    Column("erased_at", BigInteger, nullable=False),
    Column("demanded_at", BigInteger, nullable=False),
    Column("scrubbed_at", BigInteger, nullable=False),
    # The key of the hashes that stand for users' ids. The first erasure or experiment makes it.
    Column("erasure_key", Text),
    # Signs the ids of lists.
    Column("list_key", Text),
    # The running experiments and their starts, as JSON. Here a write learns them at no cost.
    Column("experiments", Text),
    # The journal is whole after the first position. The second last removed an event.
    Column("journal_from", BigInteger, nullable=False),
    Column("removed_at", BigInteger, nullable=False),
    # Counts the changes in FITS that others wait for, so that their poll tells them.
    Column("fit_news", BigInteger, nullable=False),
)
# The next three are derived from the records, and are in no backup.
JOURNAL = Table(
    "slopeone_journal",
    metadata,
    Column(
        "position",
        BigInteger().with_variant(Integer, "sqlite"),
        primary_key=True,
        autoincrement=False,
    ),
    Column("size", Integer, nullable=False),
    Column("entries", Text, nullable=False),
)
# A row for each release that runs, since none can read another's fit: its lease, and its fit.
FITS = Table(
    "slopeone_fits",
    metadata,
    Column("release", Text, primary_key=True),
    Column("holder", Text),
    # New each time that the lease is taken.
    Column("token", BigInteger),
    # In seconds, by the database's clock.
    Column("expires", BigInteger, nullable=False),
    # How many refreshes other instances have asked for, and how many of those are done.
    Column("asked", BigInteger, nullable=False),
    Column("answered", BigInteger, nullable=False),
    Column("fitted_at", BigInteger),
    Column("refreshed_at", BigInteger),
    Column("manifest", Text),
)
FIT_PARTS = Table(
    "slopeone_fit_parts",
    metadata,
    Column("release", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)
# In the order in which the lease's holder locks them, so that a restore cannot deadlock with it.
DERIVED = (JOURNAL, FIT_PARTS, FITS)


def refuse_newer_format(stored: int) -> None:
    if stored > FORMAT:
        raise Conflict(
            f"the database is in format {stored}, and slopeone {__version__} reads formats up to "
            f"{FORMAT}; run the newer release that wrote it"
        )


def check_format(stored: int) -> None:
    """For a database that is already open, which an upgrade or an old copy can have replaced."""
    refuse_newer_format(stored)
    if stored < FORMAT:
        raise Conflict(f"the database is back in format {stored}; restart slopeone to migrate it")
