"""Failures that the caller is told about. Each message names the cause and the cure."""

import re

_FLAG = re.compile(r"(?<!\S)--([a-z][-a-z]*)")


class Refusal(Exception):
    """A failure that ends in a sentence, never in a traceback."""


class InvalidInput(Refusal, ValueError):
    """The request, file or setting is wrong, and repeating it will not help."""


class TooLarge(InvalidInput):
    """A body or file is past a stated limit."""


class NotFound(Refusal):
    """The thing asked for does not exist."""


class Conflict(Refusal):
    """The request is sound, but would destroy or strand what is stored."""


class Changed(Conflict):
    """The request was meant for a record as it no longer is."""


class Unavailable(Refusal):
    """The service cannot do this now; the same request may work in a moment."""


class Explained(Refusal):
    """An import's refusal in parts, so that a page can offer its own controls in place of flags.

    `at` is a line of the file, or the flag at fault. `facts` are for programs alone.
    """

    def __init__(self, code: str, cause: str, *cures: str, at: int | str | None = None) -> None:
        self.code, self.cause, self.cures, self.at = code, cause, cures, at
        self.skippable = False
        self.facts: dict[str, object] = {}

    def __str__(self) -> str:
        place = f"line {self.at}" if isinstance(self.at, int) else self.at
        skip = ". To load the other rows, add --skip-bad-rows" if self.skippable else ""
        return f"{place}: {self.message}{skip}" if place else self.message

    @property
    def message(self) -> str:
        return f"{self.cause}; {', or '.join(self.cures)}" if self.cures else self.cause

    @property
    def cure(self) -> str | None:
        """What helps without an option, which is mostly to mend the file."""
        return ", or ".join(cure for cure in self.cures if not _FLAG.search(cure)) or None

    @property
    def options(self) -> list[str]:
        """The query parameters that could help."""
        flags = _FLAG.findall(" ".join([str(self.at), *self.cures]))
        names = [flag.replace("-", "_") for flag in flags] + ["skip_bad_rows"] * self.skippable
        return list(dict.fromkeys(names))


class BadFile(Explained, InvalidInput):
    """A file, or an option that describes it, is wrong or leaves a doubt."""


class FileTooLarge(BadFile, TooLarge):
    def __init__(self, cause: str, *cures: str, at: int | None = None) -> None:
        super().__init__("too_large", cause, *cures, at=at)


class ScaleConflict(Explained, Conflict):
    """Another scale would strand stored ratings, or alter which are liked."""
