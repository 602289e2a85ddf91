"""Who may call what."""

import hashlib
import hmac
import logging
import os
from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.types import Scope

from app.domain.errors import Refusal
from app.service.key_file import ensure_key
from app.service.logs import event
from app.settings import Settings

HOW_TO_MAKE_A_KEY = 'make one with: export SLOPEONE_API_KEY="$(openssl rand -hex 32)"'
_WRONG_KEY = "the key is missing or wrong; send it as `Authorization: Bearer` or `X-API-Key`"
_NO_KEY = "for development only: direct callers on this machine need no key, and a proxy can be one"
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
        full_keys, self._wrong_key = settings.full_keys, _WRONG_KEY
        if not settings.has_keys:
            if settings.no_key:
                event(logging.WARNING, "no key", note=_NO_KEY)
            else:
                key, path = ensure_key()
                full_keys, self._wrong_key = [key], f"{_WRONG_KEY}. It is in the file {path}"
                event(logging.INFO, "key", file=str(path), note="SLOPEONE_API_KEY replaces it")
        self._full, self._read = _digests(full_keys), _digests(settings.read_keys)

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
                raise Unauthorized(self._wrong_key)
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
        # A bare nginx adds no header, but its older releases speak HTTP/1.0 to their upstream.
        and scope["http_version"] != "1.0"
    )


@lru_cache(maxsize=64)
def _is_loopback_host(header: bytes) -> bool:
    try:
        return is_loopback(urlsplit(f"//{header.decode()}").hostname or "")
    except ValueError:
        return False
