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


class Recommender:
    def __init__(self, url: str, key: str, timeout: float) -> None:
        self._url, self._timeout = url.rstrip("/"), timeout
        self._headers = {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
        # The service is next door, so the machine's proxy settings do not apply.
        self._opener = build_opener(ProxyHandler({}))
        # A real shop keeps these in its own database.
        self._unsent: deque[dict[str, Any]] = deque()

    def rank(self, user_id: str, item_ids: list[str], k: int) -> list[str] | None:
        """The best of these items that the user has not rated, or None if there is no answer."""
        body = {"user_id": user_id, "candidates": item_ids, "include_rated": False, "k": k}
        try:
            return [entry["item_id"] for entry in self._post("/recommendations", body)["items"]]
        except FAILURES as error:
            log.warning("no recommendations: %s", error)
            return None

    def rate(self, user_id: str, item_id: str, rating: int) -> None:
        # With its own time, a rating that is sent late or twice cannot undo a newer one.
        row = {"user_id": user_id, "item_id": item_id, "rating": rating, "timestamp": time.time()}
        self._unsent.append(row)
        self.send_ratings()

    def send_ratings(self) -> None:
        """Those that cannot be delivered stay for the next call."""
        while True:
            try:
                row = self._unsent.popleft()
            except IndexError:
                return
            try:
                self._post("/ratings", row)
            except FAILURES as error:
                log.warning("a rating was not stored: %s", error)
                # 422 means that the rating itself is wrong, and would be refused again.
                if not (isinstance(error, HTTPError) and error.code == 422):
                    self._unsent.appendleft(row)
                    return

    def _post(self, path: str, body: object) -> Any:
        request = Request(self._url + path, json.dumps(body).encode(), self._headers)
        with self._opener.open(request, timeout=self._timeout) as answer:
            return json.load(answer)
