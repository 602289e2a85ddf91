"""The items that each user has turned down."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rpds import HashTrieMap

_NONE = frozenset[int]()


@dataclass(frozen=True, slots=True)
class Dismissals:
    """One version. A change copies the sets of the users that it touches, and no others."""

    by_user: HashTrieMap[int, frozenset[int]] = field(default_factory=HashTrieMap)
    # Whoever has at some time dismissed each item, for when it is deleted. Only the writer looks.
    _by_item: dict[int, array[int]] = field(default_factory=lambda: defaultdict(lambda: array("i")))

    def of(self, user: int) -> frozenset[int]:
        return self.by_user.get(user, _NONE)

    def after(
        self,
        changed: Mapping[tuple[int, int], bool],
        erased_users: Iterable[int] = (),
        deleted_items: Iterable[int] = (),
    ) -> Dismissals:
        """`changed` says of each (user, item) whether it is dismissed now."""
        edits: dict[int, dict[int, bool]] = defaultdict(dict)
        for (user, item), active in changed.items():
            edits[user][item] = active
            if active:
                self._by_item[item].append(user)
        for item in deleted_items:
            for user in self._by_item.pop(item, ()):
                edits[user][item] = False
        by_user = self.by_user
        for user, edit in edits.items():
            items = self.of(user).difference(edit).union(filter(edit.get, edit))
            by_user = by_user.insert(user, items) if items else by_user.discard(user)
        for user in erased_users:
            by_user = by_user.discard(user)
        return Dismissals(by_user, self._by_item)
