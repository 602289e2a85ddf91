"""For `uvicorn app.main:app`, which does what `slopeone serve` does."""

import atexit
from contextlib import ExitStack
from functools import partial
from typing import Any

from fastapi import FastAPI

from app.api.application import create_app
from app.api.process import give_up
from app.api.protocol import raise_descriptor_limit
from app.api.starting import Start
from app.domain.scratch import server_folder
from app.service import logs
from app.service.site import Site
from app.settings import load_settings

_leaving = ExitStack()
atexit.register(_leaving.close)


def _make_site() -> Site:
    settings = load_settings()
    logs.configure(settings.log_level)
    server_folder.use(_leaving)
    raise_descriptor_limit()
    return Site(settings)


def make_app(**options: Any) -> FastAPI:
    """`options` go to FastAPI, such as `dependencies` and `telemetry`."""
    return create_app(_make_site, Start(partial(give_up, _leaving)), **options)


app = make_app()
