# The fitter is left out, so that no request shares a core with a fit.
apiVersion: v1
kind: Service
metadata:
  name: slopeone
spec:
  selector:
    app.kubernetes.io/name: slopeone
    app.kubernetes.io/component: serving
  ports:
    - name: http
      port: 80
      targetPort: http
