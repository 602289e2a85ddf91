"""A shop of one page, whose server asks slopeone what to show. It needs only Python."""

import argparse
import os
import re
import secrets
import threading
import time
from contextlib import suppress
from functools import partial
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

from recommender import Recommender

# Best sellers first. `slopeone demo` has ratings for these ids.
PRODUCTS = {
    "espresso-machine": "Espresso Machine",
    "two-person-tent": "Two-Person Tent",
    "acoustic-guitar": "Acoustic Guitar",
    "monstera": "Monstera",
    "burr-grinder": "Burr Grinder",
    "down-sleeping-bag": "Down Sleeping Bag",
    "clip-on-tuner": "Clip-On Tuner",
    "terracotta-pots": "Terracotta Pots",
    "milk-frothing-jug": "Milk Frothing Jug",
    "camp-stove": "Camp Stove",
    "bronze-strings": "Bronze Strings",
    "brass-mister": "Brass Mister",
}
STARS = ("1", "2", "3", "4", "5")
SHOWN = 3
RETRY_SECONDS = 2
PAGE = """<!doctype html>
<meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Corner Shop</title>
<style>
body {{ max-width: 32rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/1.6 system-ui }}
form {{ display: flex; gap: 0.25rem; margin: 0.4rem 0 }} span {{ flex: 1 }}
</style>
<h1>Corner Shop</h1>
<h2>{heading}</h2>
<ol>{picks}</ol>
<h2>Rate our products</h2>
{forms}
"""


class Shop(BaseHTTPRequestHandler):
    def __init__(self, recommender: Recommender, *arguments: Any) -> None:
        self.recommender = recommender
        super().__init__(*arguments)

    def do_GET(self) -> None:
        if self.path != "/":
            return self.send_error(404)
        visitor = self.visitor()
        heading, picks = "Picked for you", self.recommender.rank(visitor, list(PRODUCTS), SHOWN)
        if not picks:
            heading, picks = "Our best sellers", list(PRODUCTS)[:SHOWN]
        page = PAGE.format(
            heading=heading,
            picks="".join(f"<li>{escape(PRODUCTS[item_id])}</li>" for item_id in picks),
            forms="\n".join(map(rating_form, PRODUCTS)),
        )
        return self.answer(200, visitor, {"Content-Type": "text/html"}, page)

    def do_POST(self) -> None:
        size = int(self.headers.get("Content-Length", 0))
        form = dict(parse_qsl(self.rfile.read(size).decode(errors="replace")))
        if form.get("item") not in PRODUCTS or form.get("stars") not in STARS:
            return self.send_error(400)
        visitor = self.visitor()
        self.recommender.rate(visitor, form["item"], int(form["stars"]))
        return self.answer(303, visitor, {"Location": "/"})

    def visitor(self) -> str:
        """A real shop takes the id from its session. This one is random, so none can be guessed."""
        known = re.search(r"\bvisitor=(guest-[0-9a-f]{32})", self.headers.get("Cookie", ""))
        return known[1] if known else f"guest-{secrets.token_hex(16)}"

    def answer(self, status: int, visitor: str, headers: dict[str, str], page: str = "") -> None:
        self.send_response(status)
        self.send_header("Set-Cookie", f"visitor={visitor}; HttpOnly; SameSite=Lax")
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(page.encode())

    def log_request(self, *_: object) -> None:
        """Only failures are worth a line."""


def rating_form(item_id: str) -> str:
    buttons = "".join(f'<button name="stars" value="{stars}">{stars}★</button>' for stars in STARS)
    return (
        f'<form method="post"><input type="hidden" name="item" value="{escape(item_id)}">'
        f"<span>{escape(PRODUCTS[item_id])}</span>{buttons}</form>"
    )


def keep_sending(recommender: Recommender) -> None:
    while True:
        time.sleep(RETRY_SECONDS)
        recommender.send_ratings()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--service", default="http://127.0.0.1:8000", help="slopeone's address")
    options = parser.parse_args()
    key, timeout = os.environ.get("SLOPEONE_API_KEY", ""), os.environ.get("SHOP_TIMEOUT", "0.3")
    recommender = Recommender(options.service, key, float(timeout))
    threading.Thread(target=keep_sending, args=[recommender], daemon=True).start()
    server = ThreadingHTTPServer(("127.0.0.1", options.port), partial(Shop, recommender))
    print(f"The shop is at http://127.0.0.1:{server.server_port}/", flush=True)
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    main()
