"""Where snapshots and compiled kernels live. Kernels need it at import, before any settings."""

import os
from pathlib import Path

from platformdirs import site_cache_path, user_cache_path


def cache_folder() -> Path:
    try:
        return Path(os.environ.get("SLOPEONE_CACHE_DIR") or user_cache_path("slopeone"))
    except RuntimeError:  # A container's user may have no home.
        return site_cache_path("slopeone")


def unwritable(folder: Path, error: OSError) -> str:
    return (
        f"cannot write to the cache folder {folder} ({error.strerror}), so starts are slow; "
        "set SLOPEONE_CACHE_DIR to a writable folder with room"
    )
