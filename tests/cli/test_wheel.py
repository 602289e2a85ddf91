import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.serving import COMMAND, ROOT, environment


def test_the_wheel_works_away_from_the_checkout(sqlite_url, tmp_path):
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    console = {path.relative_to(ROOT) for path in (ROOT / "app/api/console").rglob("*.*")}
    assert all((tmp_path / "site" / path).exists() for path in console)
    options = {"cwd": tmp_path / "site", "env": environment(sqlite_url) | {"PYTHONPATH": os.curdir}}
    where = "from app.store.opening import MIGRATIONS; print(MIGRATIONS)"
    assert subprocess.check_output([sys.executable, "-c", where], text=True, **options).startswith(
        str(tmp_path)
    )
    assert "1 stored" in subprocess.check_output(
        [*COMMAND, "import"], input="a,b,3\n", text=True, **options
    )
