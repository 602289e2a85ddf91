# The fitter needs none: while it is away, the replicas serve with its last fit.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: slopeone-serving
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: slopeone
      app.kubernetes.io/component: serving
