"""The pinned files of each released format."""

import subprocess
from pathlib import Path

FORMATS = sorted(Path(__file__).parent.glob("format-*"), key=lambda folder: int(folder.name[7:]))


def load_dump(cluster, url, folder):
    command = [cluster.programs / "psql", "-qv", "ON_ERROR_STOP=1", "-f", folder / "postgres.sql"]
    subprocess.run([*command, url], check=True, stdout=subprocess.DEVNULL)
