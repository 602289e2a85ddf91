"""A real Kubernetes API server on loopback, with no nodes and no controllers."""

import json
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from functools import partial

from tests.support.client import eventually
from tests.support.postgres import free_port

PROGRAMS = ("etcd", "kube-apiserver", "kubectl", "openssl")
MISSING = (
    f"this needs {', '.join(PROGRAMS)} on the PATH; conda-forge has them as etcd, "
    "kubernetes-server, kubernetes-client and openssl"
)


@contextmanager
def api_server(folder):
    """Gives a kubectl that knows this server alone, whatever cluster the user's own points to."""
    port, token, key = free_port(), secrets.token_hex(), folder / "accounts.key"
    store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    etcd = {
        "data-dir": folder / "etcd",
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peers,
        "initial-advertise-peer-urls": peers,
        "initial-cluster": f"default={peers}",
    }
    server = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",  # Which would refuse a loopback address.
        "secure-port": port,
        "cert-dir": folder,
        "token-auth-file": folder / "tokens.csv",
        "authorization-mode": "RBAC",
        "service-account-issuer": f"https://127.0.0.1:{port}",
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
        "service-cluster-ip-range": "10.0.0.0/24",
    }
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "apiserver.crt"}
    config = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").write_text(json.dumps(config))
    kubectl = partial(_kubectl, folder)
    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("wb"))
        processes = []
        for program, options in (("etcd", etcd), ("kube-apiserver", server)):
            command = [program, *(f"--{name}={value}" for name, value in options.items())]
            processes.append(stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log)))
            stack.callback(processes[-1].kill)

        def is_ready():
            assert all(one.poll() is None for one in processes), (folder / "log").read_text()[
                -2_000:
            ]
            return kubectl("get", "--raw=/readyz", check=False).returncode == 0

        eventually(is_ready, 120)
        yield kubectl


def _kubectl(folder, *arguments, given=None, check=True):
    own = [f"--kubeconfig={folder / 'kubeconfig'}", f"--cache-dir={folder / 'cache'}"]
    done = subprocess.run(
        ["kubectl", *own, "--namespace=slopeone", "--warnings-as-errors", *arguments],
        input=json.dumps(given) if given else "",
        capture_output=True,
        text=True,
    )
    assert not (check and done.returncode), done.stderr
    return done
