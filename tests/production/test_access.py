"""Who gets in, on every route of the OpenAPI document, and that secrets stay out of sight."""

import hmac
import re
import socket
from unittest.mock import patch

import pytest

from app.api.access import Access, Forbidden, Guard, Unauthorized
from app.settings import Settings
from tests.production.sites import KEY
from tests.support.client import Client, eventually
from tests.support.postgres import free_port

NEXT_KEY, READ_KEY, WRONG_KEY = "next-key-41d2c8", "read-key-93ab07", "wrong-key-5e66f1"
PASSWORD = "hunter2-b81f"
# Written out, so that a route cannot open itself. Any other route needs the full key.
OPEN = {"GET /health", "GET /ready"}
READABLE = {
    "GET /users/{user_id}/recommendations",
    "POST /recommendations",
    "GET /items/{item_id}/similar",
    "GET /items/{item_id}/together",
    "GET /categories",
    "GET /popular",
    "GET /trending",
    "GET /latest",
    "GET /users/{user_id}/predictions/{item_id}",
    "POST /predictions",
    "GET /items/{a}/deviations/{b}",
    "GET /scale",
    "GET /items",
    "GET /items/{item_id}",
    "GET /items/{item_id}/spread",
}
BODIES = {
    "POST /ratings": {"json": {"user_id": "a", "item_id": "X", "rating": 3}},
    "POST /events": {"json": {"user_id": "a", "item_id": "X", "type": "view"}},
    "POST /recommendations": {"json": {}},
    "POST /predictions": {"json": {"pairs": []}},
    "POST /items": {"json": [{"item_id": "X"}]},
    "PUT /items/{item_id}": {"json": {}},
    "PUT /placements/{name}": {"json": {}},
    "POST /previews": {"json": {}},
    "POST /users/{user_id}/merge": {"json": {"from": "guest"}},
    "POST /imports": {"content": b"user,item,rating\na,X,3\n"},
    "DELETE /items/{item_id}": {"params": {"delete_ratings": True, "delete_events": True}},
}


@pytest.fixture(scope="module")
def keyed(shared_site):
    return shared_site.serve(api_key=f"{KEY}, {NEXT_KEY}", read_api_key=READ_KEY, log_level="debug")


@pytest.fixture(scope="module")
def keyless(shared_site):
    return shared_site.serve(api_key="", no_key=True)


def walk(server, headers):
    """Each route's status for a sound request. Deletions come last, so that the item exists."""
    position = server.api.rate("a: X3")["position"]
    paths = server.api.ok("GET", "/openapi.json")["paths"]
    routes = [f"{method.upper()} {path}" for path in paths for method in paths[path]]
    assert {*OPEN, *READABLE, *BODIES} < set(routes)
    statuses = {}
    with Client(server.url) as caller:
        for route in sorted(routes, key=lambda route: route.startswith("DELETE")):
            method, url = re.sub(r"{\w+}", "X", route).split()
            answer = caller.request(method, url, headers=headers, **BODIES.get(route, {}))
            assert not any(key in answer.text for key in (KEY, NEXT_KEY, READ_KEY, WRONG_KEY))
            assert ("www-authenticate" in answer.headers) == (answer.status_code == 401)
            statuses[route] = answer.status_code
    if statuses["POST /ratings"] != 200:
        assert server.api.stats(min_position=position + 1)["position"] == position
    return statuses


def expected(routes, reads, others):
    return {r: 200 if r in OPEN else reads if r in READABLE else others for r in routes}


@pytest.mark.parametrize(
    ("headers", "reads", "others"),
    [
        ({}, 401, 401),
        ({"X-API-Key": ""}, 401, 401),
        ({"X-API-Key": WRONG_KEY}, 401, 401),
        ({"X-API-Key": KEY[:-1]}, 401, 401),
        ({"X-API-Key": f"{KEY}, {NEXT_KEY}"}, 401, 401),
        ({"Authorization": f"Bearer {WRONG_KEY}"}, 401, 401),
        ({"Authorization": f"Basic {KEY}"}, 401, 401),
        ({"X-API-Key": READ_KEY}, 200, 403),
        ({"Authorization": f"Bearer {READ_KEY}"}, 200, 403),
        ({"X-API-Key": KEY}, 200, 200),
        ({"Authorization": f"bearer {NEXT_KEY}"}, 200, 200),
    ],
)
def test_every_route_gives_each_key_exactly_its_due(keyed, headers, reads, others):
    statuses = walk(keyed, headers)
    assert statuses == expected(statuses, reads, others)
    assert not any(key in keyed.output for key in (KEY, NEXT_KEY, READ_KEY, WRONG_KEY))


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "shop.example"}, 403),
        ({"Host": "localhost.shop.example"}, 403),
        ({"Origin": "https://shop.example"}, 403),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Forwarded-For": "127.0.0.1"}, 403),
        ({"Forwarded": "for=127.0.0.1"}, 403),
        ({"X-Real-IP": "127.0.0.1"}, 403),
    ],
)
def test_with_no_key_set_only_a_direct_local_caller_is_served(keyless, headers, status):
    statuses = walk(keyless, headers)
    assert statuses == expected(statuses, status, status)


