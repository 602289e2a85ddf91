"""Finding a site's schema. Each schema is a site of its own."""

import re

from sqlalchemy import text

from app.domain.errors import InvalidInput
from app.store.schema import VERSION
from app.store.session import Session

SETTING = "SLOPEONE_DATABASE_SCHEMA"
# Postgres would cut a longer name short, and two sites could meet.
LONGEST_NAME = 63

_PATH = text("SELECT current_setting('search_path'), current_user")
_PATH_ENTRY = re.compile(r'"((?:[^"]|"")*)"|([^,\s]+)')
# From the catalogue, which also shows what this role may not use.
_SCHEMAS = text("""
    SELECT nspname, EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = :table)
    FROM pg_namespace n
""")


def check_name(schema: str) -> str:
    if len(schema.encode()) > LONGEST_NAME or not re.fullmatch(r"(?!pg_)[\w$. -]+", schema):
        raise InvalidInput(
            f"{SETTING} must be the name of one schema: up to {LONGEST_NAME} bytes, with no "
            "quotes, and not starting with pg_"
        )
    return schema


def schema_on_the_path(session: Session) -> str:
    """The search path's first schema. Postgres itself would go on to another site's tables."""
    setting, role = session.run(_PATH).one()
    entries = [q.replace('""', '"') or bare.lower() for q, bare in _PATH_ENTRY.findall(setting)]
    names = [role if name == "$user" else name for name in entries]
    has_tables: dict[str, bool] = dict(session.run(_SCHEMAS, table=VERSION.name).all())
    path: list[str] = [
        name
        for entry, name in zip(entries, names, strict=True)
        # The default path starts with the role's own schema, which seldom exists.
        if name and not name.startswith("pg_") and (entry != "$user" or name in has_tables)
    ]
    if not path:
        raise InvalidInput(f"the search path names no schema; name one in {SETTING}")
    first, sites = path[0], [name for name, found in has_tables.items() if found]
    # The default path was nobody's choice, so it must not decide between sites.
    by_default = entries[0] == "$user"
    if first in sites:
        rivals = [name for name in path[1:] if name in sites and by_default and name != first]
    else:
        rivals = sites if by_default and first != role else [name for name in path if name in sites]
    if rivals:
        raise InvalidInput(
            f"the search path leads to the schema {first}, which has "
            f"{'a site' if first in sites else 'no slopeone tables'}, but there is a site in "
            f"{rivals[0]}; set {SETTING}={rivals[0]} or {SETTING}={first} to say which you mean"
        )
    if first not in has_tables:
        raise InvalidInput(
            f"the search path starts with the schema {first}, which does not exist; set "
            f"{SETTING}={first} to create it"
        )
    return first
