"""Outside ids: opaque text that is compared character by character."""

import re

from app.domain import limits
from app.domain.errors import InvalidInput

# A character class that Python, Rust, RE2 and JavaScript all read alike.
CONTROL_CHARACTERS = r"\x00-\x1f\x7f-\x9f"
ID_RULE = f"an id is text of 1 to {limits.ID_LENGTH} characters without control characters"

_ID = re.compile(rf"[^{CONTROL_CHARACTERS}\ud800-\udfff]{{1,{limits.ID_LENGTH}}}")


def check_id(text: str) -> str:
    if not _ID.fullmatch(text):
        raise InvalidInput(ID_RULE)
    return text
