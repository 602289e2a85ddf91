"""Settings, from SLOPEONE_* environment variables. docs/operations.md describes each."""

import difflib
import os
import re
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.domain.cache import cache_folder
from app.domain.errors import InvalidInput
from app.domain.scale import Scale

PREFIX = "SLOPEONE_"
# Platforms set names of their own with this prefix, so only near misses count as slips.
_SLIP_SIMILARITY = 0.8
# What Kubernetes and Docker's links set for a service whose name starts with "slopeone".
_SERVICE_LINK = re.compile(r"_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT(_\d+_\w+)?)$")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)
    # No setting: true of the demo alone, whose data is made up.
    generated: ClassVar[bool] = False

    database_url: SecretStr = SecretStr("sqlite:///slopeone.db")
    database_schema: str | None = None
    rating_min: float | None = Field(None, allow_inf_nan=False)
    rating_max: float | None = Field(None, allow_inf_nan=False)
    api_key: SecretStr = SecretStr("")
    read_api_key: SecretStr = SecretStr("")
    no_key: bool = False
    algorithm: str = "auto"
    table_memory_mb: float = Field(512, ge=0, le=2**30)
    event_memory_mb: float = Field(256, ge=0, le=2**30)
    event_days: float | None = Field(None, gt=0, le=36_500)
    fit: bool = True
    cache_dir: Path = Field(default_factory=cache_folder)
    # Past Google Cloud's 600: a load balancer must close first, or a request can meet our close.
    keep_alive_seconds: int = Field(620, ge=1, le=86_400)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @property
    def full_keys(self) -> list[str]:
        return _split(self.api_key)

    @property
    def read_keys(self) -> list[str]:
        return _split(self.read_api_key)

    @property
    def has_keys(self) -> bool:
        return bool(self.full_keys or self.read_keys)

    @property
    def table_budget(self) -> int:
        return int(self.table_memory_mb * 2**20)

    def scale(self, stored: Scale, asked: Scale | None = None) -> Scale:
        """The scale to use: the settings, else what an import asks for, else the stored one."""
        fallback = asked or stored
        try:
            scale = Scale.between(
                fallback.minimum if self.rating_min is None else self.rating_min,
                fallback.maximum if self.rating_max is None else self.rating_max,
            )
        except InvalidInput as error:
            raise InvalidInput(f"{PREFIX}RATING_MIN and {PREFIX}RATING_MAX: {error}") from None
        if asked and scale != asked:
            raise InvalidInput(
                f"--scale says {asked}, but {PREFIX}RATING_MIN and {PREFIX}RATING_MAX say {scale}; "
                "make them agree, or leave one out"
            )
        return scale


def load_settings() -> Settings:
    known = [name.upper() for name in Settings.model_fields]
    for name in os.environ:
        rest = name.removeprefix(PREFIX)
        if name.startswith(PREFIX) and rest not in known and not _SERVICE_LINK.search(name):
            for meant in difflib.get_close_matches(rest, known, 1, _SLIP_SIMILARITY):
                raise InvalidInput(f"{name} is not a setting; did you mean {PREFIX}{meant}?")
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"{PREFIX}{str(first['loc'][0]).upper()}: {first['msg']}") from None


def _split(keys: SecretStr) -> list[str]:
    return [key for key in map(str.strip, keys.get_secret_value().split(",")) if key]
