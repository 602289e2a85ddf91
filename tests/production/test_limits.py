"""Every limit refuses what is past it, in a process that has little memory to spare."""

import gzip
import itertools
import json
import resource
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from app.api.values import MOST_VALUES, ValueCounter
from app.domain import limits
from app.domain.errors import TooLarge
from tests.production.sites import KEY
from tests.support.client import eventually
from tests.support.serving import ROOT

pytestmark = pytest.mark.skipif(
    not hasattr(resource, "prlimit"), reason="only Linux limits another process"
)
MIB = 2**20
# On top of what the service has when it is ready. Each thread's stack counts 8 MiB towards it.
SPARE_MEMORY = 512 * MIB


def capped(server):
    most = psutil.Process(server.pid).memory_info().data + SPARE_MEMORY
    resource.prlimit(server.pid, resource.RLIMIT_DATA, (most, most))
    return server


@pytest.fixture(scope="module")
def server(shared_site):
    return capped(shared_site.seed().serve())


@pytest.fixture
def refuses(server, slack):
    """Quickly, with a message, with nothing stored, and with the service none the worse."""

    def check(status, words, url, method="POST", **body):
        before, started = server.api.stats()["position"], time.monotonic()
        answer = server.api.request(method, url, **body)
        assert time.monotonic() - started <= 2 + slack
        assert answer.status_code == status, answer.text
        assert words in answer.text
        assert len(answer.text) < 5_000
        assert server.api.stats()["position"] == before

    return check


def batch(user, count, first=0):
    return [{"user_id": user, "item_id": n, "rating": 3} for n in range(first, first + count)]


@contextmanager
def request_begun(server, head):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(head.encode())
        yield connection


def post(path, length):
    return (
        f"POST {path} HTTP/1.1\r\nHost: x\r\nX-API-Key: {KEY}\r\nContent-Length: {length}\r\n\r\n"
    )


def test_a_body_may_reach_its_limit_but_not_pass_it(server, refuses):
    full = b"[]".ljust(limits.BODY_BYTES)
    assert server.api.post("/ratings", content=full).status_code == 200
    refuses(413, "8 MiB", "/ratings", content=full + b" ")
    refuses(413, "8 MiB", "/ratings", content=iter([full, b" "]))


