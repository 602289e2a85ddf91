"""Programs that tests need from the machine."""

import os

import pytest


def require(present, how_to_get_it):
    """A missing program skips its tests, except in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(how_to_get_it)
