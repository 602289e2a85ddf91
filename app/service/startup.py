"""Opening the database as the settings describe it."""

from app.settings import Settings
from app.store.database import Database
from app.store.feed import read_feed
from app.store.opening import open_database
from app.store.ratings import set_scale
from app.store.transaction import transaction


def connect(settings: Settings) -> Database:
    return open_database(settings.database_url.get_secret_value())


def connect_to_existing(settings: Settings) -> Database:
    """For commands that only read: a slip in the address must not pass for an empty database."""
    return open_database(settings.database_url.get_secret_value(), create=False)


def prepare_database(settings: Settings) -> Database:
    """Migrated, and with the scale of the settings stored."""
    database = connect(settings)
    try:
        with read_feed(database) as feed:
            scale = settings.scale(feed.scale)
        if scale != feed.scale:
            with transaction(database) as current:
                set_scale(current, scale)
    except BaseException:
        database.close()
        raise
    return database
