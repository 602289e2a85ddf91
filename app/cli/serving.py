"""Commands that serve."""

import os
import signal
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from app.domain.errors import Unavailable
from app.domain.scratch import scratch

Host = Annotated[str, typer.Option(help="Any address but loopback needs SLOPEONE_API_KEY.")]
Port = Annotated[int, typer.Option(min=0, max=65_535)]
# Not 0: the demo has to know its address to print it.
KnownPort = Annotated[int, typer.Option(min=1, max=65_535)]
NoKey = Annotated[
    bool,
    typer.Option(
        "--no-key", help="For development: unless a key is set, serve local callers without one."
    ),
]
_OWN_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(host: Host = "127.0.0.1", port: Port = 8000, no_key: NoKey = False) -> None:
    """Migrate the database and serve."""
    from app.api import server
    from app.settings import load_settings

    settings = load_settings()
    server.serve(settings.model_copy(update={"no_key": no_key or settings.no_key}), host, port)


def demo(host: Host = "127.0.0.1", port: KnownPort = 8000) -> None:
    """Serve a generated shop from a temporary database, as `serve --no-key` would."""
    from app.api import server
    from app.service import compiling
    from app.service.demo import stock_shop
    from app.settings import load_settings

    settings = load_settings().model_copy(update={"no_key": True})
    server.check_address(host, port)
    _unwind_on_signals()
    compiling.begin()
    with ExitStack() as stack:
        folder = stack.enter_context(scratch(Path(tempfile.gettempdir()), "slopeone-demo-"))
        print("Stocking the demo shop. All of its data is generated.", flush=True)
        settings = stock_shop(folder, settings)
        announced = (_OWN_ADDRESS.get(host, host), port, settings.has_keys)
        threading.Thread(target=_announce, args=announced, daemon=True).start()
        server.serve(settings, host, port, stack.close)


def compile_() -> None:
    """Compile the kernels into the cache folder, so that the first start is quick."""
    from app.engine.kernel_cache import KernelCache
    from app.service.compiling import compile_everything

    compile_everything()
    if KernelCache.problem:
        raise Unavailable(KernelCache.problem)


def _unwind_on_signals() -> None:
    """By default, a kill or a closed terminal would end the process before it has cleaned up."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def _announce(host: str, port: int, has_keys: bool) -> None:
    """Waits until the server is ready, so that nobody is sent to an error page."""
    import webbrowser

    while not _is_ready(host, port):
        time.sleep(0.2)
    _wait_for_kernels()
    url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
    print(f"The demo shop is at {url}\nCtrl+C stops it, and nothing is kept.", flush=True)
    if not has_keys:
        print("It is a development server (--no-key): local callers need no key.", flush=True)
    if sys.stdout.isatty() and _has_desktop():
        webbrowser.open(f"{url}#/try")


def _wait_for_kernels() -> None:
    """The console's first page gives reasons, whose kernels come after those of default lists."""
    from app.service.compiling import compile_everything

    compile_everything()


def _is_ready(host: str, port: int) -> bool:
    from http.client import HTTPConnection

    with suppress(OSError), closing(HTTPConnection(host, port)) as connection:
        connection.request("GET", "/ready")
        return connection.getresponse().status == 200
    return False


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser over the log."""
    if "SSH_CONNECTION" in os.environ:
        return False
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.platform == "darwin" or bool(display)
