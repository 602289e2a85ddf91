import ast
import os
import shutil
import subprocess
import sys

from tests.support.serving import ROOT

KERNEL = """
from app.engine.compiled import kernel
from app.engine.passing import FACTOR

@kernel
def scaled(x):
    return FACTOR * x
"""


def test_a_kernel_is_compiled_anew_when_a_constant_changes_in_a_file_with_no_kernel(tmp_path):
    engine = shutil.copytree(ROOT / "app", tmp_path / "app") / "engine"
    (engine / "example.py").write_text(KERNEL)
    (engine / "passing.py").write_text("from app.engine import tuned\nFACTOR = tuned.FACTOR\n")
    environment = os.environ | {
        "SLOPEONE_CACHE_DIR": str(tmp_path / "cache"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    command = [sys.executable, "-c", "from app.engine.example import scaled; print(scaled(1))"]
    for factor in (2, 3):
        (engine / "tuned.py").write_text(f"FACTOR = {factor}\n")
        assert int(subprocess.check_output(command, cwd=tmp_path, env=environment)) == factor


def test_the_engine_imports_only_in_the_form_that_the_fingerprint_follows():
    for path in [*ROOT.glob("app/engine/**/*.py"), *ROOT.glob("app/domain/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                assert not any(name.name.split(".")[0] == "app" for name in node.names), path
            assert not (isinstance(node, ast.ImportFrom) and node.level), path
