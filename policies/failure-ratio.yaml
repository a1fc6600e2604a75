# An app with no breaker library. Seawall runs the breaker, from the app's counters of its own outgoing calls.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: search
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: search}
  minReplicas: 2
  maxReplicas: 40
  signals:
    - name: http
      requestRate:
        query: sum(rate(http_server_request_duration_seconds_count{app="search"}[2m]))
        targetPerReplica: 100
  breakers:
    - name: ranking
      failureRatio:
        failureQuery: >-
          sum(rate(http_client_request_duration_seconds_count{app="search", server_address="ranking", error_type!=""}[2m]))
        totalQuery: sum(rate(http_client_request_duration_seconds_count{app="search", server_address="ranking"}[2m]))
        threshold: 0.5
      whenOpen:
        flags:
          # A trickle of calls goes on, so that recovery is seen at once.
          ranking-sample-rate: {normal: 1, degraded: 0.05}