@pytest.mark.parametrize(
    ("path", "limit"), [("/ratings", limits.BODY_BYTES), ("/imports", limits.UPLOAD_BYTES)]
)
def test_a_body_announced_as_too_large_is_refused_before_it_is_sent(server, path, limit):
    with request_begun(server, post(path, limit + 1)) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize(
    ("head", "part", "status"),
    [
        (
            f"POST /ratings HTTP/1.1\r\nHost: x\r\nX-API-Key: {KEY}\r\n"
            "Transfer-Encoding: chunked\r\n\r\n",
            b"10000\r\n" + b" " * 2**16 + b"\r\n",
            b"413",
        ),
        ("GET /health HTTP/1.1\r\nX-Long: ", b"x" * 2**16, b"431"),
        ("GET /health HTTP/1.1\r\n", b"X-Many: x\r\n" * 2**12, b"431"),
        ("GET /health?", b"x" * 2**16, b"431"),
    ],
    ids=["chunks", "header", "headers", "address"],
)
def test_a_request_that_never_ends_is_refused(server, head, part, status):
    with request_begun(server, head) as connection:
        with suppress(ConnectionError):
            for _ in range(64 * MIB // len(part)):
                if select.select([connection], [], [], 0)[0]:
                    break
                connection.sendall(part)
            else:
                pytest.fail("64 MiB were taken")
        assert connection.recv(12) == b"HTTP/1.1 " + status


def test_many_large_bodies_at_once_are_refused_before_they_fill_the_memory(server):
    almost = b" " * (limits.BODY_BYTES - 1)
    with ExitStack() as stack:
        begun = post("/ratings", limits.BODY_BYTES)
        connections = [stack.enter_context(request_begun(server, begun)) for _ in range(80)]
        for connection in connections:
            connection.sendall(almost)
        answered = select.select(connections, [], [], 10)[0]
        assert {connection.recv(12) for connection in answered} == {b"HTTP/1.1 503"}
        server.api.rate("small: X3")
    eventually(lambda: server.api.post("/ratings", content=b"[]" + almost[1:]).is_success)


@pytest.mark.parametrize("opening", [b"[", b'{"ratings":'])
@pytest.mark.parametrize("url", ["/ratings", "/recommendations", "/imports"])
def test_deep_json_is_refused(refuses, url, opening):
    refuses(422, "detail", url, content=opening * 50_000)


@pytest.mark.parametrize("filler", [b"{},", b"0,", b"[0],", b'"\\\\",'])
def test_a_body_of_millions_of_tiny_values_is_refused(refuses, filler):
    many = filler * (limits.BODY_BYTES // len(filler) - 2)
    refuses(413, "200,000 values", "/ratings", content=b"[" + many + b"0]")


def test_what_stands_inside_strings_is_not_counted_as_values():
    body, counter = json.dumps(["\\", '",[{', '\\",' * 2, 0]).encode(), ValueCounter()
    for cut in range(len(body)):
        counter.add(body[:cut])
        counter.add(body[cut:])
    counter.add(b"," * (MOST_VALUES - 4 * len(body)))
    with pytest.raises(TooLarge):
        counter.add(b",")


def test_a_body_of_unknown_fields_gets_a_short_answer(refuses):
    refuses(422, "fields are wrong", "/ratings", json=dict.fromkeys(map(str, range(190_000)), 0))


def test_a_batch_past_its_limit_is_refused(refuses):
    rows = batch("a", limits.BATCH_ROWS + 1)
    pairs = [{"user_id": "a", "item_id": row["item_id"]} for row in rows]
    refuses(422, "10000", "/ratings", json=rows)
    refuses(422, "10000", "/items", json=[{"item_id": row["item_id"]} for row in rows])
    refuses(422, "10000", "/predictions", json={"pairs": pairs})
    refuses(422, "10000", "/recommendations", json={"candidates": list(range(len(rows)))})


def test_an_upload_that_unpacks_to_too_much_is_refused_and_leaves_no_file(refuses, shared_site):
    ten_gigabytes = gzip.compress(b"a,X,3\n" * (10 * MIB // 6)) * 1_024
    refuses(413, "unpacks", "/imports", content=ten_gigabytes)
    assert [path for path in shared_site.temporary.rglob("*") if path.is_file()] == []


def test_an_item_takes_a_hundred_categories_and_no_more(server, refuses):
    names = [f"c{n}" for n in range(limits.CATEGORIES_PER_ITEM + 1)]
    server.api.ok("PUT", "/items/X", {"categories": names[1:]})
    refuses(422, "100", "/items/X", "PUT", json={"categories": names})
    file = json.dumps({"item_id": "X", "categories": names})
    refuses(422, "100", "/imports?items=true", content=file)


def test_requests_sent_together_cannot_take_a_user_past_the_limit_on_ratings(sqlite_site):
    api, most, step = sqlite_site.serve().api, limits.RATINGS_PER_USER, limits.BATCH_ROWS
    for first in range(0, most - step, step):
        api.rate(batch("bot", step, first))
    api.rate(batch("bot", step - 100, most - step))
    rivals = [batch("bot", 100, most + 100 * n) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        with sqlite_site.connect() as blocker:
            blocker.execute("BEGIN IMMEDIATE")
            posts = [pool.submit(api.post, "/ratings", json=rows) for rows in rivals]
            time.sleep(0.3)
        assert sorted(post.result().status_code for post in posts) == [200, 422, 422, 422]
    api.rate("guest: X3")
    for refusal in (
        api.post("/ratings", json=batch("bot", 1, -1)),
        api.post("/users/bot/merge", json={"from": "guest"}),
        api.post("/imports", content=b"user,item,rating\nbot,X,3\n"),
    ):
        assert refusal.status_code == 422
        assert "100,000" in refusal.text
    assert api.rate(batch("bot", 10))["accepted"] == 10
    assert api.stats()["ratings"] == most + 1


def test_a_full_write_queue_refuses_at_once_and_stores_what_it_took(sqlite_site):
    server, places = capped(sqlite_site.seed().serve()), limits.QUEUED_ROWS // limits.BATCH_ROWS
    bodies = [json.dumps(batch(f"u{n}", 100) * 100) for n in range(places + 3)]
    with ThreadPoolExecutor(len(bodies)) as pool:
        with sqlite_site.long_write():
            posts = [pool.submit(server.api.post, "/ratings", content=body) for body in bodies]
            for refusal in itertools.islice(as_completed(posts), 3):
                assert "the write queue is full" in refusal.result().text
                assert refusal.result().headers["retry-after"] == "1"
            assert server.metric("slopeone_write_queue_rows") == limits.QUEUED_ROWS
            assert len(server.api.top("user-1")) == 10
        statuses = [post.result().status_code for post in posts]
    assert sorted(statuses) == [200] * places + [503] * 3
    stored = [bool(server.api.ratings_of(f"u{n}")) for n in range(len(bodies))]
    assert stored == [status == 200 for status in statuses]


def test_every_limit_is_documented():
    page = (ROOT / "docs" / "operations.md").read_text()
    for name, value in vars(limits).items():
        if name.isupper():
            unit, size = ("GiB", 2**30) if value >= 2**30 else ("MiB", MIB)
            in_units = name.endswith("BYTES") and value >= MIB
            shown = f"{value // size} {unit}" if in_units else f"{value:,}"
            assert any(f"`{name}`" in line and shown in line for line in page.splitlines()), name


def test_an_address_too_long_for_the_parser_is_refused_with_its_cause(sqlite_site):
    address = urlsplit(sqlite_site.serve().url)
    with closing(HTTPConnection(address.hostname, address.port)) as connection:
        connection.request("GET", "/popular?" + "exclude=1&" * 7_000)
        answer = connection.getresponse()
        assert (answer.status, b"too long" in answer.read()) == (431, True)
