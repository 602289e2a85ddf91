"""nginx with the configuration that ships, and PgBouncer."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import yaml

from tests.support.client import eventually
from tests.support.postgres import free_port
from tests.support.programs import require
from tests.support.serving import ROOT

COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
INSTANCES = [name for name, service in COMPOSE.items() if "build" in service]
_UNDER_PREFIX = """server {{
    listen 127.0.0.1:{port};
    location {prefix}/ {{
        client_max_body_size 0;
        proxy_read_timeout 1h;
        if ($request_uri ~ ^{prefix}(/.*)) {{ proxy_pass http://127.0.0.1:{inner}$1; }}
    }}
}}"""


@contextmanager
def nginx(folder, ports, prefix=""):
    """Gives its URL. Only addresses and paths differ from what the compose file mounts.

    With a `prefix`, a site's own server stands before it, and serves it under that path.
    """
    program, port = _find("nginx"), free_port()
    settings = (ROOT / COMPOSE["nginx"]["volumes"][0].partition(":")[0]).read_text()
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    swaps = {f" {name}:8000": f" 127.0.0.1:{to}" for name, to in zip(INSTANCES, ports, strict=True)}
    swaps |= {
        "listen 8080": f"listen 127.0.0.1:{port}",
        "/tmp/nginx.pid": f"{folder}/nginx.pid",
        "http {": "http {" + "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds),
    }
    for shipped, own in swaps.items():
        assert shipped in settings
        settings = settings.replace(shipped, own)
    if prefix:
        inner, port = port, free_port()
        outer = _UNDER_PREFIX.format(prefix=prefix, inner=inner, port=port)
        settings = settings.replace("http {", "http {" + outer)
    (folder / "nginx.conf").write_text(settings)
    # As root, its workers would become nobody, who cannot reach the folder.
    directives = "daemon off;" + (" user root;" if os.geteuid() == 0 else "")
    command = [program, "-c", folder / "nginx.conf", "-e", "stderr", "-g", directives]
    with _listening(command, port, folder / "nginx.log"):
        yield f"http://127.0.0.1:{port}{prefix}"


@contextmanager
def pgbouncer(folder, cluster):
    """Gives its port. The pool is small, so that transactions really change connections."""
    program, port = _find("pgbouncer"), free_port()
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={cluster.port} user=postgres\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\n"
    )
    as_nobody = ["-u", "nobody"] if os.geteuid() == 0 else []
    with _listening([program, *as_nobody, folder / "pgbouncer.ini"], port, folder / "bouncer.log"):
        yield port


def _find(name):
    program = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    require(program, f"get {name} with `apt-get install {name}` or `brew install {name}`")
    return program


@contextmanager
def _listening(command, port, log):
    def listens():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with log.open("wb") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            eventually(listens)
            yield
        finally:
            process.terminate()
