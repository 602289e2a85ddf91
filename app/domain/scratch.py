"""Temporary folders that do not outlast a killed process for long: they can hold users' ids."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def scratch(parent: Path, prefix: str) -> Iterator[Path]:
    """A new folder, locked while in use. Those with this prefix and no lock are removed."""
    for old in parent.glob(f"{prefix}*"):
        with suppress(OSError), _locked(old):
            shutil.rmtree(old)
    with ExitStack() as stack:
        while True:
            folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
            # Until it is locked, another process can take it for abandoned.
            try:
                stack.enter_context(_locked(folder))
            except (BlockingIOError, FileNotFoundError):
                continue
            except OSError:
                pass  # This file system cannot lock a folder, so nobody will remove it either.
            if folder.exists():
                break
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


def keep_temporary_files_together(until: ExitStack) -> None:
    """So that they can be removed without unwinding, or by the next start after a kill."""
    with suppress(OSError):  # With nowhere to write, all but uploads still works.
        parent = Path(tempfile.gettempdir())
        tempfile.tempdir = str(until.enter_context(scratch(parent, "slopeone-serve-")))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
