"""One site's state: its database, its model, and the parts that keep the two in step."""

import asyncio

from app.domain.errors import Unavailable
from app.engine.model import Model
from app.service.executor import Executors
from app.service.health import Health
from app.service.histories import Histories
from app.service.lease import Lease
from app.service.sharing import Sharing
from app.service.snapshot import Snapshots
from app.service.startup import check_settings, prepare_database
from app.service.tally import Tally
from app.service.upkeep import Upkeep
from app.service.worker import Worker
from app.service.writer import Writer
from app.settings import Settings

POSITION_WAIT_SECONDS = 5
RELOAD_WAIT_SECONDS = 120


class Site:
    """Nothing in it moves until `runtime.running` starts its threads."""

    def __init__(self, settings: Settings) -> None:
        check_settings(settings)
        self.settings = settings
        self.database = prepare_database(settings)
        self.health = Health()
        snapshots = Snapshots(settings.cache_dir, self.database.name)
        self.lease = Lease(self.database, settings, self.health)
        self.worker = Worker(self.database, snapshots, self.lease, self.health, settings)
        self.sharing = Sharing(self.database, self.worker, self.lease, self.health)
        self.upkeep = Upkeep(
            self.database, self.worker, snapshots, self.lease, self.sharing, self.health
        )
        self.writer = Writer(self.database, self.worker, self.health)
        self.tally = Tally(self.database, self.worker, self.health)
        self.executors = Executors()
        self.histories = Histories(
            self.database, self.worker, self.health, self.executors.histories
        )
        self.uploads = 0
        # From 0 to 1 while an upload is being imported.
        self.import_progress: float | None = None

    @property
    def loaded(self) -> Model | None:
        """The current model, without waiting for one."""
        return self.worker.model

    @property
    def lag(self) -> int:
        """How many positions the database is ahead of the model."""
        return self.worker.lag

    async def model(self, min_position: int | None = None) -> Model:
        """After one round of the worker, a position is applied or is not in the database."""
        model = self.worker.model
        if model is None or (min_position or 0) > model.mark.position:
            late = f"position {min_position} is not applied yet" if model else "still loading"
            del model  # The writer would have to copy what that version shares.
            await self.catch_up(POSITION_WAIT_SECONDS, f"{late}; try again")
            model = self.worker.newest
        return model

    async def model_for(self, user_id: str | None, min_position: int | None) -> tuple[Model, bool]:
        """For a user's list, and whether it has their whole history."""
        model = await self.model(min_position)
        if user_id is None or model.events.held == model.events.count:
            return model, True
        if (user := model.user_key(user_id)) is not None:
            self.histories.note(user)
        if not model.events.lacks(user):
            return model, True
        del model
        return await self.histories.model_for(user_id)

    async def catch_up(self, seconds: float, otherwise: str) -> None:
        done, _ = await asyncio.wait([self.worker.follower.completion()], timeout=seconds)
        if not done:
            raise Unavailable(otherwise)
