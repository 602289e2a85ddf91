"""The manifests agree with the service, its image and its manual."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from app.api.server import DRAIN_SECONDS
from app.service.runtime import STOP_SECONDS
from app.settings import PREFIX, Settings
from tests.kubernetes.manifests import FOLDER, KUSTOMIZATION, OBJECTS, of_kind, pod_templates
from tests.support.client import Client
from tests.support.serving import ROOT, environment

TEMPLATES = pod_templates(OBJECTS)
CONTAINERS = {name: template["spec"]["containers"][0] for name, template in TEMPLATES.items()}
SERVERS = ["slopeone-serving", "slopeone-fitter"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def plain_settings(name):
    [shared] = KUSTOMIZATION["configMapGenerator"]
    own = {one["name"]: one["value"] for one in CONTAINERS[name]["env"] if "value" in one}
    return dict(literal.split("=") for literal in shared["literals"]) | own


def test_the_kustomization_lists_every_file():
    listed = {"kustomization.yaml", *KUSTOMIZATION["resources"]}
    assert listed == {path.name for path in FOLDER.iterdir()}


@pytest.mark.parametrize("name", TEMPLATES)
def test_every_setting_exists_and_secrets_are_only_referred_to(name):
    fields = {PREFIX + field.upper(): about for field, about in Settings.model_fields.items()}
    plain = plain_settings(name)
    assert {*plain, *(one["name"] for one in CONTAINERS[name]["env"])} <= set(fields)
    assert [setting for setting in plain if "Secret" in str(fields[setting].annotation)] == []
    assert of_kind("Secret") == []


def test_one_pod_fits_and_only_the_others_are_served_scaled_and_protected(monkeypatch):
    def fits(name):
        with monkeypatch.context() as patch:
            for setting in plain_settings(name).items():
                patch.setenv(*setting)
            return Settings().fit

    def chosen(labels):
        return [
            n for n, pod in TEMPLATES.items() if labels.items() <= pod["metadata"]["labels"].items()
        ]

    [service], [budget], [autoscaler] = map(
        of_kind, ("Service", "PodDisruptionBudget", "HorizontalPodAutoscaler")
    )
    replicas = {
        one["metadata"]["name"]: one["spec"].get("replicas") for one in of_kind("Deployment")
    }
    assert {name: (fits(name), replicas[name]) for name in SERVERS} == {
        "slopeone-serving": (False, None),
        "slopeone-fitter": (True, 1),
    }
    assert chosen(service["spec"]["selector"]) == ["slopeone-serving"]
    assert chosen(budget["spec"]["selector"]["matchLabels"]) == ["slopeone-serving"]
    assert autoscaler["spec"]["scaleTargetRef"]["name"] == "slopeone-serving"


def test_the_three_probes_are_routes_that_need_no_key(serve, sqlite_url):
    with serve(sqlite_url, api_key="k") as api, Client(api.base_url) as kubelet:
        for container in map(CONTAINERS.get, SERVERS):
            ports = {port["name"]: port["containerPort"] for port in container["ports"]}
            for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
                asked = container[probe]["httpGet"]
                assert kubelet.get(asked["path"]).status_code == 200
                assert f"EXPOSE {ports[asked['port']]}\n" in DOCKERFILE


@pytest.mark.parametrize("name", SERVERS)
def test_a_pod_has_time_to_stop_and_can_write_where_the_image_does(name):
    pod, container = TEMPLATES[name]["spec"], CONTAINERS[name]
    pause = container["lifecycle"]["preStop"]["sleep"]["seconds"]
    assert pod["terminationGracePeriodSeconds"] > pause + DRAIN_SECONDS + STOP_SECONDS
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert f"USER {pod['securityContext']['runAsUser']}\n" in DOCKERFILE
    mounted = {mount["mountPath"] for mount in container["volumeMounts"]}
    assert mounted == {"/tmp", *re.findall(r"^VOLUME (.*)", DOCKERFILE, re.M)}


@pytest.mark.parametrize(
    "deployment", of_kind("Deployment"), ids=lambda one: one["metadata"]["name"]
)
def test_memory_is_what_the_sizing_table_gives_for_the_ratings_named(deployment):
    sizing = (ROOT / "docs/performance.md").read_text().split("\n## Sizing")[1].split("\n## ")[0]
    rows = [line.strip("| ").split(" | ") for line in sizing.splitlines() if line.startswith("| ")]
    heading = "with room for a reload"
    column = next(row.index(heading) for row in rows if heading in row)
    resources = CONTAINERS[deployment["metadata"]["name"]]["resources"]
    memory = resources["requests"]["memory"].replace("G", " GB")
    ratings = deployment["metadata"]["annotations"]["slopeone/ratings"]
    assert [row[column] for row in rows if row[0] == memory] == [ratings]
    assert resources["limits"]["memory"] == resources["requests"]["memory"]
    assert f"{memory}, for {ratings} ratings" in (ROOT / "docs/kubernetes.md").read_text()


def test_the_backup_jobs_command_writes_a_backup_to_its_volume(sqlite_api, sqlite_url, tmp_path):
    container, volume = CONTAINERS["slopeone-backup"], tmp_path / "volume"
    assert {"name": "backups", "mountPath": container["workingDir"]} in container["volumeMounts"]
    volume.mkdir()
    sqlite_api.rate("a: X3 Y4")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = environment(sqlite_url) | plain_settings("slopeone-backup") | {"PATH": path}
    said = subprocess.check_output(container["command"], cwd=volume, env=variables, text=True)
    [backup] = volume.iterdir()
    assert re.fullmatch(r"slopeone-\w+\.backup", backup.name)
    assert "2 ratings" in said
