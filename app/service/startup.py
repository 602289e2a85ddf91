"""Checking the settings, and opening the database as they describe it."""

from app.domain.errors import InvalidInput
from app.settings import Settings
from app.store.database import Database
from app.store.feed import read_feed
from app.store.opening import open_database
from app.store.scale import set_scale
from app.store.transaction import transaction


def check_settings(settings: Settings) -> None:
    """What only a service needs to be right."""
    # The engine takes longer to import than most commands take to run.
    from app.engine.predictions import ALGORITHMS

    if settings.algorithm not in ALGORITHMS:
        raise InvalidInput(f"SLOPEONE_ALGORITHM must be one of {', '.join(ALGORITHMS)}")
    for name, given, keys in (
        ("SLOPEONE_API_KEY", settings.api_key, settings.full_keys),
        ("SLOPEONE_READ_API_KEY", settings.read_api_key, settings.read_keys),
    ):
        if given.get_secret_value() and not keys:
            raise InvalidInput(f"{name} holds only blanks and commas; give a key, or unset it")
    if set(settings.full_keys) & set(settings.read_keys):
        raise InvalidInput(
            "a key in SLOPEONE_READ_API_KEY is also in SLOPEONE_API_KEY, so it could write; "
            "give each its own"
        )


def connect(settings: Settings) -> Database:
    return open_database(settings.database_url.get_secret_value(), settings.database_schema)


def connect_to_existing(settings: Settings) -> Database:
    """For commands that only read: a slip in the address must not pass for an empty database."""
    return open_database(
        settings.database_url.get_secret_value(), settings.database_schema, create=False
    )


def prepare_database(settings: Settings) -> Database:
    """Migrated, and with the scale of the settings stored."""
    database = connect(settings)
    try:
        with read_feed(database) as feed:
            scale = settings.scale(feed.scale)
        if scale != feed.scale:
            with transaction(database) as current:
                set_scale(current, scale, force=True)
    except BaseException:
        database.close()
        raise
    return database
