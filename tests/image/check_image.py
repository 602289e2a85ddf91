"""The image works as built. `make test-image` runs this; it is too slow for `make test`."""

import os
import platform
import shutil
from functools import partial

import pytest

from tests.image.containers import PYTHON, Image
from tests.support.client import eventually

KEY = "image-key-52c9"
WITH_KEY = ["-H", f"X-API-Key: {KEY}"]
RATINGS = "user,item,rating\n1,tent,5\n1,stove,5\n2,tent,5\n"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    missing = [name for name in ("buildah", "mmdebstrap", "ip", "curl") if not shutil.which(name)]
    assert not missing, "run `apt-get install buildah mmdebstrap iproute2 curl`"
    assert os.geteuid() == 0, "it mounts folders, so run it as root"
    assert str(PYTHON) != "/usr", "it needs a Python in a folder of its own"
    folder = tmp_path_factory.mktemp("image")
    try:
        yield Image(folder)
    finally:
        shutil.rmtree(folder)


@pytest.fixture
def volume(image, tmp_path):
    return image.new_volume(tmp_path / "volume")


@pytest.fixture
def start(image, tmp_path):
    return partial(image.running, tmp_path / "log", SLOPEONE_API_KEY=KEY)


def check_serves(container):
    container.wait_until_healthy()
    assert container.request("/imports", *WITH_KEY, "--data-binary", RATINGS)["read"] == 3
    [entry] = container.request("/users/2/recommendations", *WITH_KEY)["items"]
    assert entry["item_id"] == "stove"
    assert "equals a rebuild" in container.execute("slopeone", "verify").stdout


@pytest.mark.parametrize("mode", ["ro", "rw"])
def test_it_serves_without_compiling_and_a_new_container_starts_from_the_snapshot(
    start, volume, mode
):
    for source in ("database", "snapshot"):
        with start(volume, mode) as container:
            check_serves(container)
            written = container.execute("touch", "/tmp/probe")
            assert ("Read-only file system" in written.stderr) == (mode == "ro")
            assert container.first.uids().real == 10001
            assert "the key is missing" in container.request("/stats")["detail"]
            eventually(lambda: list(volume.glob("cache/snapshots/*.zip")))
            assert container.request("/ready") == {
                "ready": True,
                "degraded": False,
                "failing": [],
                "compiling": False,
            }
            container.first.terminate()
            assert container.process.wait(60) == 0
        assert f'"source":"{source}"' in container.log.read_text()
    assert not (volume / "cache" / "kernels").exists()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the CPUs are those of x86")
def test_it_has_kernels_for_a_cpu_without_avx2(start, volume):
    with start(volume, "ro", NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES="") as container:
        check_serves(container)
    assert not (volume / "cache" / "kernels").exists()


def test_with_a_read_only_cache_folder_it_serves_and_names_the_cure(start, volume):
    with start(volume, "ro", SLOPEONE_CACHE_DIR="/var/cache/slopeone") as container:
        check_serves(container)
        problems = eventually(lambda: container.request("/stats", *WITH_KEY)["problems"])
    assert "Read-only file system" in problems["snapshot"]
    assert "set SLOPEONE_CACHE_DIR" in problems["snapshot"]
    assert "kernels not saved" not in container.log.read_text()


@pytest.mark.parametrize(("key", "words"), [("", "needs a key"), (KEY, "database")])
def test_with_no_key_or_nowhere_for_the_database_it_stops_with_one_sentence(start, key, words):
    with start(None, "ro", SLOPEONE_API_KEY=key) as container:
        assert container.process.wait(120) == 1
    [sentence] = container.log.read_text().splitlines()
    assert sentence.startswith("slopeone: ")
    assert words in sentence
