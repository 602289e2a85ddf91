"""What pyproject.toml and the lock promise. `make test-lowest` tests the lower bounds."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.serving import ROOT

PYTHON = (ROOT / ".python-version").read_text().strip()
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIRED = {r.name: r for r in map(Requirement, PROJECT["dependencies"])}


@pytest.mark.parametrize(
    ("python", "platform"),
    [
        (PYTHON, "x86_64-manylinux_2_28"),
        (PYTHON, "aarch64-manylinux_2_28"),
        (PYTHON, "aarch64-apple-darwin"),
        ("3.15", "x86_64-manylinux_2_39"),
        ("3.15", "aarch64-apple-darwin"),
    ],
)
def test_the_lock_installs_from_wheels(python, platform, tmp_path):
    uv = Path(sys.executable).with_name("uv")
    command = [uv, "pip", "install", "--dry-run", "--only-binary=:all:", "--target", tmp_path]
    command += [f"--python-version={python}", f"--python-platform={platform}"]
    done = subprocess.run([*command, "-r", "requirements.lock"], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_every_package_that_is_imported_has_a_lower_bound():
    imported = set()
    for path in ROOT.glob("app/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {name.name for name in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    outside = {name.split(".")[0] for name in imported} - {"app", *sys.stdlib_module_names}
    providers = packages_distributions()
    bounded = {name for name, required in REQUIRED.items() if ">=" in str(required.specifier)}
    bounded.add("pydantic-core")  # Pydantic pins it.
    # Several packages provide a namespace such as `opentelemetry`, in no fixed order.
    unbounded = [n for n in outside if bounded.isdisjoint(map(canonicalize_name, providers[n]))]
    assert unbounded == []


@pytest.mark.parametrize("name", ["numba", "uvicorn"])
def test_a_package_whose_internals_are_used_cannot_pass_the_release_that_is_tested(name):
    locked = re.findall(rf"^{name}==0\.(\d+)", (ROOT / "requirements.lock").read_text(), re.M)
    assert f"0.{max(map(int, locked)) + 1}.0" not in REQUIRED[name].specifier
