"""What users stored with a released version opens, whole, with this one."""

import json
import shutil

import pytest

from tests.released import site
from tests.released.files import FORMATS, load_dump
from tests.support.serving import run_command


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def released(request):
    return request.param


def assert_whole(serve, url, released):
    with serve(url) as api:
        assert site.portrait(api) == json.loads((released / "portrait.json").read_bytes())
        late_retries = [
            {"user_id": user, "item_id": item, "rating": 1, "timestamp": site.MOMENT + 3_600}
            for user, item in site.DELETED
        ]
        assert api.rate(late_retries)["stale"] == len(late_retries)
        api.rate("newcomer: tent3 novelty4")
        assert api.ratings_of("newcomer") == {"tent": 3, "novelty": 4}
        assert api.ratings_of("erased-user") == {}


def test_a_sqlite_file_opens(serve, released, tmp_path):
    assert_whole(
        serve, f"sqlite:///{shutil.copy(released / 'database.sqlite', tmp_path)}", released
    )


def test_a_postgres_dump_opens(serve, released, cluster):
    url = cluster.new_database()
    load_dump(cluster, url, released)
    assert_whole(serve, url, released)


def test_a_backup_restores_into_either_database(serve, released, database_url):
    before = (released / "backup").read_bytes()
    done = run_command(database_url, "restore", released / "backup")
    assert done.returncode == 0, done.stderr
    assert (released / "backup").read_bytes() == before
    assert_whole(serve, database_url, released)
