from contextlib import closing

import pytest

from app.store.opening import open_database


@pytest.fixture
def database(database_url):
    with closing(open_database(database_url)) as opened:
        yield opened
