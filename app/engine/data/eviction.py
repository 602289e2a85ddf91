"""Which events stay in memory when there is no room for all: the newest, and recent users'."""

from collections.abc import Iterable

import numpy as np

from app.domain.arrays import Int32s
from app.domain.rows import CHUNK_ROWS
from app.domain.times import NO_TIME
from app.engine.data import sparse_rows
from app.engine.data.sparse_rows import Entries, SparseRows

# Making room leaves it this full, and at most this full with the past of recent users.
REFILLED, FOR_RECENT_USERS = 7 / 8, 1 / 4
_SAMPLED = 100_000
_NO_BAR = NO_TIME - 1, 0


def newest(chunks: Iterable[Entries], room: int) -> list[Entries]:
    """It never holds more than the room and one chunk."""
    parts, held, bar = list[Entries](), 0, _NO_BAR
    for chunk in chunks:
        parts.append(_newer(chunk, bar))
        if (held := held + len(parts[-1].keys)) > room:
            bar = _bar(parts, held, int(REFILLED * room))
            for at, part in enumerate(parts):
                parts[at] = _newer(part, bar)
            held = sum(len(part.keys) for part in parts)
    return parts


def survivors(by_user: SparseRows, recent: Int32s, room: int) -> list[Entries]:
    """The histories of the first `recent` users, and the newest events of the others."""
    recent = recent[recent < len(by_user.size)]
    recent = recent[by_user.size[recent].cumsum() <= FOR_RECENT_USERS * room]
    stays, kept = np.zeros(len(by_user.size), np.bool_), int(by_user.size[recent].sum())
    stays[recent] = True
    others = list(sparse_rows.chunks(by_user, CHUNK_ROWS))
    parts = [part.take(stays[part.owners]) for part in others]
    for at, part in enumerate(others):
        others[at] = part.take(~stays[part.owners])
    bar = _bar(others, int(by_user.size.sum()) - kept, int(REFILLED * room) - kept)
    while others:
        parts.append(_newer(others.pop(), bar))
    return parts


def _bar(parts: list[Entries], size: int, wanted: int) -> tuple[int, int]:
    """A time and a user that about so many of these are newer than. Later users count as newer."""
    stride = size // _SAMPLED + 1
    users, _, _, times = Entries.joined([part.take(slice(0, None, stride)) for part in parts])
    if wanted // stride >= len(times):
        return _NO_BAR
    last_out = np.lexsort((users, times))[-1 - wanted // stride]
    return times.item(last_out), users.item(last_out)


def _newer(entries: Entries, bar: tuple[int, int]) -> Entries:
    if bar == _NO_BAR:
        return entries
    times, (moment, user) = entries.times, bar
    return entries.take((times > moment) | ((times == moment) & (entries.owners > user)))
