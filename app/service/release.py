"""The name of this engine. A snapshot or a fit is read only by the one that wrote it."""

import hashlib
from functools import cache
from pathlib import Path

import app


@cache
def release() -> str:
    """Installs from git share a version number, so the engine's source counts too."""
    package = Path(app.__file__).parent
    patterns = "engine/**/*.py", "domain/*.py", "service/snapshot.py", "store/fits.py"
    sources = sorted(path for pattern in patterns for path in package.glob(pattern))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    return f"{app.__version__}+{digest.hexdigest()[:16]}"
