"""A logarithm that is near enough for a feature."""

import numpy as np

from app.engine.compiled import kernel, vectorised


@vectorised
@kernel
def log1p(value: np.float32) -> np.float32:
    """Made of square roots, which vectorise."""
    root = np.sqrt(np.sqrt(np.sqrt(np.float32(1) + value)))
    return np.float32(np.float32(4) * (root - np.float32(1) / root))
