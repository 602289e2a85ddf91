# `kubectl apply -k deploy/kubernetes`. docs/kubernetes.md has the image and the secret that it needs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: slopeone
resources:
  - namespace.yaml
  - serving.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
  - fitter.yaml
  - backup.yaml
images:
  - name: slopeone
    newName: registry.example.com/slopeone
    newTag: "1"
# Settings for every pod. A change gives the map a new name, and so restarts them one by one.
configMapGenerator:
  - name: slopeone-settings
    literals:
      - SLOPEONE_LOG_LEVEL=info
