"""Keeping other roles out of the tables. Some hosts grant every new table to an anonymous one."""

from sqlalchemy import Executable, text

from app.domain.errors import InvalidInput
from app.store.registry import KINDS
from app.store.schema import DERIVED, MARKS, VERSION, WATERMARK
from app.store.session import Result, Session

# The watermark first: every transaction starts there, so locks taken in this order never cross.
_TABLES = [t.name for t in (WATERMARK, VERSION, MARKS, *(kind.table for kind in KINDS), *DERIVED)]
_OURS = """
    WITH ours AS (
        SELECT c.oid, relowner, relacl, relrowsecurity, relnamespace,
            format('%I.%I', nspname, relname) AS name,
            array_position(CAST(:tables AS text[]), CAST(relname AS text)) AS place
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = :schema AND relname = ANY(:tables)
    )
"""
# With row security a role that is shut out sees empty tables, which must not pass for a new site.
_SHUT_OUT = text(
    _OURS
    + """
    SELECT quote_ident(current_user), CAST(CAST(relowner AS regrole) AS text) FROM ours
    WHERE row_security_active(oid) OR NOT has_table_privilege(oid, 'SELECT')
        OR NOT has_schema_privilege(relnamespace, 'USAGE')
        OR :as_owner AND NOT pg_has_role(relowner, 'USAGE')
"""
)
# Unforced row security with no policy lets in the owner and its members, and nobody else. So all
# tables need one owner, also those that an administrator's command has added.
_REPAIRS = text(
    _OURS
    + """
    SELECT statement FROM ours, (SELECT relowner AS owner FROM ours WHERE place = 1) site, LATERAL (
        SELECT 1 AS step, format('ALTER TABLE %s OWNER TO %s', name, CAST(owner AS regrole))
        WHERE relowner <> owner
        UNION SELECT 2, format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', name)
        WHERE NOT relrowsecurity
        UNION SELECT 3, format(
            'REVOKE ALL ON %s FROM %s CASCADE',
            name,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END
        )
        FROM (
            SELECT relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = ours.oid
        ) lists (acl), aclexplode(acl)
        WHERE grantee NOT IN (owner, relowner)
    ) repairs (step, statement)
    WHERE pg_has_role(relowner, 'USAGE')
    ORDER BY place, step
"""
)


def refuse_if_shut_out(session: Session, *, as_owner: bool) -> None:
    if found := _ask(session, _SHUT_OUT, as_owner=as_owner).first():
        role, owner = found
        raise InvalidInput(
            f"the role {role} is shut out of slopeone's tables, which only their owner may use; "
            f"connect as {owner}, or have an administrator run: ALTER ROLE {role} INHERIT; "
            f"GRANT {owner} TO {role}"
        )


def repairs(session: Session) -> list[str]:
    """The statements that would shut other roles out, as far as this role may run them."""
    return list(_ask(session, _REPAIRS).scalars())


def _ask(session: Session, query: Executable, **parameters: object) -> Result:
    return session.run(query, schema=session.schema, tables=_TABLES, **parameters)
