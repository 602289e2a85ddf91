"""The lease: which one instance of a release may fit, and publish what it has fitted.

It is a row and no lock of a session, so it passes PgBouncer. Its time decides when another instance
may take it. Its token decides whose writes count, so no clock is trusted for that.
"""

import secrets
from typing import NamedTuple

from sqlalchemy import BigInteger, ColumnElement, insert, literal_column, or_, select, update

from app.store.database import Database
from app.store.schema import FITS, WATERMARK
from app.store.session import Session
from app.store.transaction import unannounced

LEASE_SECONDS = 10

_fits = FITS.c


class LeaseLost(Exception):
    """Another instance has taken it, or the database has been restored."""


class LeaseState(NamedTuple):
    holder: str | None = None
    token: int | None = None
    seconds_left: int = -1
    asked: int = 0
    answered: int = 0

    def is_open(self, number: int) -> bool:
        """Whether that request for a refresh has been made, and not yet answered."""
        return self.answered < number <= self.asked


def now(database: Database) -> ColumnElement[int]:
    return literal_column(database.NOW, BigInteger)


def look(database: Database, release: str) -> LeaseState:
    left = _fits.expires - now(database)
    query = select(_fits.holder, _fits.token, left, _fits.asked, _fits.answered)
    with database.connect() as session:
        return LeaseState(*session.run(query.where(_fits.release == release)).first() or ())


def take(database: Database, release: str, holder: str, replacing: int | None) -> int | None:
    """The new token, if the lease has run out, or is the one with the token `replacing`."""
    token, is_free = secrets.randbits(62), _fits.expires < now(database)
    taken = update(FITS).where(_fits.release == release, or_(is_free, _fits.token == replacing))
    taken = taken.values(holder=holder, token=token, expires=now(database) + LEASE_SECONDS)
    with unannounced(database) as current:
        _ensure(current.session, release)
        return token if current.session.run(taken).rowcount else None


def renew(database: Database, session: Session, token: int, **values: object) -> None:
    """The last statement of every write by the holder. It raises if that must be undone."""
    values["expires"] = now(database) + LEASE_SECONDS
    if not session.run(update(FITS).where(_fits.token == token).values(values)).rowcount:
        raise LeaseLost


def give_back(database: Database, token: int) -> None:
    free = update(FITS).where(_fits.token == token).values(token=None, expires=now(database) - 1)
    with unannounced(database) as current:
        current.session.run(free)
        announce(current.session)


def ask(database: Database, release: str) -> int:
    """For a refresh. It is done when `answered` reaches the number that this gives."""
    asking = update(FITS).where(_fits.release == release).values(asked=_fits.asked + 1)
    with unannounced(database) as current:
        _ensure(current.session, release)
        announce(current.session)
        return int(current.session.run(asking.returning(_fits.asked)).scalar_one())


def answer(database: Database, token: int, number: int) -> None:
    with unannounced(database) as current:
        announce(current.session)
        renew(database, current.session, token, answered=number)


def announce(session: Session) -> None:
    session.run(update(WATERMARK).values(fit_news=WATERMARK.c.fit_news + 1))


def _ensure(session: Session, release: str) -> None:
    """Under the counter's lock, so that two do not both insert it."""
    if not session.run(select(_fits.release).where(_fits.release == release)).first():
        session.run(insert(FITS).values(release=release, expires=0, asked=0, answered=0))
