# The instance that fits `auto` and publishes the result in the database. It holds a lease there,
# so the old and the new one can overlap in a rollout.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: slopeone-fitter
  annotations:
    # What its memory holds with room for a reload, by the sizing table in docs/performance.md.
    slopeone/ratings: 30 million
spec:
  replicas: 1
  progressDeadlineSeconds: 1200
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: slopeone
      app.kubernetes.io/component: fitter
  template:
    metadata:
      labels:
        app.kubernetes.io/name: slopeone
        app.kubernetes.io/component: fitter
    spec:
      # The pause before the stop, the ten seconds that the service may take, and some to spare.
      terminationGracePeriodSeconds: 20
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: slopeone
          image: slopeone
          ports:
            - name: http
              containerPort: 8000
          envFrom:
            - configMapRef:
                name: slopeone-settings
          env:
            - name: SLOPEONE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: slopeone, key: database-url}
            - name: SLOPEONE_API_KEY
              valueFrom:
                secretKeyRef: {name: slopeone, key: api-key}
            - name: SLOPEONE_READ_API_KEY
              valueFrom:
                secretKeyRef: {name: slopeone, key: read-api-key, optional: true}
          resources:
            # The event loop uses one core at most. Writes, slow reads and upkeep share the other.
            requests: {cpu: "1", memory: 4G}
            limits: {cpu: "2", memory: 4G}
          # Fifteen minutes to migrate and to load.
          startupProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 450
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          # Patient, because a restart costs a load.
          livenessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Requests keep coming until every proxy has heard that the pod is going.
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        # The snapshot, for a quick restart of the container.
        - {name: data, emptyDir: {}}
        # Uploads.
        - {name: tmp, emptyDir: {}}
