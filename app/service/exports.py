"""Writing what is stored to files that import reads back."""

from typing import BinaryIO

from app import files
from app.domain.formats import Form
from app.store.database import Database
from app.store.feed import read_feed
from app.store.histories import all_events
from app.store.records.events import EVENTS
from app.store.records.ratings import RATINGS


def export(
    database: Database,
    ratings: tuple[BinaryIO, Form] | None,
    items: tuple[BinaryIO, Form] | None,
    events: tuple[BinaryIO, Form] | None,
) -> None:
    """All from one position."""
    with read_feed(database) as feed:
        names = feed.everything(but=[RATINGS, EVENTS])
        records = [names.items[key] for key in range(len(names.items))]
        user_ids = list(names.users.values()) if ratings or events else []
        item_ids = [record.item_id for record in records]
        if ratings:
            files.write_ratings(*ratings, user_ids, item_ids, feed.rating_chunks())
        if events:
            pages = all_events(feed.session)
            files.write_events(*events, user_ids, item_ids, names.event_types, pages)
        if items:
            listed = (record.as_update() for record in records if record.listed)
            files.write_catalogue(*items, listed)
