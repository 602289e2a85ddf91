"""Ids in paths. They may hold slashes, which a server decodes before any route is matched."""

from urllib.parse import unquote

from starlette.types import Scope

from app.api.errors import InvalidFields
from app.domain.ids import ID_RULE, check_id

_STILL_ENCODED = "slopeone.still_encoded"


def keep_slashes_encoded(scope: Scope) -> None:
    """Also keeps bytes that are not UTF-8 apart from the character that would replace them."""
    if b"%" not in scope["raw_path"]:
        return
    raw = scope["raw_path"].decode(errors="surrogateescape")
    steps = [unquote(step, errors="surrogateescape") for step in raw.split("/")]
    if any("/" in step for step in steps):
        steps = [step.replace("%", "%25").replace("/", "%2F") for step in steps]
        scope[_STILL_ENCODED] = True
    scope["path"] = "/".join(steps)


def decode_parameters(scope: Scope) -> None:
    if _STILL_ENCODED in scope:
        for name, value in scope["path_params"].items():
            scope["path_params"][name] = unquote(value) if isinstance(value, str) else value


def check_ids(scope: Scope) -> None:
    for name, value in scope["path_params"].items():
        try:
            check_id(value)
        except ValueError:
            cure = f"{ID_RULE}, percent-encoded from UTF-8"
            raise InvalidFields.at(["path", name], cure) from None
