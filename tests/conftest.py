import os
import uuid
from functools import partial

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from tests.support import postgres
from tests.support.programs import require
from tests.support.serving import serving

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# As a service does. The number of threads changes the last bits of a fit.
threadpool_limits(1)

for name in [name for name in os.environ if name.startswith("SLOPEONE_") and "CACHE" not in name]:
    del os.environ[name]


def pytest_addoption(parser):
    parser.addoption(
        "--soak",
        action="store_true",
        help="run the long tests at full length, and hold them to the promised deadlines",
    )


@pytest.fixture(scope="session")
def soak(request):
    return request.config.getoption("--soak")


@pytest.fixture(scope="session")
def cluster():
    require(postgres.find_programs(), postgres.MISSING)
    running = postgres.Cluster()
    yield running
    running.close()


@pytest.fixture(params=["sqlite", "postgres"])
def new_database(request, tmp_path):
    """Makes empty databases. A test that uses it runs on both kinds."""
    if request.param == "postgres":
        return request.getfixturevalue("cluster").new_database
    return lambda: f"sqlite:///{tmp_path / uuid.uuid4().hex}.db"


@pytest.fixture
def database_url(new_database):
    return new_database()


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path / 'slopeone.db'}"


@pytest.fixture
def serve(tmp_path):
    return partial(serving, cache_dir=tmp_path / "cache")


@pytest.fixture
def api(serve, database_url):
    """A client of an empty service, on each database."""
    with serve(database_url) as client:
        yield client


@pytest.fixture
def sqlite_api(serve, sqlite_url):
    """For what no database has a part in."""
    with serve(sqlite_url) as client:
        yield client
