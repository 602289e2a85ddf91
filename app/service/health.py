"""What is wrong at the moment, for /ready, /stats, /metrics and the log."""

import logging

from app.domain.errors import Refusal, Unavailable
from app.service.logs import event

PARTS = (
    "database",
    "writer",
    "worker",
    "tables",
    "refresh",
    "lease",
    "fit",
    "histories",
    "expiry",
    "snapshot",
    "counts",
    "scrub",
    "eviction",
    "lock",
)


class Health:
    def __init__(self) -> None:
        self.problems: dict[str, str] = {}

    def report(self, part: str, error: Exception) -> None:
        expected = isinstance(error, Refusal)
        if isinstance(error, OSError) and error.strerror:
            expected, problem = True, error.strerror
        else:
            problem = str(error) if expected else f"failed with {type(error).__name__}"
        if self.problems.get(part) != problem:
            self.problems[part] = problem
            event(logging.ERROR, "failing", None if expected else error, part=part, problem=problem)

    def clear(self, part: str) -> None:
        if self.problems.pop(part, None) is not None:
            event(logging.INFO, "recovered", part=part)

    def require_database(self) -> None:
        if problem := self.problems.get("database"):
            raise Unavailable(f"{problem}; nothing was stored, so send it again")

    @property
    def is_stale(self) -> bool:
        """Whether answers may be missing writes."""
        return "database" in self.problems or "worker" in self.problems
