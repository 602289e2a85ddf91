"""One fit for all instances: the holder of the lease publishes its own, and the others load it."""

import logging
import threading
import time
from concurrent.futures import wait
from contextlib import suppress

from app.domain.errors import Unavailable
from app.domain.scale import Scale
from app.engine.data.live_signals import Step
from app.engine.model import Model
from app.engine.refresh import Refresh
from app.service import memory
from app.service.health import Health
from app.service.lease import Lease
from app.service.loading import published_refresh
from app.service.logs import event
from app.service.release import release
from app.service.routine import Routine
from app.service.worker import Worker
from app.store import fits, leases
from app.store.database import Database
from app.store.feed import read_feed
from app.store.leases import LeaseLost, LeaseState

LOOK_SECONDS = 2
# The journal before a fit is kept so long, for instances that are behind. Later ones load afresh.
GRACE_SECONDS = 30
# Longer than a fitter takes to restart.
UNATTENDED_SECONDS = 120


class Sharing:
    def __init__(self, database: Database, worker: Worker, lease: Lease, health: Health) -> None:
        self._database, self._worker, self._lease, self._health = database, worker, lease, health
        self._adopting = threading.Lock()
        # Whether the database has no fit that this release can use.
        self.lacks_fit = False
        # The last of other instances' requests that a refresh here has met, until they are told.
        self._answered = 0
        # The position of the oldest fit when it last tidied up, and when that was.
        self._tidied, self._tidied_at = 0, time.monotonic()
        self._attended_at = time.monotonic()
        # When a fit was made that is damaged or for another scale, and the site's scale then.
        self._passed_over: tuple[int, Scale] | None = None
        self.sharer = Routine("fit", self._share, health, LOOK_SECONDS, longest_retry=LOOK_SECONDS)
        worker.on_news += lease.keeper.wake, self.sharer.wake
        lease.on_change = self._start_over

    def offer(self, refresh: Refresh, source: Model) -> None:
        """Serve a refresh that was made here. The sharer's next turn publishes it."""
        if refresh.mark.position >= self._worker.newest.fitted_at:
            self._adopt(refresh, source.users, own=True)

    def is_asked(self, state: LeaseState) -> bool:
        """Whether another instance waits for a refresh that has not been made."""
        if not state.is_open(self._answered):
            self._answered = 0  # After a restore, the same number can be asked again.
        return state.asked > max(state.answered, self._answered)

    def met(self, state: LeaseState) -> None:
        """A refresh has met that state's requests. The sharer's next turn says so."""
        self._answered = state.asked

    def _start_over(self) -> None:
        """With another lease, perhaps of a restored database, in which the counts begin anew."""
        self._answered = self._tidied = 0
        self.sharer.wake()

    def _share(self) -> None:
        if self._worker.model is None or "database" in self._health.problems:
            return
        answered, token, own = self._answered, self._lease.token, self._worker.unpublished
        if own and token is None and self._lease.may_fit:
            return
        with suppress(LeaseLost):
            if own and token is not None:
                self._publish(own, token)
            self._worker.settle(own)
            self._load()
            if token is not None:
                self._look_after(token, answered)
        self._watch()

    def _publish(self, own: Refresh, token: int) -> None:
        started, arrays = time.monotonic(), own.arrays()
        if fits.publish(self._database, release(), token, arrays, own.mark, own.moment):
            self.lacks_fit, seconds = False, round(time.monotonic() - started, 2)
            size = sum(array.nbytes for array in arrays.values())
            event(
                logging.INFO, "published", position=own.mark.position, bytes=size, seconds=seconds
            )

    def _load(self) -> None:
        with read_feed(self._database) as feed:
            fit = fits.published(feed, release())
        self.lacks_fit = fit is None
        if fit is None:
            return
        if fit.fitted_at > self._worker.newest.mark.position:
            wait([self._worker.follower.request()], LOOK_SECONDS)
        model = self._worker.newest
        mark, users, refreshed_at, scale = model.mark, model.users, model.refreshed_at, model.scale
        del model
        is_new = fit.refreshed_at != refreshed_at and self._passed_over != (fit.refreshed_at, scale)
        # A fit is large, so it is not read again and again beside a reload that takes minutes.
        if not is_new or fit.fitted_at > mark.position:
            return
        try:
            with read_feed(self._database) as feed:
                refresh = published_refresh(feed) if feed.has_passed(mark) else None
        except fits.Damaged:
            event(logging.WARNING, "fit discarded", reason="it is damaged")
            leases.ask(self._database, release())
            self._passed_over = fit.refreshed_at, scale
            return
        if refresh and refresh.fitted.scale != scale:
            self._passed_over = refresh.moment, scale
        elif refresh and self._adopt(refresh, users, own=False):
            event(logging.INFO, "fit loaded", position=refresh.mark.position)

    def _adopt(self, refresh: Refresh, users: object, *, own: bool) -> bool:
        """Its live signals catch up beside the worker, which then waits for their last steps."""
        worker, fitted_at = self._worker, refresh.mark.position
        with self._adopting, worker.watching() as (models, steps):
            model = models.pop()
            if model.users is not users or not model.can_use(refresh):
                return False
            if model.mark == refresh.mark:
                signals = model.signals_from(refresh)
            else:
                with read_feed(self._database) as feed:
                    if fitted_at < feed.journal_from or not feed.has_passed(model.mark):
                        return False
                    signals = model.signals_from(
                        refresh, feed.journal(fitted_at, model.mark.position)
                    )
            served, scale = model.refreshed_at, model.scale
            del model

            def finish(newest: Model) -> Model:
                is_overtaken = newest.refreshed_at != served or (worker.unpublished and not own)
                if is_overtaken or newest.users is not users or newest.scale != scale:
                    return newest
                worker.unpublished = refresh if own else None
                return newest.refitted(refresh, newest.following(signals, Step.joined(steps)))

            adopted = worker.revise(finish).refreshed_at == refresh.moment
        memory.give_back()
        return adopted

    def _look_after(self, token: int, answered: int) -> None:
        if (state := self._lease.state) and state.is_open(answered):
            leases.answer(self._database, token, answered)
        if time.monotonic() >= self._tidied_at + GRACE_SECONDS:
            self._tidied = fits.tidy(self._database, token, self._tidied)
            self._tidied_at = time.monotonic()

    def _watch(self) -> None:
        state, now = self._lease.state, time.monotonic()
        if self._lease.may_fit or state is None or state.seconds_left >= 0:
            self._attended_at = now
        elif now - self._attended_at > UNATTENDED_SECONDS and not self.sharer.is_requested:
            raise Unavailable(
                "no instance of this release fits, so lists grow old; run one without "
                "SLOPEONE_FIT=false"
            )
