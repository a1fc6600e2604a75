# Spring Boot with Micrometer and Resilience4j. docs/outages.md shows the app reading the flags.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: orders-api
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: orders-api}
  minReplicas: 2
  maxReplicas: 60
  signals:
    - name: http
      requestRate:
        # Probes and scrapes grow with the replica count, so they are left out.
        query: sum(rate(http_server_requests_seconds_count{app="orders-api", uri!~"/actuator.*"}[1m]))
        targetPerReplica: 80
    - name: threads
      activeConnections:
        # Needs server.tomcat.mbeanregistry.enabled=true. Completions flatten under overload, but busy threads do not.
        query: sum(tomcat_threads_busy_threads{app="orders-api"})
        targetPerReplica: 100
  breakers:
    - name: payments
      resilience4j:
        metricLabels: {name: payments}
      recoverAfter: 30s
      whenOpen:
        maxReplicas: 30
        flags:
          payments-enabled: {normal: true, degraded: false}
          payments-max-concurrent-calls: {normal: 10, degraded: 2}
