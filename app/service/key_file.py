"""The key that a service makes for itself when none is set."""

import fcntl
import os
import secrets
from pathlib import Path
from typing import TextIO

from platformdirs import user_state_path

from app.domain.errors import InvalidInput


def ensure_key() -> tuple[str, Path]:
    """The key and its file. Instances that start together get the same one."""
    if (path := _path()) is None:
        raise InvalidInput("there is no home folder to keep a key in; set SLOPEONE_API_KEY")
    try:
        return find_key() or _make_key(path), path
    except OSError as error:
        raise InvalidInput(
            f"cannot keep a key in {path} ({error.strerror}); set SLOPEONE_API_KEY"
        ) from None


def find_key() -> str | None:
    if (path := _path()) is None or not path.exists():
        return None
    with path.open(errors="surrogateescape") as file:
        return _read(file, path) or None


def _path() -> Path | None:
    """Not in the cache folder, which may be deleted or shared."""
    try:
        folder = user_state_path("slopeone")
    except RuntimeError:
        return None
    return folder / "api-key" if folder.is_absolute() else None


def _make_key(path: Path) -> str:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if not (key := _read(file, path)):
            key = secrets.token_hex(32)
            print(key, file=file, flush=True)
            os.fsync(file.fileno())
        return key


def _read(file: TextIO, path: Path) -> str:
    """Locks the file until it is closed, so that no half-written key is read."""
    status = os.fstat(file.fileno())
    if status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise InvalidInput(
            f"other users have access to the key in {path}; delete the file to get a new key, "
            "or make it yours alone with `chmod 600`"
        )
    fcntl.flock(file, fcntl.LOCK_EX if file.writable() else fcntl.LOCK_SH)
    file.seek(0)
    return file.read().strip()
