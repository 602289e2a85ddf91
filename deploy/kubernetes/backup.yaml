# A backup every night. Each replaces that of a week before, once it is whole.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: slopeone-backup
spec:
  schedule: "17 3 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      # One that hangs must not hold up the next.
      activeDeadlineSeconds: 21600
      template:
        metadata:
          labels:
            app.kubernetes.io/name: slopeone
            app.kubernetes.io/component: backup
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            # Otherwise each mount would open the earlier backups to the group.
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: backup
              image: slopeone
              command: [sh, -c, 'exec slopeone backup "slopeone-$(date -u +%a).backup"']
              workingDir: /backups
              envFrom:
                - configMapRef:
                    name: slopeone-settings
              env:
                - name: SLOPEONE_DATABASE_URL
                  valueFrom:
                    secretKeyRef: {name: slopeone, key: database-url}
              resources:
                # A backup of ten million users peaks at 1.3 GB.
                requests: {cpu: 500m, memory: 2G}
                limits: {cpu: "1", memory: 2G}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - {name: backups, mountPath: /backups}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - name: backups
              persistentVolumeClaim:
                claimName: slopeone-backups
            - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: slopeone-backups
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      # Room for eight backups: a week's, and the one that is being written.
      storage: 50Gi
