"""One JSON object a line, on standard error. No line may hold an id, a key or a password."""

import logging
import traceback
import warnings
from contextlib import nullcontext
from pathlib import Path
from typing import TextIO

import orjson

from app.domain import times

log = logging.getLogger("slopeone")


def event(level: int, name: str, error: BaseException | None = None, **fields: object) -> None:
    log.log(level, name, exc_info=error, extra={"fields": fields})


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Other libraries put anything into their arguments, and into the lines after the first.
        trusted = record.name.startswith(("slopeone", "uvicorn"))
        line = {
            "time": times.format_time(round(record.created * times.SECOND)),
            "level": record.levelname.lower(),
            "event": (record.getMessage() if trusted else str(record.msg)).strip().split("\n")[0],
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's own message can quote anything, so only its type and place are kept.
            frames = traceback.extract_tb(record.exc_info[2])
            line["exception"] = record.exc_info[0].__name__
            line["stack"] = [f"{Path(f.filename).name}:{f.lineno} {f.name}" for f in frames]
        return orjson.dumps(line).decode()


def _show_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: object = None,
) -> None:
    place = f"{Path(filename).name}:{lineno}"
    event(logging.WARNING, "warned", exception=category.__name__, stack=[place])


class _Handler(logging.StreamHandler[TextIO]):
    def __init__(self) -> None:
        super().__init__()
        self.held: list[logging.LogRecord] | None = []

    def emit(self, record: logging.LogRecord) -> None:
        if self.held is None:
            super().emit(record)
        else:
            self.held.append(record)

    def let_through(self) -> None:
        with self.lock or nullcontext():
            held, self.held = self.held, None
            for record in held or ():
                self.emit(record)


def release() -> None:
    for handler in log.handlers:
        if isinstance(handler, _Handler):
            handler.let_through()


def configure(level: str) -> None:
    """Lines are held until `release`, so that a wrong setting's sentence stands alone."""
    handler = _Handler()
    handler.setFormatter(_Formatter())
    for name in ("", "slopeone", "uvicorn", "uvicorn.error"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
    warnings.showwarning = _show_warning
    log.setLevel(level.upper())
    # Uvicorn's access log has the path, and with it the ids.
    logging.getLogger("uvicorn.access").disabled = True
