"""Serving the application until a signal ends it."""

import logging
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NoReturn

import uvicorn

from app.api.access import HOW_TO_MAKE_A_KEY, is_loopback
from app.api.application import create_app
from app.api.protocol import BoundedProtocol
from app.domain.errors import InvalidInput
from app.domain.scratch import scratch
from app.engine.warmup import warm_up
from app.service import logs
from app.service.service import Service
from app.settings import Settings

# With the service's own two seconds, this stays inside the ten that container runtimes allow.
DRAIN_SECONDS = 6
# Longer than proxies keep an idle connection, so that they close it, never we under a request.
KEEP_ALIVE_SECONDS = 75


def serve(
    settings: Settings, host: str, port: int, cleanup: Callable[[], None] = lambda: None
) -> NoReturn:
    if not (is_loopback(host) or settings.full_keys or settings.read_keys):
        raise InvalidInput(f"serving on {host} needs a key; {HOW_TO_MAKE_A_KEY}")
    logs.configure(settings.log_level)
    check_address(host, port)
    leaving = ExitStack()
    leaving.callback(cleanup)
    # The first process of a container ignores a signal that has no handler.
    signal.signal(signal.SIGTERM, lambda *_: _exit(leaving))
    service = Service(settings)
    keep_temporary_files_together(leaving)
    logs.event(logging.INFO, "starting", note="the first start compiles for up to a minute")
    warm_up()
    config = uvicorn.Config(
        create_app(lambda: service),
        host=host,
        port=port,
        http=BoundedProtocol,
        ws="none",
        log_config=None,
        log_level=settings.log_level,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run()
    _exit(leaving)


def keep_temporary_files_together(until: ExitStack) -> None:
    """So that they can be removed without unwinding, or by the next start after a kill."""
    with suppress(OSError):  # With nowhere to write, all but uploads still works.
        parent = Path(tempfile.gettempdir())
        tempfile.tempdir = str(until.enter_context(scratch(parent, "slopeone-serve-")))


def check_address(host: str, port: int) -> None:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InvalidInput(
            f"cannot listen on {host}:{port} ({reason}); choose another --host or --port"
        ) from None


def _exit(leaving: ExitStack) -> NoReturn:
    """At once: a refresh or an import may be running, and neither leaves anything half done."""
    leaving.close()
    sys.stderr.flush()
    os._exit(0)
