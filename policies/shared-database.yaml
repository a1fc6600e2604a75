# Two workloads share a database that allows 400 connections. Each replica of either holds a pool of 10.
apiVersion: seawall.dev/v1alpha1
kind: Bulkhead
metadata:
  name: orders-db
spec:
  capacity: 400
  members:
    # The storefront can always have 240 connections, which is 24 replicas. Until it needs them, reports may borrow them.
    - {policy: storefront, costPerReplica: 10, guaranteed: 240, weight: 3}
    - {policy: reports, costPerReplica: 10}
---
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: storefront
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: storefront}
  minReplicas: 2
  maxReplicas: 40
  signals:
    - name: http
      requestRate:
        query: sum(rate(http_server_requests_seconds_count{app="storefront", uri!~"/actuator.*"}[2m]))
        targetPerReplica: 80
    - name: in-flight
      activeConnections:
        query: >-
          sum(http_server_requests_active_seconds_count{app="storefront"}
          or http_server_requests_active_seconds_gcount{app="storefront"})
        targetPerReplica: 50
  breakers:
    # When the database slows down, requests in flight pile up. The breaker tells Seawall that this is not demand.
    - name: database
      resilience4j:
        metricLabels: {name: orders-db}
      whenOpen:
        # Written to the ConfigMap storefront-flags.
        flags:
          order-history-enabled: {normal: true, degraded: false}
          database-max-concurrent-calls: {normal: 10, degraded: 2}
---
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: reports
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: reports}
  minReplicas: 1
  maxReplicas: 40
  signals:
    - name: jobs
      queueDepth:
        query: sum(rabbitmq_queue_messages{queue="reports"})
        throughputPerReplica: 2
        drainWithin: 10m
