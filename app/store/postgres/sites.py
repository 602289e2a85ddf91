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
    FROM pg_namespace n WHERE nspname = ANY(:names)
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
    has_tables: dict[str, bool] = dict(session.run(_SCHEMAS, table=VERSION.name, names=names).all())
    path: list[str] = [
        name
        for entry, name in zip(entries, names, strict=True)
        # The default path starts with the role's own schema, which seldom exists.
        if name and not name.startswith("pg_") and (entry != "$user" or name in has_tables)
    ]
    if not path:
        raise InvalidInput(f"the search path names no schema; name one in {SETTING}")
    first = path[0]
    if not has_tables.get(first) and (later := [name for name in path if has_tables.get(name)]):
        raise InvalidInput(
            f"the search path starts with the schema {first}, which has no slopeone tables, but "
            f"{later[0]} has; set {SETTING}={later[0]} to use that site, or {SETTING}={first} to "
            "start a new one"
        )
    if first not in has_tables:
        raise InvalidInput(
            f"the search path starts with the schema {first}, which does not exist; set "
            f"{SETTING}={first} to create it"
        )
    return first
