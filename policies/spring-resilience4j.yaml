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
        query: sum(rate(http_server_requests_seconds_count{app="orders-api", uri!~"/actuator.*"}[2m]))
        targetPerReplica: 80
    - name: in-flight
      activeConnections:
        # Completions flatten under overload, but requests in flight do not. Spring Boot 3 exports them, under one of
        # these two names. Do not use tomcat_threads_busy_threads: it is -1 with virtual threads.
        query: >-
          sum(http_server_requests_active_seconds_count{app="orders-api"}
          or http_server_requests_active_seconds_gcount{app="orders-api"})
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
