"""What readers work out from the catalogue or a fit, and keep for each other, within a budget."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

MOST_BYTES = 64 * 2**20
# So that many small ones are bounded too. It covers a filter's text and tree.
LEAST_BYTES = 2**15


class Derived:
    """The one that has gone unused for longest leaves first."""

    def __init__(self) -> None:
        self._kept = OrderedDict[Hashable, tuple[Any, int]]()
        self._bytes, self._lock = 0, threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._kept:
                return None
            self._kept.move_to_end(key)
            return self._kept[key][0]

    def put(self, key: Hashable, value: object, size: int) -> None:
        size = max(size, LEAST_BYTES)
        with self._lock:
            self._bytes += size - self._kept.pop(key, (None, 0))[1]
            self._kept[key] = value, size
            while self._bytes > MOST_BYTES and len(self._kept) > 1:
                self._bytes -= self._kept.popitem(last=False)[1][1]
