"""Reading a query strictly: nothing is given twice, and no byte is guessed at."""

from collections.abc import Callable
from typing import Any, get_type_hints
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError

from app.api.errors import InvalidFields
from app.api.fields import Closed


class QueryReader:
    """For the model that a route's function takes as `query`. It leaves `foreign` names alone."""

    def __init__(self, endpoint: Callable[..., Any], foreign: set[str]) -> None:
        self._foreign = foreign
        self._model: type[BaseModel] = get_type_hints(endpoint).get("query", Closed)
        fields = self._model.model_fields
        self._single = {name for name, field in fields.items() if field.default_factory is not list}

    def parse(self, raw: bytes) -> dict[str, Any]:
        given: dict[str, Any] = {}
        try:
            pairs = parse_qsl(raw.decode(), keep_blank_values=True, errors="strict") if raw else ()
        except UnicodeDecodeError:
            raise InvalidFields.at(["query"], "percent-encode it from UTF-8") from None
        for name, value in pairs:
            if name in self._foreign:
                continue
            if name not in self._single:
                given.setdefault(name, []).append(value)
            elif given.setdefault(name, value) != value:
                raise InvalidFields.at(["query", name], "it is given twice; give it once")
        return given

    def read(self, raw: bytes) -> BaseModel:
        try:
            return self._model.model_validate(self.parse(raw))
        except ValidationError as error:
            raise InvalidFields.of(error, "query") from None
