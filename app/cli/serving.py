"""Commands that serve."""

from typing import Annotated

import typer

Host = Annotated[str, typer.Option(help="Any address but loopback needs SLOPEONE_API_KEY.")]
Port = Annotated[int, typer.Option(min=0, max=65_535)]


def serve(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Migrate the database and serve."""
    from app.api import server
    from app.settings import load_settings

    server.serve(load_settings(), host, port)


def compile_() -> None:
    """Compile the kernels into the cache folder, so that the first start is quick."""
    from app.engine.warmup import warm_up

    warm_up()
