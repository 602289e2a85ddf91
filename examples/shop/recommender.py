"""All that the shop knows about slopeone. No failure of the service reaches a page."""

import json
import logging
import time
from collections import deque
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

log = logging.getLogger("shop")
# A timeout, a refused connection and an error status are OSErrors. The others are broken answers.
FAILURES = (OSError, HTTPException, ValueError, KeyError)
# Do personal picks sell more than best sellers would?
EXPERIMENT = {
    "variants": {
        "popular": {"share": 1, "parameters": {"algorithm": "popular"}},
        "personal": {"share": 1, "parameters": {"algorithm": "auto"}},
    },
    "control": "popular",
}


class Recommender:
    def __init__(self, url: str, key: str, timeout: float) -> None:
        self._url, self._timeout = url.rstrip("/"), timeout
        self._headers = {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
        # The service is next door, so the machine's proxy settings do not apply.
        self._opener = build_opener(ProxyHandler({}))
        # Method, path and body. A real shop keeps these in its own database.
        self._unsent: deque[tuple[str, str, object]] = deque()
        self._placement: str | None = None

    def start_experiment(self) -> None:
        """Putting the same variants again goes on with the same experiment."""
        self._placement = "shop"
        self._write("PUT", f"/placements/{self._placement}", EXPERIMENT)

    def rank(self, user_id: str, item_ids: list[str], k: int) -> tuple[list[str], str]:
        """The best of these items that the user has not rated, and the list's id. Or nothing."""
        body = {"user_id": user_id, "candidates": item_ids, "include_rated": False, "k": k}
        try:
            answer = self._ask("POST", "/recommendations", body | {"placement": self._placement})
            return [entry["item_id"] for entry in answer["items"]], answer["list_id"]
        except FAILURES as error:
            log.warning("no recommendations: %s", error)
            return [], ""

    def rate(self, user_id: str, item_id: str, rating: int) -> None:
        # With its own time, a rating that is sent late or twice cannot undo a newer one.
        row = {"user_id": user_id, "item_id": item_id, "rating": rating, "timestamp": time.time()}
        self._write("POST", "/ratings", row)

    def record(self, user_id: str, item_id: str, kind: str, list_id: str | None) -> None:
        # With its own time, an event that is sent twice counts once.
        row = {"user_id": user_id, "item_id": item_id, "type": kind, "timestamp": time.time()}
        self._write("POST", "/events", row | {"list_id": list_id})

    def send_unsent(self) -> None:
        """What cannot be delivered stays for the next call."""
        while True:
            try:
                write = self._unsent.popleft()
            except IndexError:
                return
            try:
                self._ask(*write)
            except FAILURES as error:
                log.warning("%s was not stored: %s", write[1], error)
                # 422 means that the write itself is wrong, and would be refused again.
                if not (isinstance(error, HTTPError) and error.code == 422):
                    self._unsent.appendleft(write)
                    return

    def _write(self, method: str, path: str, body: object) -> None:
        self._unsent.append((method, path, body))
        self.send_unsent()

    def _ask(self, method: str, path: str, body: object) -> Any:
        request = Request(self._url + path, json.dumps(body).encode(), self._headers, method=method)
        try:
            with self._opener.open(request, timeout=self._timeout) as answer:
                return json.load(answer)
        except HTTPError as refusal:
            refusal.close()  # It holds the connection.
            raise
