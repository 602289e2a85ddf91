"""Remember erasures. Format 2, since an earlier release would neither heed nor back them up."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # The table's lock before the row's, or a running instance's write could deadlock with this.
    op.add_column("slopeone_watermark", sa.Column("erasure_key", sa.Text))
    op.execute("UPDATE slopeone_watermark SET format = 2")
    op.create_table(
        "slopeone_erasures",
        sa.Column("digest", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("microseconds", sa.BigInteger, nullable=False),
        sa.Column("position", sa.BigInteger, nullable=False, index=True),
        sqlite_with_rowid=False,
    )
