import shutil

import pytest

from tests.support.serving import ROOT


@pytest.fixture
def checkout(tmp_path):
    """A folder with a copy of the examples, for commands that write beside them."""
    generated = shutil.ignore_patterns("node_modules", "slopeone_client", ".*_cache")
    shutil.copytree(ROOT / "examples", tmp_path / "checkout" / "examples", ignore=generated)
    return tmp_path / "checkout"
