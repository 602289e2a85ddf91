"""What `slopeone serve` and `uvicorn app.main:app` do for the process as a whole."""

import logging
import os
import sys
from contextlib import ExitStack
from typing import NoReturn

from app.domain.errors import Refusal
from app.service import logs


def give_up(leaving: ExitStack, error: Exception) -> NoReturn:
    """Ends a start that has failed."""
    if isinstance(error, Refusal):
        print(f"slopeone: {error}", file=sys.stderr)
    else:
        logs.release()
        logs.event(logging.ERROR, "crashed", error)
    leave(leaving, 1)


def leave(leaving: ExitStack, status: int = 0) -> NoReturn:
    """At once: the compiler, a refresh or an import may be running, and none leaves harm behind."""
    leaving.close()
    sys.stderr.flush()
    os._exit(status)
