"""Threads for reads that would hold up the event loop. One slow kind never delays another."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from joblib import cpu_count

from app.domain import limits
from app.domain.errors import Unavailable
from app.service.compiling import never_wait

# Each running read holds rows as long as the catalogue, so memory must not follow a large host.
MOST_THREADS = 8


class BoundedExecutor:
    def __init__(self, name: str, threads: int, places: int = limits.QUEUED_READS) -> None:
        self._name, self._places, self._taken = name, places, 0
        self._pool = ThreadPoolExecutor(threads, name, initializer=never_wait)

    async def run[**P, T](self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        if self._taken >= self._places:
            raise Unavailable(f"too many {self._name} are waiting; slow down and try again")
        self._taken += 1
        try:
            return await asyncio.wrap_future(self._pool.submit(work, *args, **kwargs))
        finally:
            self._taken -= 1

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


class Executors:
    def __init__(self) -> None:
        # The container's cores, if it has a limit: more busy threads would get all throttled.
        cores = cpu_count()
        # Most of a large request is Python, which a third thread would only wait for.
        self.large_requests = BoundedExecutor("large requests", min(cores, 2))
        self.exact_reads = BoundedExecutor(
            "reads of the named algorithms", min(cores, MOST_THREADS)
        )
        self.slow_reads = BoundedExecutor("slow reads", 1, places=64)
        self.database_reads = BoundedExecutor("reads of the database", 2)
        self.histories = BoundedExecutor("reads of histories", 4)
        self.imports = BoundedExecutor("imports", 1)

    def close(self) -> None:
        for executor in vars(self).values():
            executor.close()
