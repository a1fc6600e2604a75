# Nothing here says how many requests a pod can serve.
# The windows are seconds where a real policy has minutes, so that the story fits in about one.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: checkout
spec:
  scaleTargetRef: {name: checkout}
  maxReplicas: 100
  forecast: false
  signals:
    - name: http
      requestRate:
        query: sum(requests_per_second{app="checkout"})
        utilizationQuery: avg(busy_share{app="checkout"})
    - name: sockets
      activeConnections:
        query: sum(http_server_active_requests{app="checkout"})
        targetPerReplica: 20
  scaleIn: {sustainedFor: 6s, stepPercent: 50, stepEvery: 2s}
  breakers:
    - name: database
      resilience4j: {metricLabels: {name: database}}
      recoverAfter: 4s
      whenOpen:
        flags:
          recommendations: {normal: true, degraded: false}
          max-concurrent-queries: {normal: 10, degraded: 2}
