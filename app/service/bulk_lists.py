"""Everyone's list at once, from a command: the service's own model, on every core."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import BinaryIO

import numpy as np
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from app.domain.errors import Unavailable
from app.domain.formats import ListForm
from app.domain.progress import Progress
from app.engine.algorithms import ALGORITHM_TABLE, Cost
from app.engine.data.user_events import UserEvents
from app.engine.directory import activity, user_count
from app.engine.fitting import refresh
from app.engine.model import Model
from app.engine.pipeline import recommend
from app.engine.query import ListQuery
from app.engine.rating.tables import Tables
from app.service import list_files, loading
from app.service.histories import histories_of, recall_from
from app.service.release import release
from app.service.snapshot import Snapshots
from app.service.upkeep import is_outdated
from app.settings import Settings
from app.store import fits, leases
from app.store.database import Database
from app.store.feed import read_feed

# A few hundredths of a second: long beside a message between processes, and short beside a run.
ROWS_PER_TASK = 2_500

# By key, those that the model lacks.
Histories = dict[int, UserEvents]


@dataclass(frozen=True)
class _Job:
    model: Model
    query: ListQuery
    form: ListForm

    def __call__(self, user_ids: Sequence[str], histories: Histories) -> list_files.Part:
        query, model, made = replace(self.query), self.model, []
        for user_id in user_ids:
            query.user_id, user = user_id, model.user_key(user_id)
            whole = replace(model, recalled=(user, histories[user])) if user in histories else model
            made.append((user_id, recommend(whole, query)))
        return list_files.encoded(self.form, query.fields, made)


# A forked worker inherits it, so the model is neither copied nor sent.
_job: _Job


def load(database: Database, settings: Settings) -> Model:
    """From the service's snapshot if there is one, and with the published fit."""
    tables, room = Tables(settings.table_budget), loading.room_for_events(settings)
    with read_feed(database) as feed:
        model = Snapshots(settings.cache_dir, database.name).load(feed, tables, room)
        model = model or loading.stored_model(feed, tables, room)
        return loading.with_published_fit(model, feed) or model.restarted()


def needs_fit(model: Model, settings: Settings) -> bool:
    """Whenever a service would refresh at once."""
    return settings.fit and is_outdated(model)


def fitted(model: Model, database: Database) -> Model:
    """Where no service holds the lease, the fit is published for the next run."""
    with threadpool_limits(1):
        made = refresh(model, recall_from(database, model))
    with suppress(Unavailable, leases.LeaseLost):
        if (token := leases.take(database, release(), "recommend", None)) is not None:
            fits.publish(database, release(), token, made.arrays(), made.mark, made.moment)
            fits.tidy(database, token, made.mark.position)
            leases.give_back(database, token)
    return model.refitted(made)


def write(
    database: Database,
    model: Model,
    query: ListQuery,
    user_ids: Sequence[str] | None,
    target: tuple[BinaryIO, ListForm],
    progress: Progress,
) -> int:
    """For these users, or all in the order of their arrival. Gives their number."""
    global _job
    if ALGORITHM_TABLE[query.algorithm].cost in (Cost.TABLE, Cost.TABLE_OR_PAIRS):
        model.tables.rebuild(model.ratings)
    total = user_count(model) if user_ids is None else len(user_ids)
    waiting = _everyone(model) if user_ids is None else iter(user_ids)
    size, done, _job = max(1, ROWS_PER_TASK // query.k), 0, _Job(model, query, target[1])

    def histories(user_ids: Sequence[str]) -> Histories:
        if model.events.held == model.events.count:
            return {}
        users = [user for user in map(model.user_key, user_ids) if user is not None]
        with read_feed(database) as feed:
            return histories_of(feed, model, users)

    def parts() -> Iterator[list_files.Part]:
        nonlocal done
        for count, part in _in_order(waiting, size, histories):
            yield part
            done += count
            progress(done / total)

    with threadpool_limits(1):
        list_files.write_lists(*target, query.fields, parts())
    return done


def _everyone(model: Model) -> Iterator[str]:
    ids = map(model.users.ids.__getitem__, np.flatnonzero(activity(model)).data)
    return (user_id for user_id in ids if user_id)


def _in_order(
    user_ids: Iterator[str], size: int, histories: Callable[[Sequence[str]], Histories]
) -> Iterator[tuple[int, list_files.Part]]:
    """Only a few tasks are ever ahead of the file, so memory does not follow the users."""
    tasks, cores = iter(lambda: list(islice(user_ids, size)), []), cpu_count()
    # The first few here: they load the kernels and work the filters out, once for all workers.
    if first := list(islice(user_ids, 16)):
        yield len(first), _work(first, histories(first))
    running = deque[tuple[int, Future[list_files.Part]]]()
    try:
        with _pool(cores) as pool:
            while True:
                for task in islice(tasks, 3 * cores - len(running)):
                    running.append((len(task), pool.submit(_work, task, histories(task))))
                if not running:
                    return
                count, future = running.popleft()
                yield count, future.result()
    except BrokenProcessPool:
        raise Unavailable("a worker process was killed; give the command more memory") from None
    finally:
        gc.unfreeze()


def _pool(cores: int) -> Executor:
    """Most of a list is Python, so it takes processes. Only on Linux is a fork safe."""
    if cores == 1 or sys.platform != "linux":
        return ThreadPoolExecutor(cores)
    gc.freeze()  # A collection in a worker would write to every object, and so copy them all.
    return ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), _end_with_parent)


def _end_with_parent() -> None:
    """Ctrl-C is the command's to handle, and if that is killed, its workers must not linger."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _work(user_ids: Sequence[str], histories: Histories) -> list_files.Part:
    return _job(user_ids, histories)
