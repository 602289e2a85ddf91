"""For `uvicorn app.main:app`, which does what `slopeone serve` does."""

import os
import sys

from app.api.application import create_app
from app.domain.errors import Refusal
from app.service import logs
from app.service.service import Service
from app.settings import load_settings


def _start() -> Service:
    try:
        settings = load_settings()
        logs.configure(settings.log_level)
        return Service(settings)
    except Refusal as refusal:
        # An exception would reach the user as the server's traceback.
        print(f"slopeone: {refusal}", file=sys.stderr, flush=True)
        os._exit(1)


app = create_app(_start)
