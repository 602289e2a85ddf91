"""An HTTP client that speaks in ratings and lists."""

import time
from urllib.parse import quote

import httpx


def path(*steps):
    return "".join("/" + quote(str(step), safe="").replace(".", "%2E") for step in steps)


def parse_ratings(text):
    """From `a: X3 Y1; b: X3`, where user a rated X 3 and Y 1."""
    rows = []
    for part in text.split(";"):
        user, _, ratings = part.partition(":")
        for rating in ratings.split():
            item = rating.rstrip("-.0123456789")
            rows.append(
                {"user_id": user.strip(), "item_id": item, "rating": float(rating[len(item) :])}
            )
    return rows


def event(user, item, kind="view", **more):
    return {"user_id": user, "item_id": item, "type": kind, **more}


def eventually(check, seconds=20):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class Client(httpx.Client):
    def __init__(self, url, key=None):
        headers = {"X-API-Key": key} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False)

    def ok(self, method, url, json=None, **parameters):
        answer = self.request(method, url, json=json, params=parameters or None)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def is_ready(self):
        """For any request, and not only for default lists."""
        try:
            answer = self.get("/ready")
            return answer.status_code == 200 and '"compiling":true' not in answer.text
        except httpx.TransportError:
            return False

    def rate(self, ratings):
        return self.ok(
            "POST", "/ratings", parse_ratings(ratings) if isinstance(ratings, str) else ratings
        )

    def ratings_of(self, user, **parameters):
        rows = self.ok("GET", path("users", user, "ratings"), limit=10_000, **parameters)["items"]
        return {row["item_id"]: row["rating"] for row in rows}

    def record(self, events):
        return self.ok("POST", "/events", events)

    def events_of(self, user, **parameters):
        return self.ok("GET", path("users", user, "events"), limit=10_000, **parameters)["items"]

    def predict(self, user, item, algorithm="weighted_slope_one"):
        return self.ok("GET", path("users", user, "predictions", item), algorithm=algorithm)

    def recommend(self, user, **parameters):
        return self.ok("GET", path("users", user, "recommendations"), **parameters)["items"]

    def top(self, user, **parameters):
        return ids(self.recommend(user, **parameters))

    def stats(self, **parameters):
        return self.ok("GET", "/stats", **parameters)

    def refresh(self):
        # A fit of real data can take minutes on a busy machine.
        answer = self.post("/admin/refresh", timeout=3_600)
        assert answer.status_code == 200, answer.text
        return answer.json()


def ids(entries):
    return [entry["item_id"] for entry in entries]


def for_guest(api, ratings, **body):
    given = [{"item_id": item, "rating": value} for item, value in ratings.items()]
    return api.ok("POST", "/recommendations", {"ratings": given, **body})["items"]
