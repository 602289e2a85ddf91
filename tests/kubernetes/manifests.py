"""Reading deploy/kubernetes."""

import yaml

from tests.support.serving import ROOT

FOLDER = ROOT / "deploy" / "kubernetes"
KUSTOMIZATION = yaml.safe_load((FOLDER / "kustomization.yaml").read_text())
OBJECTS = [
    found
    for name in KUSTOMIZATION["resources"]
    for found in yaml.safe_load_all((FOLDER / name).read_text())
]


def of_kind(kind):
    return [found for found in OBJECTS if found["kind"] == kind]


def pod_templates(objects):
    """By the name of the deployment or the job."""
    specs = {found["metadata"]["name"]: found["spec"] for found in objects if _makes_pods(found)}
    return {
        name: (spec["jobTemplate"]["spec"] if "jobTemplate" in spec else spec)["template"]
        for name, spec in specs.items()
    }


def _makes_pods(found):
    return found["kind"] in ("Deployment", "CronJob")
