"""Uploads beside a cleaner of temporary files, and beside each other."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.production import variants
from tests.production.test_connections import connect, post
from tests.support.client import eventually

FILE = b"user,item,rating\na,X,3\n"


@pytest.mark.parametrize("removed", ["its folder", "the folder above too"])
def test_uploads_work_after_a_cleaner_has_been(sqlite_site, removed):
    server = sqlite_site.serve()
    [own] = sqlite_site.temporary.iterdir()
    shutil.rmtree(own if removed == "its folder" else sqlite_site.temporary)
    assert server.api.post("/imports", content=FILE).json().get("stored") == 1
    server.stop()
    assert list(sqlite_site.temporary.iterdir()) == []


def test_an_upload_does_not_follow_a_link_that_took_the_name_of_its_folder(sqlite_site):
    server, elsewhere = sqlite_site.serve(), sqlite_site.folder / "elsewhere"
    [own] = sqlite_site.temporary.iterdir()
    own.rmdir()
    elsewhere.mkdir()
    own.symlink_to(elsewhere)
    before = elsewhere.stat().st_mtime_ns
    assert server.api.post("/imports", content=FILE).is_success
    assert elsewhere.stat().st_mtime_ns == before


def test_an_upload_that_is_cleaned_away_can_be_sent_again(sqlite_site):
    server = sqlite_site.serve()

    def interrupted():
        yield FILE
        [kept] = eventually(lambda: list(sqlite_site.temporary.glob("*/*")))
        shutil.rmtree(kept.parent)
        yield b"b,X,4\n"

    refusal = server.api.post("/imports", content=interrupted())
    assert (refusal.status_code, "send it again" in refusal.text) == (503, True)
    assert server.api.post("/imports", content=FILE).is_success


def test_an_upload_that_fails_leaves_the_progress_of_another_alone(sqlite_site):
    flag = sqlite_site.folder / "paused"
    flag.touch()
    server = sqlite_site.serve(variant=partial(variants.pause_imports_while, flag))

    def progress():
        return server.api.stats()["worker"]["import_progress"]

    with ThreadPoolExecutor() as pool:
        try:
            first = pool.submit(server.api.post, "/imports", content=FILE)
            assert eventually(progress) == 0.4
            with connect(server, post(2**40, path="/imports")) as second:
                assert second.recv(12) == b"HTTP/1.1 413"
            assert progress() == 0.4
        finally:
            flag.unlink()
        assert first.result().is_success
    assert progress() is None
