# A web service with no figure for one replica. Seawall learns what a replica can serve, and chooses the headroom.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: catalog
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: catalog}
  maxReplicas: 100
  signals:
    - name: http
      requestRate:
        query: sum(rate(http_requests_total{app="catalog"}[2m]))
        # How full the replicas are, where 1 is full. CPU used over CPU requested works too.
        utilizationQuery: sum(busy_threads{app="catalog"}) / sum(max_threads{app="catalog"})
  # Optional: a flag that the app can read, to do less for each request while new pods start.
  whenOverloaded:
    flags:
      recommendations: {normal: true, degraded: false}
