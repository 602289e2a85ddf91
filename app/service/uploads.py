"""An import whose file arrives as the body of a request."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Literal, get_args

from app import files
from app.domain.errors import Unavailable
from app.domain.scratch import server_folder
from app.service.imports import ScaleRequest, Summary, import_files
from app.service.site import RELOAD_WAIT_SECONDS, Site

# Each upload takes disk space while it waits for its turn.
MOST_UPLOADS = 4
FileKind = Literal["ratings", "items", "events"]


async def import_upload(
    site: Site,
    body: AsyncIterator[bytes],
    scale: ScaleRequest,
    options: files.ReadOptions,
    *,
    kind: FileKind,
    sync: bool = False,
    dry_run: bool = False,
) -> Summary:
    site.health.require_database()
    if site.uploads >= MOST_UPLOADS:
        raise Unavailable(f"{MOST_UPLOADS} imports are under way; send this one when they are done")

    def show(share: float) -> None:
        site.import_progress = share

    def run(path: Path) -> dict[str, Summary]:
        """Imports take turns, so the progress is this one's for just as long as it runs."""
        ratings, items, events = (path if kind == one else None for one in get_args(FileKind))
        try:
            return import_files(
                site.database,
                site.settings,
                ratings,
                items,
                scale,
                options,
                show,
                events=events,
                sync=sync,
                dry_run=dry_run,
            )
        finally:
            site.import_progress = None

    site.uploads += 1
    try:
        server_folder.restore()
        with NamedTemporaryFile(prefix="slopeone-upload-") as upload:
            async for part in body:
                await asyncio.to_thread(upload.write, part)
            upload.flush()
            summaries = await site.executors.imports.run(run, Path(upload.name))
    except OSError as error:
        raise Unavailable(
            f"the upload could not be kept: {error.strerror}; send it again, "
            "or set the service's TMPDIR to a writable folder with room"
        ) from None
    finally:
        site.uploads -= 1
    if not dry_run:
        await site.catch_up(
            RELOAD_WAIT_SECONDS, "the file is stored, but not yet applied; see /stats"
        )
    return summaries.popitem()[1]