def status_of(server, request):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"{request}\r\nHost: 127.0.0.1\r\n\r\n".encode())
        return int(connection.recv(4_096).split()[1])


def test_with_no_key_set_the_protocol_of_a_bare_nginx_is_refused(keyless):
    assert status_of(keyless, "GET /stats HTTP/1.1") == 200
    assert status_of(keyless, "GET /stats HTTP/1.0") == 403


def test_with_no_key_set_a_peer_on_another_machine_is_refused():
    guard, headers = Guard(Settings(no_key=True)), {b"host": b"localhost"}
    guard.check(Access.READ, {"client": ("::1", 1), "http_version": "1.1"}, headers)
    with pytest.raises(Forbidden):
        guard.check(Access.READ, {"client": ("192.0.2.1", 1), "http_version": "1.1"}, headers)


@pytest.mark.parametrize("flags", [[], ["--no-key"]])
def test_with_no_key_set_the_service_does_not_start_on_an_outer_address(shared_site, flags):
    arguments = ["serve", *flags, "--host", "0.0.0.0", "--port", free_port()]
    assert "SLOPEONE_API_KEY" in shared_site.run(*arguments, api_key="", code=1)


def test_a_read_key_alone_opens_no_write(shared_site):
    server = shared_site.serve(api_key="", read_api_key=READ_KEY)
    assert server.api.get("/stats").status_code == 401
    assert server.api.get("/stats", headers={"X-API-Key": READ_KEY}).status_code == 403
    assert not shared_site.key_file.exists()


@pytest.mark.parametrize(
    "path", ["//stats", "/%73tats", "/docs/../stats", "/console/../stats", "/console/../access.py"]
)
def test_another_spelling_of_a_path_does_not_pass_the_key_check(keyed, path):
    assert status_of(keyed, f"GET {path} HTTP/1.1") in (401, 404)


def test_a_key_is_compared_with_every_key_in_constant_time_at_one_length():
    guard = Guard(Settings(api_key=f"{KEY},{NEXT_KEY}", read_api_key=READ_KEY))
    with patch("hmac.compare_digest", wraps=hmac.compare_digest) as compare:
        guard.check(Access.FULL, {}, {b"x-api-key": KEY.encode()})
        assert compare.call_count == 2
        with pytest.raises(Unauthorized):
            guard.check(Access.FULL, {}, {b"x-api-key": b"x"})
        assert compare.call_count == 5
    assert {len(side) for call in compare.call_args_list for side in call.args} == {32}


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://user:{password}@127.0.0.1:{port}/db",
        "postgresql://user@127.0.0.1:{port}/db?password={password}",
        "postgresql://user:x@{password}@127.0.0.1:{port}/db",
        "postgresql://user:x/{password}@127.0.0.1:{port}/db",
        "postgresql://user:x@127.0.0.1:{port}?{password}@127.0.0.1:{port}/db",
        "postgresql://user:{password}@127.0.0.1:port/db",
        "mysql://user:{password}@127.0.0.1:{port}/db",
        "host=127.0.0.1 port={port} password={password}",
    ],
)
def test_a_failed_start_does_not_show_the_database_password(shared_site, address):
    url = address.format(password=PASSWORD, port=free_port())
    said = shared_site.run("serve", "--port", free_port(), database_url=url, code=1)
    assert said.count("\n") == 1
    assert PASSWORD not in said


def test_a_refused_login_does_not_show_the_database_password(postgres_site):
    site, role = postgres_site, f"role_{free_port()}"
    site.sql(f"CREATE ROLE {role} SUPERUSER LOGIN PASSWORD '{PASSWORD}'")
    url = site.database_url.replace("postgres@", f"{role}:{PASSWORD}@")
    said = site.run("export", database_url=url, code=1)
    assert "there is no slopeone database at" in said
    server = site.serve(database_url=url, log_level="debug")
    site.sql(f"ALTER ROLE {role} NOLOGIN")
    site.sql(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{role}'")
    eventually(lambda: "not permitted to log in" in server.api.get("/stats").text)
    said += "".join(server.api.get(path).text for path in ("/stats", "/metrics", "/ready"))
    said += server.api.delete("/users/a").text + server.output
    assert PASSWORD not in said
