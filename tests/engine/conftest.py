import pytest

from tests.engine.sites import Site, serials, tastes


@pytest.fixture(scope="session")
def taste_site():
    return Site.of(tastes())


@pytest.fixture(scope="session")
def serial_site():
    return Site.of(serials())
