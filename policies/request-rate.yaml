# A web service, sized on requests a second: 3,200 a second need 3200 / 80 = 40 replicas.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: checkout
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: checkout}
  minReplicas: 2
  maxReplicas: 100
  signals:
    - name: http
      requestRate:
        # One number, over all replicas. The range must hold at least 4 scrapes.
        query: sum(rate(http_requests_total{app="checkout"}[2m]))
        # About 80% of what one replica can serve.
        targetPerReplica: 80
  scaleIn:
    # Replicas go only after load has been seen low for all of this time.
    sustainedFor: 5m
