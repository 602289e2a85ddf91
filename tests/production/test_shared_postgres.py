"""A Postgres that is not ours alone: other roles, other sites, and other hosts."""

import uuid
from contextlib import nullcontext

import psycopg
import pytest

from tests.production.proxies import pgbouncer
from tests.released import files as released
from tests.support.client import eventually
from tests.support.postgres import free_port

FILE = "user,item,rating\n{},X,3\n"


@pytest.fixture
def new_role(postgres_site):
    def make():
        name = f"role_{uuid.uuid4().hex}"
        postgres_site.sql(f"CREATE ROLE {name} LOGIN; GRANT ALL ON SCHEMA public TO {name}")
        return name, postgres_site.database_url.replace("postgres@", f"{name}@")

    return make


def load(site, user, code=0, **settings):
    (site.folder / "file.csv").write_text(FILE.format(user))
    return site.run("import", site.folder / "file.csv", code=code, **settings)


def users(site, **settings):
    return [line.split(",")[0] for line in site.run("export", **settings).splitlines()[1:]]


def assert_gets_nothing(site, url):
    with psycopg.connect(url, autocommit=True) as connection:
        for table in site.tables():
            for statement in ("SELECT FROM", "DELETE FROM", "TRUNCATE"):
                with pytest.raises(psycopg.errors.InsufficientPrivilege):
                    connection.execute(f"{statement} {table}")


def test_default_grants_give_another_role_nothing(postgres_site, new_role):
    site, (anonymous, url) = postgres_site, new_role()
    site.sql(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {anonymous}, PUBLIC")
    load(site, "private")
    assert_gets_nothing(site, url)
    # As some hosts do now and then, and as restoring a dump does.
    site.sql(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {anonymous}")
    site.sql("GRANT SELECT (id) ON slopeone_users TO PUBLIC")
    with psycopg.connect(url) as connection:
        for table in site.tables():
            assert connection.execute(f"SELECT * FROM {table}").fetchall() == []
    assert users(site) == ["private"]
    assert_gets_nothing(site, url)


def test_a_role_that_is_shut_out_stops_and_its_cure_works(postgres_site, new_role):
    site, (owner, owners_url), (other, url) = postgres_site, new_role(), new_role()
    load(site, "first", database_url=owners_url)
    site.sql(f"ALTER ROLE {other} NOINHERIT")
    cure = f"ALTER ROLE {other} INHERIT; GRANT {owner} TO {other}"
    for rights in ("", f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {other}"):
        site.sql(rights)
        server = site.launch(database_url=url)
        assert server.wait() == 1
        assert cure in server.output
        assert cure in site.run("export", code=1, database_url=url)
    site.sql(cure)
    server = site.serve(database_url=url)
    server.api.rate("second: X3")
    assert users(site, database_url=owners_url) == ["first", "second"]
    site.sql(f"REVOKE {owner} FROM {other}")
    assert "role that owns" in eventually(lambda: server.api.stats()["problems"].get("database"))
    assert server.api.ratings_of("first") == {"X": 3}


def test_an_upgrade_by_an_administrator_leaves_every_table_to_the_sites_role(
    postgres_site, new_role, cluster
):
    site, (_, owners_url), (anonymous, url) = postgres_site, new_role(), new_role()
    released.load_dump(cluster, owners_url, released.FORMATS[0])
    site.sql(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {anonymous}")
    assert "shut out" in site.run("export", code=1, database_url=url)
    site.run("export")
    assert_gets_nothing(site, url)
    assert site.serve(database_url=owners_url).api.ok("DELETE", "/users/007")["deleted"]


def test_each_schema_is_a_site(postgres_site):
    site, backup = postgres_site, postgres_site.folder / "backup"
    load(site, "live")
    assert "no slopeone database" in site.run("export", code=1, database_schema="Staging 1")
    assert "schema Staging 1" in load(site, "tried", database_schema="Staging 1")
    server = site.serve(database_schema="Staging 1")
    server.api.rate("posted: X3")
    assert users(site, database_schema="Staging 1") == ["tried", "posted"]
    site.run("backup", backup)
    load(site, "later")
    site.run("restore", backup, "--force", database_schema="Staging 1")
    eventually(lambda: server.api.ratings_of("live"))
    assert (users(site, database_schema="Staging 1"), users(site)) == (["live"], ["live", "later"])
    assert "one schema" in load(site, "none", code=1, database_schema="staging,public")


@pytest.mark.parametrize("exists", [True, False], ids=["empty", "missing"])
def test_a_search_path_never_falls_through_to_another_site(postgres_site, exists):
    site, backup = postgres_site, postgres_site.folder / "backup"
    load(site, "live")
    site.run("backup", backup)
    load(site, "later")
    if exists:
        site.sql("CREATE SCHEMA staging")
    url = f"{site.database_url}?options=-csearch_path%3Dstaging,public"
    said = site.run("restore", backup, "--force", code=1, database_url=url)
    assert "SLOPEONE_DATABASE_SCHEMA=public" in said
    assert users(site, database_url=url, database_schema="public") == ["live", "later"]
    site.run("restore", backup, database_url=url, database_schema="staging")
    assert (users(site, database_url=url), users(site)) == (["live"], ["live", "later"])


def test_a_schema_named_after_the_role_does_not_hide_the_site(postgres_site):
    load(postgres_site, "live")
    postgres_site.sql("CREATE SCHEMA postgres")
    assert "SLOPEONE_DATABASE_SCHEMA=public" in load(postgres_site, "lost", code=1)
    load(postgres_site, "second", database_schema="postgres")
    assert "SLOPEONE_DATABASE_SCHEMA=public" in load(postgres_site, "lost", code=1)


def test_a_forgotten_setting_opens_no_empty_site(postgres_site):
    load(postgres_site, "live", database_schema="shop")
    assert "SLOPEONE_DATABASE_SCHEMA=shop" in load(postgres_site, "lost", code=1)
    assert postgres_site.tables() == set()


def test_an_address_with_several_hosts_finds_the_one_that_answers(postgres_site):
    hosts = f"postgres:p%40ss-word@127.0.0.1:{free_port()},"
    url = postgres_site.database_url.replace("postgres@", hosts)
    assert "ss-word" not in load(postgres_site, "a", database_url=url)
    assert users(postgres_site, database_url=url.replace(":", "+psycopg:", 1)) == ["a"]


@pytest.mark.parametrize("pooled", [False, True], ids=["direct", "through PgBouncer"])
def test_writes_work_again_after_a_moment_of_read_only(postgres_site, cluster, pooled):
    site, name = postgres_site, postgres_site.database_url.rpartition("/")[2]

    def writes():
        rating = {"user_id": "a", "item_id": "X", "rating": 3}
        return (api.post("/ratings", json=rating) for _ in range(60))

    with (
        pgbouncer(site.folder, cluster) if pooled else nullcontext(cluster.port) as port,
        psycopg.connect(cluster.url("postgres"), autocommit=True) as admin,
    ):
        api = site.serve(database_url=f"postgresql://postgres@127.0.0.1:{port}/{name}").api
        # Sessions that begin now stay read-only, like those to a primary that has stepped down.
        admin.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        admin.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        eventually(lambda: all("read-only" in answer.text for answer in writes()))
        admin.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")
        eventually(lambda: all(answer.is_success for answer in writes()))
        eventually(lambda: not api.stats()["degraded"])
