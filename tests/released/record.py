"""Pins a released format: `python -m tests.released.record FORMAT SLOPEONE`.

SLOPEONE is the command of that release, installed elsewhere. It makes a SQLite file, a Postgres
dump and a backup of the invented site, and says what they hold.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.released import site
from tests.support.client import Client, eventually
from tests.support.postgres import Cluster, free_port


def record(command, url, backup):
    settings = {"DATABASE_URL": url, "API_KEY": "key", "RATING_MIN": "-10", "RATING_MAX": "10"}
    environment = os.environ | {f"SLOPEONE_{name}": value for name, value in settings.items()}
    port = free_port()
    with (
        subprocess.Popen([command, "serve", "--port", str(port)], env=environment) as server,
        Client(f"http://127.0.0.1:{port}", "key") as api,
    ):
        try:
            eventually(api.is_ready, 300)
            site.fill(api)
            subprocess.run([command, "backup", backup], env=environment, check=True)
            return site.portrait(api)
        finally:
            server.terminate()


def main(number, command):
    folder = Path(__file__).with_name(f"format-{number}")
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, closing(Cluster()) as cluster:
        file, url = Path(scratch, "slopeone.db"), cluster.new_database()
        portrait = record(command, f"sqlite:///{file}", Path(scratch, "backup"))
        assert not Path(f"{file}-wal").exists()
        shutil.copy(file, folder / "database.sqlite")
        assert record(command, url, folder / "backup") == portrait
        dump = subprocess.check_output([cluster.programs / "pg_dump", "--no-owner", url])
    # Only recent versions of psql know these two commands.
    lines = [line for line in dump.splitlines(True) if not line.startswith((b"\\re", b"\\unre"))]
    (folder / "postgres.sql").write_bytes(b"".join(lines))
    text = json.dumps(portrait, ensure_ascii=False, indent=0)
    (folder / "portrait.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
