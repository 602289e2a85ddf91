"""For `uvicorn app.main:app`, which does what `slopeone serve` does."""

import atexit
import os
import sys
from contextlib import ExitStack

from app.api.application import create_app
from app.api.server import keep_temporary_files_together
from app.domain.errors import Refusal
from app.service import logs
from app.service.service import Service
from app.settings import load_settings


def _start() -> Service:
    try:
        settings = load_settings()
        logs.configure(settings.log_level)
        service = Service(settings)
    except Refusal as refusal:
        # An exception would reach the user as the server's traceback.
        print(f"slopeone: {refusal}", file=sys.stderr, flush=True)
        os._exit(1)
    leaving = ExitStack()
    atexit.register(leaving.close)
    keep_temporary_files_together(leaving)
    return service


app = create_app(_start)
