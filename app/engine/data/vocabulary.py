"""Between item ids and keys. Requests name many items, so these are plain strings in a dict."""

from collections.abc import Mapping


class Vocabulary:
    """Shared by every version of the model, which is safe because a key is never reused."""

    def __init__(self) -> None:
        self.keys: dict[str, int] = {}
        self.ids: list[str | None] = []

    def learn(self, ids: Mapping[int, str | None]) -> None:
        """Add ids; None forgets the id of that key."""
        self.ids.extend([None] * (max(ids, default=-1) + 1 - len(self.ids)))
        for key, new in ids.items():
            old, self.ids[key] = self.ids[key], new
            if new is not None:
                self.keys[new] = key
            elif old is not None and self.keys.get(old) == key:
                del self.keys[old]
