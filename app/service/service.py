"""The running service: its parts, their start and stop, and the way to the current model."""

import asyncio
import gc
import time
from collections.abc import AsyncIterator
from concurrent.futures import wait
from contextlib import asynccontextmanager

from threadpoolctl import threadpool_limits

from app.domain.errors import Unavailable
from app.engine.model import Model
from app.service.executor import BoundedExecutor
from app.service.health import Health
from app.service.routine import Routine
from app.service.snapshot import Snapshots
from app.service.startup import check_settings, prepare_database
from app.service.upkeep import Upkeep
from app.service.worker import Worker
from app.service.writer import Writer
from app.settings import Settings

POSITION_WAIT_SECONDS = 5
RELOAD_WAIT_SECONDS = 120
SCRUB_SECONDS = 3
WATCH_SECONDS = 0.25
LOCK_WATCH_SECONDS = 0.4
# Counted in ticks, not by the clock, so that a pause of this process is not blamed on the database.
SILENT_TICKS = 8
STOP_SECONDS = 2


class Service:
    def __init__(self, settings: Settings) -> None:
        check_settings(settings)
        self.settings = settings
        self.database = prepare_database(settings)
        self.health = Health()
        snapshots = Snapshots(settings.cache_dir, self.database.name)
        self.worker = Worker(self.database, snapshots, self.health, settings.table_budget)
        self.upkeep = Upkeep(self.worker, snapshots, self.health)
        self.writer = Writer(self.database, self.worker, self.health)
        self.large_requests = BoundedExecutor("large requests", 2)
        self.large_bodies = BoundedExecutor("large bodies", 1, places=32)
        self.exact_reads = BoundedExecutor("reads of the named algorithms", 2)
        self.slow_reads = BoundedExecutor("slow reads", 1, places=64)
        self.imports = BoundedExecutor("imports", 1)
        self.uploads = self.body_bytes = 0
        # From 0 to 1 while an upload is being imported.
        self.import_progress: float | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        threadpool_limits(1)
        gc.freeze()  # Walking the libraries' objects would stall a request at each full collection.
        worker, upkeep = self.worker, self.upkeep
        scrubber = Routine("scrub", self.database.scrub, self.health, SCRUB_SECONDS, SCRUB_SECONDS)
        routines = [worker.poller, worker.follower, upkeep.tables, upkeep.refresher]
        part, look = self.database.LOCK_WATCH, self.database.watch_lock
        routines.append(Routine(part, look, self.health, LOCK_WATCH_SECONDS, LOCK_WATCH_SECONDS))
        finishing = [scrubber, upkeep.saver]
        for routine in routines + finishing:
            routine.start()
        self.writer.start()
        watch = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            watch.cancel()
            await asyncio.to_thread(self._stop, routines, finishing)

    async def model(self, min_position: int | None = None) -> Model:
        """After one round of the worker, a position is applied or is not in the database."""
        model = self.worker.model
        if model is None or (min_position or 0) > model.mark.position:
            late = f"position {min_position} is not applied yet" if model else "still loading"
            await self.catch_up(POSITION_WAIT_SECONDS, f"{late}; try again")
            model = self.worker.model
            assert model is not None
        return model

    async def catch_up(self, seconds: float, otherwise: str) -> None:
        done, _ = await asyncio.wait([self.worker.follower.completion()], timeout=seconds)
        if not done:
            raise Unavailable(otherwise)

    async def refresh(self) -> None:
        await self.model()
        if "database" not in self.health.problems:
            await self.catch_up(RELOAD_WAIT_SECONDS, "the worker is behind; see /stats")
        for routine in (self.upkeep.tables, self.upkeep.refresher):
            done = routine.completion()
            while not (await asyncio.wait([done], timeout=1))[0]:
                if problem := self.health.problems.get(routine.part):
                    raise Unavailable(f"the refresh is failing: {problem}")

    async def _watch(self) -> None:
        """A frozen database raises no error, so silence has to be noticed from outside."""
        polls, silent = self.worker.polls, 0
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            polls, silent = self.worker.polls, silent + 1 if polls == self.worker.polls else 0
            if silent >= SILENT_TICKS and "database" not in self.health.problems:
                self.health.report("database", Unavailable("the database does not answer"))
            self.writer.give_up()

    def _stop(self, routines: list[Routine], finishing: list[Routine]) -> None:
        deadline = time.monotonic() + STOP_SECONDS
        self.writer.stop(STOP_SECONDS)
        # One last round, so that no erased user stays in a file.
        wait([routine.request() for routine in finishing], max(0, deadline - time.monotonic()))
        for routine in routines + finishing:
            routine.stop()
        for routine in routines + finishing:
            routine.join(max(0, deadline - time.monotonic()))
        for lane in (
            self.large_requests,
            self.large_bodies,
            self.exact_reads,
            self.slow_reads,
            self.imports,
        ):
            lane.close()
        self.database.close()
