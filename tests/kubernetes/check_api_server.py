"""`make test-kubernetes`: a real API server accepts the manifests. With no node, no pod runs."""

import json
import shutil
from copy import deepcopy

import pytest

from tests.kubernetes.api_server import MISSING, PROGRAMS, api_server
from tests.kubernetes.manifests import FOLDER, OBJECTS, pod_templates
from tests.support.programs import require

WORKLOADS = list(pod_templates(OBJECTS))


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    """With the manifests applied. An unknown field is an error, and so is any warning."""
    require(all(map(shutil.which, PROGRAMS)), MISSING)
    with api_server(tmp_path_factory.mktemp("kubernetes")) as kubectl:
        kubectl("apply", "--validate=strict", "--kustomize", FOLDER)
        kubectl("create", "serviceaccount", "default")  # A controller would.
        yield kubectl


@pytest.fixture(scope="module")
def stored(kubectl):
    return json.loads(kubectl("get", "--kustomize", FOLDER, "--output=json").stdout)["items"]


def pod_of(stored, workload, name):
    """Pod security refuses pods alone, and never the deployments and jobs that would make them."""
    pod = deepcopy(pod_templates(stored)[workload]) | {"apiVersion": "v1", "kind": "Pod"}
    pod["metadata"]["name"] = name
    return pod


def test_every_object_is_stored_and_the_pods_find_their_settings(stored):
    [settings] = [one["metadata"]["name"] for one in stored if one["kind"] == "ConfigMap"]
    assert len(stored) == len(OBJECTS) + 1
    for template in pod_templates(stored).values():
        [container] = template["spec"]["containers"]
        assert container["envFrom"] == [{"configMapRef": {"name": settings}}]
        assert container["image"].startswith("registry.example.com/slopeone:")


@pytest.mark.parametrize("workload", WORKLOADS)
def test_a_pod_from_each_template_is_admitted(kubectl, stored, workload):
    pod = pod_of(stored, workload, workload)
    created = json.loads(kubectl("create", "--filename=-", "--output=json", given=pod).stdout)
    assert created["status"]["phase"] == "Pending"


@pytest.mark.parametrize("workload", WORKLOADS)
def test_the_same_pod_is_refused_if_it_keeps_its_capabilities(kubectl, stored, workload):
    """The "baseline" level would allow that."""
    pod = pod_of(stored, workload, "bad")
    del pod["spec"]["containers"][0]["securityContext"]["capabilities"]
    refusal = kubectl("create", "--filename=-", given=pod, check=False).stderr
    assert 'is forbidden: violates PodSecurity "restricted:latest"' in refusal
