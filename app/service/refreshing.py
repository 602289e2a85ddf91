"""A refresh on request: by this instance, or by whichever has the lease."""

import asyncio
import time

from app.domain.errors import Unavailable
from app.service.release import release
from app.service.routine import Routine
from app.service.site import RELOAD_WAIT_SECONDS, Site
from app.store import leases

REFRESH_WAIT_SECONDS = 3_600
# A free lease is taken within a second or two, if any instance may fit.
HANDOVER_SECONDS = 3


async def refresh(site: Site) -> None:
    """Done when this instance serves the result."""
    await site.model()
    if "database" in site.health.problems and site.lease.token is not None:
        # It fits what it has, and publishes that when the database is back.
        await _turn_of(site, site.upkeep.tables)
        await _turn_of(site, site.upkeep.refresher)
        return
    _require(site, "database")
    await _catch_up(site)
    await _turn_of(site, site.upkeep.tables)
    if (token := site.lease.token) is not None:
        await _turn_of(site, site.upkeep.refresher, "database")
    if token is None or token != site.lease.token:
        await _ask_the_holder(site)
        await _catch_up(site)
    await _turn_of(site, site.sharing.sharer, "database")


async def _ask_the_holder(site: Site) -> None:
    """That may come to be this instance."""
    asking = asyncio.create_task(
        site.executors.database_reads.run(leases.ask, site.database, release())
    )
    try:
        number = await _result_of(site, asking, "database")
    finally:
        asking.cancel()
    await _turn_of(site, site.lease.keeper, "database")
    deadline = time.monotonic() + REFRESH_WAIT_SECONDS
    while (state := site.lease.state) is None or state.answered < number:
        _require(site, "database", "refresh", "fit")
        if state and state.seconds_left < -HANDOVER_SECONDS and not site.settings.fit:
            raise Unavailable(
                "no instance fits; run one without SLOPEONE_FIT=false, or see its /stats"
            )
        if time.monotonic() > deadline or (state and state.asked < number):
            raise Unavailable("the instance that fits has not refreshed; see its /stats")
        await asyncio.sleep(0.02)


async def _catch_up(site: Site) -> None:
    await site.catch_up(RELOAD_WAIT_SECONDS, "the worker is behind; see /stats")


async def _turn_of(site: Site, routine: Routine, *needed: str) -> None:
    await _result_of(site, routine.completion(), routine.part, *needed)


async def _result_of[T](site: Site, work: asyncio.Future[T], *needed: str) -> T:
    """It gives up when a needed part fails, since a frozen database raises no error."""
    while not (await asyncio.wait([work], timeout=1))[0]:
        _require(site, *needed)
    return work.result()


def _require(site: Site, *parts: str) -> None:
    for part in parts:
        if problem := site.health.problems.get(part):
            raise Unavailable(f"the refresh is failing: {problem}")
