"""Where snapshots and compiled kernels live. Kernels need it at import, before any settings."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("SLOPEONE_CACHE_DIR") or user_cache_path("slopeone"))
