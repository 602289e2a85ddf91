"""HTTP load from wrk, which replays a prepared file of requests against loopback."""

import json
import random
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

SCRIPT = Path(__file__).with_name("replay.lua")
WRITE_EVERY = 20
PREPARED = 100_000


@dataclass
class Result:
    rate: float
    p50: float
    p99: float
    slowest: float


def get(url):
    return f"GET {url} HTTP/1.1\r\nHost: localhost\r\n\r\n"


def send(method, url, body=None):
    text = "" if body is None else json.dumps(body)
    head = f"Content-Type: application/json\r\nContent-Length: {len(text)}"
    return f"{method} {url} HTTP/1.1\r\nHost: localhost\r\n{head}\r\n\r\n{text}"


class Traffic:
    """Requests about a data set: users in turn, and items as often as they are rated."""

    def __init__(self, users, items, values, seed=0):
        self.rng = random.Random(seed)
        self.users, self.items, self.values = self.rng.sample(users, len(users)), items, values
        self._turn = 0

    def user(self):
        self._turn += 1
        return self.users[self._turn % len(self.users)]

    def item(self):
        return self.rng.choice(self.items)

    def rating(self):
        user = self.rng.choice(self.users)
        return {"user_id": user, "item_id": self.item(), "rating": self.rng.choice(self.values)}

    def write(self):
        return send("POST", "/ratings", self.rating())

    def list(self, query=""):
        return get(f"/users/{self.user()}/recommendations{query and '?'}{query}")

    def only(self, make, count=PREPARED):
        return [make() for _ in range(count)]

    def mixed(self, make, count=PREPARED):
        """With one write in twenty requests, so that a cache of answers cannot win."""
        return [make() if n % WRITE_EVERY else self.write() for n in range(count)]


@contextmanager
def running(url, requests, seconds, connections=32, pause_ms=0):
    """Gives a function that waits for the end of the load and returns its result."""
    with tempfile.NamedTemporaryFile() as prepared:
        prepared.write("\0".join(requests).encode())
        prepared.flush()
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=60s", "-s", SCRIPT]
        with subprocess.Popen(
            [*command, url, prepared.name, str(pause_ms)], stdout=subprocess.PIPE
        ) as wrk:

            def result():
                answered, microseconds, errors, *latency = json.loads(wrk.stdout.readlines()[-1])
                if errors or not answered:
                    raise RuntimeError(f"{errors} of {answered} requests failed: {requests[1]}")
                return Result(answered / microseconds * 1e6, *(value / 1_000 for value in latency))

            yield result


@contextmanager
def paced(url, path, bodies, rate):
    """Posts so many of the bodies a second meanwhile, and catches up after a slow answer."""
    done = threading.Event()

    def post():
        with closing(HTTPConnection(urlsplit(url).netloc)) as client:
            started = time.monotonic()
            for number, body in enumerate(bodies):
                if done.wait(started + number / rate - time.monotonic()):
                    return
                client.request("POST", path, body)
                answer = client.getresponse()
                if b"position" not in (text := answer.read()):
                    raise RuntimeError(f"a write was refused: {text}")
        raise RuntimeError("the prepared writes ran out")

    with ThreadPoolExecutor(1) as pool:
        posting = pool.submit(post)
        try:
            yield
        finally:
            done.set()
        posting.result()


def measure(url, requests, seconds=4, connections=32):
    with running(url, requests, seconds, connections) as result:
        return result()


def latency_beside_writes(url, traffic, make, seconds=8):
    """Of one client's reads alone, while another posts up to 200 ratings a second."""
    reads, writes = traffic.only(make), traffic.only(traffic.write, 10_000)
    with running(url, writes, seconds, connections=1, pause_ms=5) as written:
        found = measure(url, reads, seconds, connections=1)
        written()
    return found
