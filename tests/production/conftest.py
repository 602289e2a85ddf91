import itertools
from contextlib import closing

import pytest

from tests.production.sites import Site
from tests.support import postgres
from tests.support.programs import require


@pytest.fixture(scope="session")
def slack(soak):
    """Seconds on top of a promised deadline, for a machine that is busy with other tests."""
    return 0 if soak else 10


@pytest.fixture(scope="session")
def only_in_soak(soak):
    if not soak:
        pytest.skip("it sits out a long timeout; `make soak` runs it")


@pytest.fixture
def new_site(tmp_path):
    sites, numbers = [], itertools.count()

    def make(database_url=None):
        folder = tmp_path / f"site-{next(numbers)}"
        sites.append(Site(database_url or f"sqlite:///{folder / 'slopeone.db'}", folder))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(database_url, new_site):
    """On each database."""
    return new_site(database_url)


@pytest.fixture
def sqlite_site(new_site):
    return new_site()


@pytest.fixture
def postgres_site(cluster, new_site):
    return new_site(cluster.new_database())


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory):
    """For a module whose tests can share their servers."""
    folder = tmp_path_factory.mktemp("site")
    site = Site(f"sqlite:///{folder / 'slopeone.db'}", folder)
    yield site
    site.close()


@pytest.fixture(scope="module")
def own_cluster():
    """For tests that stop it."""
    require(postgres.find_programs(), postgres.MISSING)
    with closing(postgres.Cluster()) as cluster:
        yield cluster
