"""`slopeone import` and `export`, and the same by upload."""

import gzip

import pytest

from app.engine.rating import FORMULAS
from tests.support.client import eventually, path
from tests.support.serving import run_command

RATINGS = "userId,movieId,rating,timestamp\n1,10,4,100\n1,20,2,100\n2,10,3,100\n2,10,5,200\n"


def test_a_running_service_picks_an_import_up_and_a_second_one_changes_nothing(
    api, database_url, tmp_path
):
    (tmp_path / "r.csv").write_text(RATINGS)
    (tmp_path / "m.csv").write_text("movieId,title,genres\n20,Heat,Action|Crime\n")
    api.rate({"user_id": 1, "item_id": 20, "rating": 5})
    arguments = ["import", tmp_path / "r.csv", "--items", tmp_path / "m.csv"]
    first = run_command(database_url, *arguments).stdout
    assert "4 read, 2 stored, 0 unchanged, 1 repeated, 1 stale, 0 skipped; position 2" in first
    eventually(lambda: api.stats()["ratings"] == 3)
    assert api.recommend(2, category="Crime")[0]["title"] == "Heat"
    assert (
        "0 stored, 2 unchanged, 1 repeated, 1 stale, 0 skipped; position 2"
        in run_command(database_url, *arguments).stdout
    )


def test_a_bad_row_names_its_line_and_stores_nothing_unless_skipped(sqlite_api, sqlite_url):
    bad = gzip.compress(f"{RATINGS}3,10,nine,100\n".encode())
    refused = run_command(sqlite_url, "import", "--scale", 0, 10, stdin=bad)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "line 6" in refused.stderr
    assert "nine" in refused.stderr
    assert sqlite_api.stats(min_position=1)["scale"] == [0.5, 5]
    assert "line 6" in sqlite_api.post("/imports", content=bad).json()["detail"]
    assert sqlite_api.stats()["ratings"] == 0
    summary = sqlite_api.post("/imports?skip_bad_rows=true&scale=0&scale=10", content=bad).json()
    assert (summary["stored"], [row["line"] for row in summary["bad_rows"]]) == (3, [6])
    assert (sqlite_api.stats()["scale"], sqlite_api.stats()["ratings"]) == ([0, 10], 3)


def test_a_scale_against_the_setting_or_the_stored_ratings_is_refused(serve, sqlite_url):
    with serve(sqlite_url, rating_max=5) as api:
        assert (
            "SLOPEONE_RATING_MAX"
            in api.post("/imports?scale=0,10", content=RATINGS).json()["detail"]
        )
        api.rate("a: X1")
        assert api.post("/imports?scale=2,5", content=RATINGS).status_code == 409
        assert api.stats()["ratings"] == 1


def test_an_import_too_large_for_the_feed_is_loaded_whole(api, monkeypatch):
    monkeypatch.setattr("app.service.worker.longest_feed", lambda _: 2)
    api.rate("a: X1")
    before = api.service.worker.model
    api.post("/imports", content=RATINGS).raise_for_status()
    assert api.service.worker.model.users is not before.users
    assert (api.stats()["ratings"], api.predict(2, 20)["raw"]) == (4, 3)


@pytest.mark.parametrize(
    "arguments", [["import", "missing.csv"], ["export"], ["export", "--items", "x.csv"]]
)
def test_a_missing_file_or_database_is_one_sentence(sqlite_url, arguments):
    done = run_command(sqlite_url, *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)


def test_exports_go_from_sqlite_to_postgres_and_back_unchanged(
    serve, sqlite_url, cluster, tmp_path
):
    names = ["=1+1", "007", " a,b ", 'é"', "'@x", "7"]

    def content(api):
        items = api.ok("GET", "/items")
        # An item that is only rated is in no catalogue file, so it is dated by its arrival.
        next(item for item in items["items"] if item["item_id"] == names[0]).pop("published_at")
        return [
            items,
            *(api.ok("GET", path("users", user, "ratings")) for user in [*names, "old"]),
            *(
                api.recommend(user, algorithm=a, include_rated=True)
                for user in names
                for a in FORMULAS
            ),
        ]

    with serve(sqlite_url) as api:
        pairs = [(u, i) for u in range(6) for i in range(6) if (u + 2 * i) % 5]
        api.rate(
            [
                {"user_id": names[u], "item_id": names[i], "rating": 1 + u * i % 7 / 1.7}
                for u, i in pairs
            ]
        )
        api.post("/imports", content="user,item,rating\nold,7,2\n").raise_for_status()
        items = [
            {"item_id": n, "title": n, "categories": [n, "a|b"], "hidden": n == "007"}
            for n in names[1:]
        ]
        api.ok("POST", "/items", [*items, {"item_id": "unrated"}])
        expected = content(api)
    source = sqlite_url
    for target, form in (
        (cluster.new_database(), "csv"),
        (f"sqlite:///{tmp_path}/back.db", "jsonl"),
    ):
        files = [tmp_path / f"ratings.{form}", "--items", tmp_path / f"items.{form}"]
        for url, command in ((source, "export"), (target, "import")):
            done = run_command(url, command, *files)
            assert done.returncode == 0, done.stderr
        with serve(target) as api:
            assert content(api) == expected
        source = target


def test_an_import_names_its_database_and_a_new_scale(sqlite_url):
    said = run_command(sqlite_url, "import", "--scale", 0, 10, stdin=RATINGS.encode()).stdout
    assert "The scale is now 0 to 10 for all ratings; it was 0.5 to 5." in said
    assert f"The database is {sqlite_url}" in said


def test_a_slip_in_a_name_costs_no_file(sqlite_api, sqlite_url, tmp_path):
    (kept := tmp_path / "kept.csv").write_text(RATINGS)
    again = tmp_path / ".." / tmp_path.name / kept.name
    assert "a file each" in run_command(sqlite_url, "export", kept, "--items", again).stderr
    assert "is no backup" in run_command(sqlite_url, "backup", kept).stderr
    assert kept.read_text() == RATINGS
    run_command(f"sqlite:///{tmp_path}/other.db", "import", kept).check_returncode()
    (tmp_path / "other.db.lock").unlink()
    assert "is no backup" in run_command(sqlite_url, "backup", tmp_path / "other.db").stderr
    for _ in range(2):
        run_command(sqlite_url, "backup", tmp_path / "backup").check_returncode()


def test_what_a_sync_hid_returns_after_a_backup_and_a_restore(sqlite_url, tmp_path):
    def sync(url, ids, *flags):
        return run_command(url, "import", "--items", "-", "--sync", *flags, stdin=ids).stdout

    sync(sqlite_url, b"item_id\na\nb\n")
    assert "1 hidden, 0 shown again" in sync(sqlite_url, b"item_id\na\n")
    copy = f"sqlite:///{tmp_path}/copy.db"
    run_command(sqlite_url, "backup", tmp_path / "backup")
    run_command(copy, "restore", tmp_path / "backup")
    dry = sync(
        copy, "item_id,title\na,Łódź\nb,\n".encode("cp1250"), "--dry-run", "--encoding=cp1250"
    )
    assert "0 hidden, 1 shown again" in dry
    assert '{"item_id": "a", "title": "Łódź"}' in dry
    assert "nothing was stored" in dry


def test_export_refuses_the_name_of_a_format_that_it_does_not_write(
    sqlite_api, sqlite_url, tmp_path
):
    refused = run_command(sqlite_url, "export", tmp_path / "ratings.parquet")
    assert "not .parquet" in refused.stderr
    assert not (tmp_path / "ratings.parquet").exists()
