apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: slopeone-serving
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: slopeone-serving
  minReplicas: 2
  # Each holds up to four or so of Postgres's connections, of which it has 100 by default.
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 60
  behavior:
    # A new replica reads the whole site from Postgres, so they come a few at a time, and stay.
    scaleUp:
      stabilizationWindowSeconds: 60
      policies:
        - type: Pods
          value: 2
          periodSeconds: 60
    scaleDown:
      stabilizationWindowSeconds: 600
