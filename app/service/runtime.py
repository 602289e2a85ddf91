"""The threads of a running site: their start, their schedule and their stop."""

import asyncio
import gc
import time
from collections.abc import AsyncIterator
from concurrent.futures import wait
from contextlib import asynccontextmanager

from threadpoolctl import threadpool_limits

from app.domain.errors import Unavailable
from app.service.expiry import Expiry
from app.service.routine import Routine
from app.service.site import Site

SCRUB_SECONDS = 3
WATCH_SECONDS = 0.25
LOCK_WATCH_SECONDS = 0.4
# Counted in ticks, not by the clock, so that a pause of this process is not blamed on the database.
SILENT_TICKS = 8
STOP_SECONDS, LEAVE_SECONDS = 2, 0.5


@asynccontextmanager
async def running(site: Site) -> AsyncIterator[None]:
    threadpool_limits(1)
    gc.freeze()  # Walking the libraries' objects would stall a request at each full collection.
    worker, upkeep = site.worker, site.upkeep
    scrubber = Routine("scrub", site.database.scrub, site.health, SCRUB_SECONDS, SCRUB_SECONDS)
    routines = [site.lease.keeper, worker.poller, worker.follower, upkeep.tables, upkeep.refresher]
    routines.append(site.histories.keeper)
    if days := site.settings.event_days:
        routines.append(Expiry(site.database, days, site.health).sweeper)
    part, look = site.database.LOCK_WATCH, site.database.watch_lock
    routines.append(Routine(part, look, site.health, LOCK_WATCH_SECONDS, LOCK_WATCH_SECONDS))
    finishing = [site.tally.flusher, scrubber, upkeep.saver, site.sharing.sharer]
    for routine in routines + finishing:
        routine.start()
    site.writer.start()
    watch = asyncio.create_task(_watch(site))
    try:
        yield
    finally:
        watch.cancel()
        await asyncio.to_thread(_stop, site, routines, finishing)


async def _watch(site: Site) -> None:
    """A frozen database raises no error, so silence has to be noticed from outside."""
    polls, silent = site.worker.polls, 0
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        polls, silent = site.worker.polls, silent + 1 if polls == site.worker.polls else 0
        if silent >= SILENT_TICKS and "database" not in site.health.problems:
            site.health.report("database", Unavailable("the database does not answer"))
        site.writer.give_up()


def _stop(site: Site, routines: list[Routine], finishing: list[Routine]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    site.writer.stop(STOP_SECONDS)
    # One last round, so that no count is lost and no erased user stays in a file.
    wait([routine.request() for routine in finishing], max(0, deadline - time.monotonic()))
    site.lease.leave()
    wait([site.lease.keeper.request()], LEAVE_SECONDS)
    for routine in routines + finishing:
        routine.stop()
    for routine in routines + finishing:
        routine.join(max(0, deadline - time.monotonic()))
    site.executors.close()
    site.lease.close()
    site.database.close()
