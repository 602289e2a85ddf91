"""Commands that check the service's answers."""

from contextlib import closing
from typing import Annotated

import typer


def evaluate() -> None:
    pass


def verify(
    url: Annotated[str, typer.Option(help="The running service.")] = "http://127.0.0.1:8000",
) -> None:
    """Compare a running service with a rebuild from the database; exit 1 on a difference."""
    from app.service import verify
    from app.service.startup import connect_to_existing
    from app.settings import load_settings

    settings = load_settings()
    with closing(connect_to_existing(settings)) as database:
        position, ratings, parts = verify.verify(
            database, url, next(iter(settings.full_keys), None)
        )
    if parts:
        print(f"At position {position} the service differs from a rebuild in: {', '.join(parts)}")
        raise typer.Exit(1)
    print(f"At position {position} the service equals a rebuild from {ratings:,} ratings")
