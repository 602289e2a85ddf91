"""Who may call what."""

import hashlib
import hmac
import os
from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.types import Scope

from app.domain.errors import Refusal
from app.settings import Settings

HOW_TO_MAKE_A_KEY = 'make one with: export SLOPEONE_API_KEY="$(openssl rand -hex 32)"'
_FORWARDING = frozenset(
    b"forwarded via x-forwarded x-forwarded-for x-forwarded-host x-forwarded-proto x-forwarded-port"
    b" x-forwarded-server x-forwarded-prefix x-forwarded-scheme x-real-ip x-client-ip"
    b" true-client-ip cf-connecting-ip".split()
)


class Access(StrEnum):
    OPEN = "open"
    # Static pages: they hold no data, and a browser cannot send a key for them.
    PAGE = "page"
    READ = "read"
    FULL = "full"


class Unauthorized(Refusal):
    pass


class Forbidden(Refusal):
    pass


class Guard:
    def __init__(self, settings: Settings) -> None:
        self._full, self._read = _digests(settings.full_keys), _digests(settings.read_keys)

    def check(self, needed: Access, scope: Scope, headers: Mapping[bytes, bytes]) -> None:
        if needed is Access.OPEN:
            return
        if not (self._full or self._read):
            if not _is_local(scope, headers):
                raise Forbidden(
                    "no key is set, so only direct callers on this machine are served; "
                    + HOW_TO_MAKE_A_KEY
                )
        elif needed is not Access.PAGE:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            offered = [token.strip()] if scheme.lower() == b"bearer" else []
            if b"x-api-key" in headers:
                offered.append(headers[b"x-api-key"])
            digests = [hashlib.sha256(key).digest() for key in offered]
            if _matches(digests, self._full):
                return
            if not _matches(digests, self._read):
                raise Unauthorized(
                    "the key is missing or wrong; send it as `Authorization: Bearer` or `X-API-Key`"
                )
            if needed is Access.FULL:
                raise Forbidden("this key is read-only; use the one from SLOPEONE_API_KEY")


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _digests(keys: Iterable[str]) -> list[bytes]:
    """Digests have one length, so comparing them gives away not even a key's."""
    return [hashlib.sha256(os.fsencode(key)).digest() for key in keys]


def _matches(offered: list[bytes], keys: list[bytes]) -> bool:
    return sum(hmac.compare_digest(one, key) for one in offered for key in keys) > 0


def _is_local(scope: Scope, headers: Mapping[bytes, bytes]) -> bool:
    """A proxy on this machine is a loopback peer too, and so is a web page in a local browser."""
    host, origin = headers.get(b"host", b""), headers.get(b"origin")
    return (
        bool(scope.get("client"))
        and is_loopback(scope["client"][0])
        and _is_loopback_host(host)
        and origin in (None, b"http://" + host, b"https://" + host)
        and _FORWARDING.isdisjoint(headers)
        # A bare nginx adds no header, but speaks HTTP/1.0 to its upstream.
        and scope["http_version"] != "1.0"
    )


@lru_cache(maxsize=64)
def _is_loopback_host(header: bytes) -> bool:
    try:
        return is_loopback(urlsplit(f"//{header.decode()}").hostname or "")
    except ValueError:
        return False
