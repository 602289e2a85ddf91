"""Which items a list may hold. A filter is asked about a few items, and marks no catalogue."""

from collections.abc import Sequence
from math import prod
from operator import attrgetter

import numpy as np

from app.domain.arrays import Bools, Int32s, keys_of
from app.engine.compiled import kernel, key_index, wide
from app.engine.data.matches import Matches
from app.engine.hashing import holds, key_set
from app.engine.model import Model
from app.engine.query import ListQuery, Seen
from app.engine.rules.groups import AnyOf, Group

# Up to this many items, scoring all that pass is about as quick as asking the sources for theirs.
NARROW = 2_048
# Asking about this many takes as long as scoring a few hundred.
QUICK_TO_SIFT = 16_384
# So many exclusions are mostly repeats, and hashing them all took half of a crawler's list.
_MANY_EXCLUDED = 20_000
_SIZE = attrgetter("size")
_LAST_BITS = 4_095


class Filter:
    """An item must exist, be neither hidden nor excluded, and be in each of `groups`.

    The smallest group comes first. `counts` and `events` count each item's ratings and events.
    """

    __slots__ = (
        "counts",
        "events",
        "excluded",
        "excluded_set",
        "groups",
        "hidden",
        "listed",
        "narrow",
    )

    def __init__(
        self,
        counts: Int32s,
        events: Int32s,
        listed: Bools,
        hidden: Bools,
        excluded: Int32s,
        groups: Sequence[Group] = (),
        narrow: int = NARROW,
    ) -> None:
        self.counts, self.events, self.listed, self.hidden = counts, events, listed, hidden
        self.narrow = narrow
        self.excluded, self.excluded_set = excluded, key_set(excluded)
        self.groups = sorted(groups, key=_SIZE) if groups else []

    @classmethod
    def of(cls, model: Model, query: ListQuery, excluded: Int32s, only: Int32s | None) -> Filter:
        """`excluded` and `only` come from the user's history."""
        catalogue = model.catalogue
        groups: list[Group] = []
        for name in set(query.require_category):
            groups.append(AnyOf(catalogue.in_category(name)))
        for expression in query.filters:
            groups.append(Matches(catalogue, expression))
        if query.category:
            groups.append(AnyOf(*map(catalogue.in_category, set(query.category))))
        if query.candidates is not None:
            groups.append(AnyOf(np.unique(catalogue.keys(query.candidates))))
        if only is not None:
            groups.append(AnyOf(only))
        dismissed = model.dismissed_by(query.user_id)
        ids = query.exclude if query.similar_to is None else [*query.exclude, query.similar_to]
        if ids or dismissed or query.cart:
            others = catalogue.keys([*ids, *query.cart]), np.fromiter(dismissed, np.int32)
            excluded = np.concatenate((excluded, *others))
        if len(excluded) > _MANY_EXCLUDED:
            marks = np.zeros(len(catalogue.listed), np.bool_)
            marks[excluded] = True
            excluded = keys_of(marks)
        counts = model.ratings.by_item.size, model.events.item_counts
        narrow = NARROW if only is None else max(len(only), NARROW)
        return cls(*counts, catalogue.listed, catalogue.hidden, excluded, groups, narrow)

    def without(self, items: Int32s) -> Filter:
        return self._with(np.concatenate((self.excluded, items)), self.groups)

    def within(self, group: Group) -> Filter:
        return self._with(self.excluded, [*self.groups, group])

    def without_groups(self) -> Filter:
        return self._with(self.excluded, ())

    def _with(self, excluded: Int32s, groups: Sequence[Group]) -> Filter:
        flags = self.counts, self.events, self.listed, self.hidden
        return Filter(*flags, excluded, groups, self.narrow)

    def allows(self, items: Int32s, raters: int = 0, *, met: bool = False) -> Bools:
        """Only items with at least so many raters, and if `met`, with a rating or an event."""
        flags = self.counts, self.events, self.listed, self.hidden
        allowed = _allows(*flags, self.excluded_set, raters, met, items)
        for group in self.groups:
            group.restrict(items, allowed)
        return allowed

    def keep(self, items: Int32s, raters: int = 0, *, met: bool = False) -> Int32s:
        return items[self.allows(items, raters, met=met)]

    def is_narrow(self) -> bool:
        return bool(self.groups) and self.groups[0].size <= self.narrow

    def share(self) -> float:
        """Of the catalogue that passes, if the groups have nothing to do with each other."""
        return prod(min(group.size / len(self.listed), 1) for group in self.groups)

    def few_that_are_met(self) -> Int32s | None:
        """The allowed items with a rating or an event, if they are quick to find and to score."""
        if self.groups[0].size > QUICK_TO_SIFT:
            return None
        items = self.keep(self.members(), met=True)
        return items if len(items) <= NARROW else None

    def members(self) -> Int32s:
        """Of its smallest group. No other item can pass."""
        return self.groups[0].keys()


def unknown_candidates(model: Model, query: ListQuery) -> set[str]:
    """The candidates that do not exist here and that no filter rules out."""
    if query.candidates is None or query.category or query.require_category or query.filters:
        return set()
    visited = {
        item for item, kind in query.events if kind in query.seen_type or not query.seen_type
    }
    unknown = {item_id for item_id in query.candidates if model.item_key(item_id) is None}
    dismissed = (model.catalogue.vocabulary.ids[key] for key in model.dismissed_by(query.user_id))
    rated = () if query.include_rated else query.ratings or ()
    if query.seen is not Seen.INCLUDE:
        unknown = unknown & visited if query.seen is Seen.ONLY else unknown - visited
    return unknown.difference(query.exclude, query.cart, dismissed, rated)


@kernel
def _allows(
    counts: Int32s,
    events: Int32s,
    listed: Bools,
    hidden: Bools,
    excluded: Int32s,
    raters: int,
    met: bool,
    items: Int32s,
) -> Bools:
    # Most items are not excluded, and their key's last bits tell that more quickly than the set.
    suspect, allowed = np.zeros(_LAST_BITS + 1, np.bool_), np.empty(len(items), np.bool_)
    for key in excluded:
        suspect[key_index(key & _LAST_BITS)] = True
    for at in range(len(items)):
        item = key_index(items[at])
        exists = counts[item] > 0 or events[item] > 0 or (listed[item] and not met)
        allowed[at] = exists & (counts[item] >= raters) & ~hidden[item]
        if suspect[key_index(item & _LAST_BITS)] and holds(excluded, wide(item)):
            allowed[at] = False
    return allowed
