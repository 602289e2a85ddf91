"""SLOPEONE_EVENT_DAYS: sweeps that delete old events."""

import time

from app.domain import times
from app.service.health import Health
from app.service.routine import Routine
from app.store.database import Database
from app.store.expiry import expire

# A step rests for this many times its own duration, and the next sweep for this many times all.
STEP_REST, SWEEP_REST = 3, 30
SHORTEST_SWEEP_REST, LONGEST_SWEEP_REST = 2, 3_600


class Expiry:
    def __init__(self, database: Database, days: float, health: Health) -> None:
        self._database, self._age = database, int(days * times.DAY)
        self._user, self._worked, self._resume_at = 0, 0.0, 0.0
        self.sweeper = Routine("expiry", self._step, health, 0.5)

    def _step(self) -> None:
        if (started := time.monotonic()) < self._resume_at:
            return
        following = expire(self._database, self._user, times.now() - self._age)
        seconds = time.monotonic() - started
        self._user, self._worked = following or 0, self._worked + seconds
        if following is None:
            rest = min(max(SWEEP_REST * self._worked, SHORTEST_SWEEP_REST), LONGEST_SWEEP_REST)
            self._worked, self._resume_at = 0.0, time.monotonic() + rest
        else:
            time.sleep(min(STEP_REST * seconds, 1))
            self.sweeper.wake()
