"""Joining the pages of a table that may fill much of the memory."""

from collections.abc import Iterable

import numpy as np

from app.domain.rows import Columnar


def gathered[Rows: Columnar](parts: Iterable[Rows], empty: Rows) -> Rows:
    """As `joined` does, in half the memory: buffers grow in place, and no part is kept."""
    buffers = [bytearray() for _ in empty.columns]
    for part in parts:
        for buffer, column in zip(buffers, part.columns, strict=True):
            buffer.extend(column.data)
    return empty.of(
        *map(np.frombuffer, buffers, (column.dtype for column in empty.columns), strict=True)
    )
