"""The lock that all writers of one file share.

Up to SQLite 3.51.2, two connections that write or checkpoint at once can corrupt the database.
The holder shows signs of life in the lock's file, so that others can tell a long write, which is
worth waiting for, from a frozen one.
"""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from app.domain.errors import Unavailable

FROZEN_SECONDS = 4
PULSE_SECONDS = 0.5
RETRY_SECONDS = 0.001
_SIGN = b"%10d %20d\n"
_NO_SIGN = b" " * len(_SIGN % (0, 0))


class WriteLock:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._held: FileIO | None = None
        self._guard, self._closed = threading.Lock(), threading.Event()
        self._pulse: threading.Thread | None = None
        # The holder's last sign, and since when it has been seen.
        self._seen = b"", 0.0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._open() as file:
            while not self._try(file):
                time.sleep(RETRY_SECONDS)
            self._hold(file)
            try:
                yield
            finally:
                self._hold(None)
                # A holder that gives no sign must not be taken for this process.
                with suppress(OSError):
                    os.pwrite(file.fileno(), _NO_SIGN, 0)

    def check(self) -> None:
        """Raises while a frozen process has the lock."""
        with self._open() as file:
            self._try(file)

    def close(self) -> None:
        self._closed.set()

    def _open(self) -> FileIO:
        try:
            return FileIO(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666), "r+")
        except OSError as error:
            raise Unavailable(f"cannot write to {self._path.parent}: {error.strerror}") from None

    def _try(self, file: FileIO) -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._seen = b"", 0.0
            return True
        sign, (last, since) = os.pread(file.fileno(), len(_NO_SIGN), 0), self._seen
        if sign != last or not since:
            self._seen = sign, time.monotonic()
        elif time.monotonic() - since > FROZEN_SECONDS:
            pid = sign[:10].strip().decode(errors="replace")
            holder = f"process {pid} is frozen" if pid else "another program gives no sign of life"
            raise Unavailable(
                f"{holder} while it holds the database's lock, {self._path}; let it go on or end "
                "it, which loses nothing that was stored"
            )
        return False

    def _hold(self, file: FileIO | None) -> None:
        with self._guard:
            self._held = file
            if self._pulse is None:
                self._pulse = threading.Thread(target=self._beat, name="lock", daemon=True)
                self._pulse.start()
        self._sign()

    def _beat(self) -> None:
        while not self._closed.wait(PULSE_SECONDS):
            self._sign()

    def _sign(self) -> None:
        # A full disk is for the write itself to report.
        with self._guard, suppress(OSError):
            if self._held:
                os.pwrite(self._held.fileno(), _SIGN % (os.getpid(), time.monotonic_ns()), 0)
