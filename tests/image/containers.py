"""Building the Dockerfile and running the result, with no Docker engine and no registry."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.client import eventually
from tests.support.serving import ROOT

# The stand-in for the base image is Debian with a copy of this Python. Debian's own is too old, and
# only brings the libraries that any Python links to.
SUITE, PACKAGES = "bookworm", "libpython3-stdlib"
PYTHON = Path(sys.base_prefix).resolve()
# What a runtime does before the command: $1 is the root, $2 the volume, $3 `ro` or `rw`.
_MOUNTS = """
ip link set lo up
mount --bind "$1" "$1"
mount -t proc proc "$1/proc"
mount -t tmpfs tmpfs "$1/dev"
for name in null urandom; do touch "$1/dev/$name"; mount --bind "/dev/$name" "$1/dev/$name"; done
[ -z "$2" ] || mount --bind "$2" "$1/data"
mount -o "remount,bind,$3" "$1"
shift 3
exec "$@"
"""


def _run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


class Image:
    """Everything stays in `folder`."""

    def __init__(self, folder):
        self.folder = folder
        self._make_base()
        wheels = f"--volume={self._download_wheels()}:/wheels:ro"
        self._buildah("build", "--format=docker", "--build-arg=BASE=base", wheels, "-t=ours", ROOT)
        self.config = json.loads(self._buildah("inspect", "--type=image", "ours"))["Docker"][
            "config"
        ]
        self.root = Path(self._buildah("mount", self._buildah("from", "--pull-never", "ours")))

    def _buildah(self, *arguments):
        storage = [f"--{name}={self.folder / name}" for name in ("root", "runroot")]
        variables = os.environ | {"BUILDAH_ISOLATION": "chroot"}
        return _run("buildah", *storage, "--storage-driver=vfs", *arguments, env=variables).strip()

    def _make_base(self):
        archive = self.folder / "base.tar"
        _run("mmdebstrap", "--quiet", "--variant=minbase", f"--include={PACKAGES}", SUITE, archive)
        base = self._buildah("from", "scratch")
        self._buildah("add", base, archive, "/")
        self._buildah("copy", base, PYTHON, PYTHON)
        variables = [
            f"PATH={PYTHON}/bin:/usr/sbin:/usr/bin",
            "PIP_NO_INDEX=1",
            "PIP_FIND_LINKS=/wheels",
        ]
        self._buildah("config", *(f"--env={variable}" for variable in variables), base)
        self._buildah("commit", "--quiet", "--rm", base, "base")

    def _download_wheels(self):
        wheels, wanted = self.folder / "wheels", self.folder / "wanted.txt"
        uv = Path(sys.executable).with_name("uv")
        # The lock, and what builds our own wheel.
        sources = [ROOT / "requirements.lock", "-"]
        _run(
            uv,
            "pip",
            "compile",
            "-q",
            f"--python={sys.executable}",
            *sources,
            "-o",
            wanted,
            input="hatchling",
        )
        only_these = ["--no-deps", "--only-binary=:all:", "-r", wanted]
        _run(sys.executable, "-m", "pip", "download", "-qq", *only_these, "-d", wheels)
        return wheels

    def new_volume(self, folder):
        """A runtime gives a new volume the owner of the folder that it covers."""
        folder.mkdir()
        covered = (self.root / "data").stat()
        os.chown(folder, covered.st_uid, covered.st_gid)
        return folder

    @contextmanager
    def running(self, log, volume, mode, **variables):
        """The image's own command, as the first process, with only a loopback network."""
        container = Container(self, log, volume, mode, variables)
        try:
            yield container
        finally:
            # A change of user clears the signal with which unshare would end its child.
            with suppress(psutil.NoSuchProcess):
                for first in psutil.Process(container.process.pid).children():
                    first.kill()
            container.process.kill()
            container.process.wait()


class Container:
    def __init__(self, image, log, volume, mode, variables):
        config, self.log = image.config, log
        self._health_check = config["Healthcheck"]["Test"][1:]
        self._as_its_user = [
            *("chroot", f"--userspec={config['User']}", image.root),
            *("env", "-i", f"--chdir={config['WorkingDir']}", *config["Env"]),
            *(f"{name}={value}" for name, value in variables.items()),
        ]
        apart = ["unshare", "--mount", "--net", "--pid", "--kill-child"]
        mounts = ["sh", "-ec", _MOUNTS, "-", image.root, volume or "", mode]
        with log.open("w") as out:
            command = [*apart, *mounts, *self._as_its_user, *config["Cmd"]]
            self.process = subprocess.Popen(command, stdout=out, stderr=out)

    @property
    def first(self):
        assert self.process.poll() is None, self.log.read_text()
        return eventually(psutil.Process(self.process.pid).children)[0]

    def execute(self, *command, **options):
        inside = ["nsenter", f"--target={self.first.pid}", "--mount", "--net", "--pid"]
        return subprocess.run(
            [*inside, *self._as_its_user, *command], capture_output=True, text=True, **options
        )

    def wait_until_healthy(self):
        eventually(lambda: self.execute(*self._health_check).returncode == 0, 300)

    def request(self, path, *options):
        inside = ["nsenter", f"--target={self.first.pid}", "--net"]
        curl = ["curl", "-sS", "--noproxy", "*", *options, f"http://127.0.0.1:8000{path}"]
        return json.loads(_run(*inside, *curl))
