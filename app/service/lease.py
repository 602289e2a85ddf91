"""This instance's side of the lease: it takes it when it is free, and keeps it."""

import fcntl
import itertools
import logging
import secrets
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import ExitStack, suppress
from pathlib import Path

from app.domain.errors import Unavailable
from app.service.health import Health
from app.service.logs import event
from app.service.release import release
from app.service.routine import Routine
from app.settings import Settings
from app.store import leases
from app.store.database import Database
from app.store.leases import LEASE_SECONDS, LeaseLost, LeaseState

LOOK_SECONDS = 1
# So that it outlasts a few missed turns.
RENEW_WITH_SECONDS_LEFT = LEASE_SECONDS - 3
CONFIRM_SECONDS = 2
# While one of these fails, the holder lets its lease run out, so that a sound instance can take it.
_NEEDED_PARTS = frozenset({"worker", "refresh", "fit"})


class Lease:
    """`token` is set while this instance holds it, as far as it knows."""

    def __init__(self, database: Database, settings: Settings, health: Health) -> None:
        self._database, self._settings, self._files = database, settings, ExitStack()
        self.token: int | None = None
        # None until the first look.
        self.state: LeaseState | None = None
        self.on_change: Callable[[], None] = lambda: None
        self._health, self._wanted, self._name = health, settings.fit, ""
        self.keeper = Routine("lease", self._keep, health, LOOK_SECONDS)

    @property
    def may_fit(self) -> bool:
        """Also until it knows of another holder, so that a lone instance never waits."""
        return self.token is not None or (self._wanted and self.state is None)

    def still_holds(self, token: int) -> bool:
        """After one more look. If the database gives none, publishing will tell."""
        wait([self.keeper.request()], CONFIRM_SECONDS)
        return self.token == token

    def leave(self) -> None:
        """The keeper's next turn gives it back."""
        self._wanted = False

    def close(self) -> None:
        self._files.close()

    def _keep(self) -> None:
        # That the database is away is for the poll to report.
        with suppress(Unavailable):
            state = leases.look(self._database, release())
            token = self._next_token(state)
            if token != self.token:
                event(logging.INFO, "lease lost" if token is None else "lease taken")
            changed = token != self.token or self.state is None
            self.token, self.state = token, state
            if changed:
                self.on_change()

    def _next_token(self, state: LeaseState) -> int | None:
        database, token = self._database, self.token if state.token == self.token else None
        if not self._wanted:
            if token is not None:
                leases.give_back(database, token)
            return None
        if token is not None:
            is_sound = not any(part in self._health.problems for part in _NEEDED_PARTS)
            with suppress(LeaseLost):
                if is_sound and state.seconds_left <= RENEW_WITH_SECONDS_LEFT:
                    with database.write() as session:
                        leases.renew(database, session, token)
                return token
            return None
        self._name = self._name or _name(self._settings.cache_dir, self._files)
        # A process that had this name is dead, so its lease need not be waited for.
        inherited = state.token if self.state is None and state.holder == self._name else None
        if state.seconds_left < 0 or inherited is not None:
            return leases.take(database, release(), self._name, inherited)
        return None


def _name(cache_dir: Path, files: ExitStack) -> str:
    """One that no running process has: the content of the first file that is not locked."""
    with suppress(OSError):
        (folder := cache_dir / "instances").mkdir(parents=True, exist_ok=True)
        for number in itertools.count():
            file = files.enter_context(
                (folder / str(number)).open("a+", encoding="ascii", errors="ignore")
            )
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if not file.tell():
                    print(secrets.token_hex(8), file=file, flush=True)
                file.seek(0)
                return file.read(16)
    return secrets.token_hex(8)
