"""An erased user stays erased, whatever is sent again."""

import time

from tests.support.serving import run_command

NIGHTLY = "user,item,rating,timestamp\nsecret,X,5,1700000000\nsecret,Y,4,\nother,X,3,1700000000\n"


def upload(api, text):
    answer = api.post("/imports", content=text)
    assert answer.status_code == 200, answer.text
    return answer.json()


def test_a_nightly_import_does_not_bring_back_an_erased_user(api):
    upload(api, NIGHTLY)
    api.ok("DELETE", "/users/secret")
    summary = upload(api, NIGHTLY + "newcomer,X,1,\n")
    assert api.ratings_of("secret") == {}
    counts = [summary[name] for name in ("read", "stored", "unchanged", "stale", "erased")]
    assert counts == [4, 1, 1, 2, 2]
    with api.service.database.read() as session:
        stored = session.connection.exec_driver_sql("SELECT id FROM slopeone_users").scalars()
        assert set(stored) == {None, "other", "newcomer"}


def test_a_late_request_stays_out_and_a_new_one_starts_a_new_user(api):
    ahead = {"user_id": "secret", "item_id": "X", "rating": 5, "timestamp": time.time() + 60}
    api.rate(ahead)
    api.ok("DELETE", "/users/secret")
    answer = api.rate([ahead, ahead | {"user_id": "other"}])
    assert (answer["accepted"], answer["stale"], api.ratings_of("secret")) == (1, 1, {})
    api.rate("secret: N1")
    api.rate(ahead | {"item_id": "L", "timestamp": time.time() + 120})
    upload(api, NIGHTLY + f"secret,F,2,{int(time.time()) + 120}\n")
    assert api.ratings_of("secret") == {"N": 1, "L": 5, "F": 2}


def test_an_erasure_holds_before_the_first_import_and_after_a_restore(
    serve, new_database, tmp_path
):
    source, target, file = new_database(), new_database(), tmp_path / "backup"
    with serve(source) as api:
        api.ok("DELETE", "/users/secret")
    assert run_command(source, "backup", file).returncode == 0
    assert b"secret" not in file.read_bytes()
    assert run_command(target, "restore", file).returncode == 0
    said = run_command(target, "import", stdin=NIGHTLY.encode()).stdout
    assert "1 stored, 0 unchanged, 0 repeated, 2 stale" in said
    assert "2 are erased users'" in said


def test_two_sites_remember_one_id_by_different_hashes(serve, new_database):
    digests = set()
    for _ in range(2):
        with serve(new_database()) as api:
            api.ok("DELETE", "/users/secret")
            with api.service.database.read() as session:
                digests.add(session.command("SELECT digest FROM slopeone_erasures").scalar_one())
    assert len(digests) == 2
