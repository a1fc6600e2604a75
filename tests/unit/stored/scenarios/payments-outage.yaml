description: The payments provider hangs in the middle of a sale.
duration: 30m
workloads:
  - policy: orders-api
    capacityPerReplica: 100
    load:
      - {at: 0s, value: 800}
      - {at: 2m, value: 1600, over: 5m}
    metricGaps:
      - {at: 20m, for: 2m}
dependencies:
  - name: payments
    limit: 300
    callers:
      - {policy: orders-api, costPerReplica: 10, breaker: payments}
    outages:
      - {at: 10m, for: 3m, slowdown: 10}
expect:
  - maxUnserved: 12%
  - maxReplicaHours: 15
  - {at: 11m, maxReplicas: 30, flags: {payments-enabled: false}}
  - {at: 16m, flags: {payments-enabled: true}}
