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
            except BlockingIOError, FileNotFoundError:
                continue
            except OSError:
                pass  # This file system cannot lock a folder, so nobody will remove it either.
            if folder.exists():
                break
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


class _ServerFolder:
    """A server's temporary files, which go without unwinding, or at the start after a kill."""

    def __init__(self) -> None:
        self._held: ExitStack | None = None
        self._parent: Path | None = None
        self._made: tuple[Path, os.stat_result] | None = None

    def use(self, until: ExitStack) -> None:
        self._held = until.enter_context(ExitStack())
        with suppress(OSError):  # With nowhere to write, all but uploads still works.
            self.restore()

    def restore(self) -> None:
        """A cleaner may have removed it, and then anyone may have taken its name."""
        if self._held is None:
            return
        with suppress(OSError):
            if self._made and os.path.samestat(self._made[0].lstat(), self._made[1]):
                return
        self._held.close()
        self._made, self._parent = None, self._parent or Path(tempfile.gettempdir())
        self._parent.mkdir(parents=True, exist_ok=True)
        folder = self._held.enter_context(scratch(self._parent, "slopeone-serve-"))
        self._made, tempfile.tempdir = (folder, folder.lstat()), str(folder)


server_folder = _ServerFolder()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
