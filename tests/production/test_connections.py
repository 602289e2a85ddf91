"""No caller can hold a connection for ever, and all of them cannot take every descriptor."""

import re
import resource
import socket
import time
from contextlib import ExitStack, suppress
from functools import partial

import httpx
import pytest

from tests.production import variants
from tests.production.sites import KEY
from tests.support.client import Client, eventually
from tests.support.serving import ROOT, UVICORN, Process

RATING = b'{"user_id": "a", "item_id": "X", "rating": 3}'
HEALTH = b"GET /health HTTP/1.1\r\nHost: x\r\n\r\n"


def post(length, key=KEY, path="/ratings"):
    headers = f"Host: x\r\nX-API-Key: {key}\r\nContent-Length: {length}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode()


# What is sent, and the statuses that come back before the connection is closed.
UNFINISHED = {
    "nothing": (b"", []),
    "half an address": (b"GET /hea", [408]),
    "half a head": (b"GET /health HTTP/1.1\r\nHost: x", [408]),
    "half a body": (post(100) + b"[", [408]),
    "half a refused body": (post(10**6, "wrong") + b"[", [401]),
    "half a second head": (HEALTH + b"GET /health HT", [200, 408]),
    "half a second body": (HEALTH + post(100) + b"[", [200, 408]),
}


@pytest.fixture(scope="module")
def server(shared_site):
    return shared_site.serve(variant=variants.impatient)


def connect(server, sent=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    connection.sendall(sent)
    return connection


def statuses_until_closed(connection):
    received = b""
    with suppress(ConnectionResetError):
        while part := connection.recv(2**16):
            received += part
    return [int(answer[:3]) for answer in received.split(b"HTTP/1.1 ")[1:]]


def test_a_connection_with_no_whole_request_is_closed(server):
    with ExitStack() as stack:
        begun = {k: stack.enter_context(connect(server, v[0])) for k, v in UNFINISHED.items()}
        answers = {name: statuses_until_closed(one) for name, one in begun.items()}
    assert answers == {name: statuses for name, (_, statuses) in UNFINISHED.items()}


@pytest.mark.parametrize(
    ("start", "drip"),
    [(b"GET /health HTTP/1.1\r\nHost: x\r\nX: ", b"x"), (post(9_999), b" "), (HEALTH, b"\r\n")],
    ids=["head", "body", "blank lines"],
)
def test_a_trickle_of_bytes_does_not_keep_a_connection(server, start, drip):
    def keep_dripping():
        for _ in range(300):
            time.sleep(0.1)
            connection.sendall(drip)

    with connect(server, start) as connection, pytest.raises(ConnectionError):
        keep_dripping()


def test_an_idle_connection_a_paused_upload_and_a_slow_answer_outlast_the_deadline(
    server, shared_site
):
    file = b"user,item,rating\n" + b"a,X,3\n" * 20_000
    with (
        connect(server, HEALTH) as idle,
        connect(server, post(len(file), path="/imports") + file[:100]) as upload,
        shared_site.connect() as blocker,
    ):
        blocker.execute("BEGIN IMMEDIATE")
        with connect(server, post(len(RATING)) + RATING + b"GET /health HT") as slow:
            with connect(server) as silent:
                assert statuses_until_closed(silent) == []
            blocker.execute("ROLLBACK")
            assert slow.recv(12) == b"HTTP/1.1 200"
        upload.sendall(file[100:])
        assert upload.recv(12) == b"HTTP/1.1 200"
        idle.sendall(b"GET /health HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n")
        assert statuses_until_closed(idle) == [200, 200]


def test_an_idle_connection_is_closed_after_the_time_that_is_set(sqlite_site):
    server = sqlite_site.serve(keep_alive_seconds=1)
    with connect(server, HEALTH) as idle, connect(server, post(2, "wrong")) as refused:
        assert refused.recv(12) == b"HTTP/1.1 401"
        refused.sendall(b"[]")
        assert statuses_until_closed(idle) == [200]
        assert statuses_until_closed(refused) == []


def test_an_offer_of_http_2_is_passed_over_but_never_costs_a_body_in_silence(sqlite_site):
    api, offer = sqlite_site.serve().api, {"Connection": "Upgrade", "Upgrade": "h2c"}
    assert api.get("/stats", headers=offer).status_code == 200
    answer = api.post("/recommendations", json={"exclude": ["tent"]}, headers=offer)
    assert answer.status_code == 400
    assert "set the client to HTTP/1.1" in answer.json()["detail"]


def test_uvicorn_takes_the_same_limits_with_the_flags_in_the_manual(sqlite_url, tmp_path):
    manual = (ROOT / "docs" / "operations.md").read_text()
    command = [*UVICORN, *re.findall(r"`(--http .*?)`", manual)[0].split()]
    with (
        Process(sqlite_url, tmp_path / "log", command=command, api_key=KEY) as server,
        connect(
            server, b"GET /health?" + b"x" * 2**16 + b" HTTP/1.1\r\nHost: x\r\n\r\n"
        ) as connection,
    ):
        assert statuses_until_closed(connection) == [431]


def test_a_low_soft_limit_on_descriptors_is_raised(sqlite_site):
    lower = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (150, 1_000))
    server = sqlite_site.serve(variant=lower)
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(server, HEALTH)) for _ in range(160)]
        connections[-1].recv(12)
        connections[0].sendall(b"GET /health HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n")
        assert statuses_until_closed(connections[0]) == [200, 200]


def with_descriptors(number):
    return partial(resource.setrlimit, resource.RLIMIT_NOFILE, (number, number))


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"GET /hea",
        post(100) + b"[",
        HEALTH,
        b"GET /static-offline-docs/swagger-ui-bundle.js HTTP/1.1\r\nHost: x\r\n\r\n" * 20,
    ],
    ids=["nothing", "half a head", "half a body", "idle", "answers unread"],
)
def test_more_connections_than_descriptors_do_not_stop_writes(sqlite_site, sent):
    server = sqlite_site.serve(variant=with_descriptors(150))
    with ExitStack() as stack:
        for _ in range(160):
            stack.enter_context(connect(server, sent))

        def writes():
            with Client(server.url, KEY) as newcomer, suppress(httpx.TransportError):
                return newcomer.post("/ratings", content=RATING).is_success

        # Until their answers back up, the callers that do not read look like any others.
        assert eventually(writes, 120) if b"swagger" in sent else writes()
    assert server.events("failing") == server.events("crashed") == []


def test_requests_that_are_being_served_are_never_closed_to_make_room(sqlite_site):
    server = sqlite_site.serve(variant=with_descriptors(150))
    with ExitStack() as stack, sqlite_site.connect() as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        writes = []
        for _ in range(60):
            writes.append(stack.enter_context(connect(server, post(len(RATING)) + RATING)))
            time.sleep(0.01)
        assert writes[-1].recv(12) == b"HTTP/1.1 503"
        blocker.execute("ROLLBACK")
        assert {write.recv(12) for write in writes[:20]} == {b"HTTP/1.1 200"}
