"""A model from the database: its records, and the fit that is published there."""

from collections.abc import Iterable
from contextlib import suppress

from app.domain.changes import Changes
from app.domain.events import EventRows
from app.engine.data.events import BYTES_AN_EVENT, Events
from app.engine.model import Model
from app.engine.rating.tables import Tables
from app.engine.refresh import Refresh
from app.service.release import release
from app.settings import Settings
from app.store import fits
from app.store.feed import Feed
from app.store.records.events import EVENTS


def room_for_events(settings: Settings) -> int:
    return int(settings.event_memory_mb * 2**20) // BYTES_AN_EVENT


def stored_model(feed: Feed, tables: Tables, room: int) -> Model:
    """It has no fit and no live signals yet."""
    everything = feed.everything(but=[EVENTS])
    return model_of(everything, feed.event_chunks(everything), tables, room)


def model_of(everything: Changes, chunks: Iterable[EventRows], tables: Tables, room: int) -> Model:
    shape = len(everything.users), len(everything.items)
    events = Events.build(chunks, everything.event_types, shape, room)
    return Model.without_signals(everything, tables, events)


def published_refresh(feed: Feed) -> Refresh | None:
    """Raises `fits.Damaged`."""
    fit = fits.published(feed, release())
    return fit and Refresh.from_arrays(fits.read_arrays(feed, release(), fit))


def with_published_fit(model: Model, feed: Feed) -> Model | None:
    """For a model at the feed's position. None if there is no fit that it can use."""
    with suppress(fits.Damaged):
        if (refresh := published_refresh(feed)) and model.can_use(refresh):
            journal = feed.journal(refresh.mark.position, model.mark.position)
            return model.refitted(refresh, model.signals_from(refresh, journal))
    return None
