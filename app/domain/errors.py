"""Failures that the caller is told about. Each message names the cause and the cure."""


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


class Unavailable(Refusal):
    """The service cannot do this now; the same request may work in a moment."""
