description: 'At 10m a database hangs for three minutes: calls take ten times as long, then fail. It has
  room for twice the usual replicas, or a Bulkhead''s capacity, and refuses the calls of any more.'
duration: 30m
workloads:
- policy: orders-api
  signal: http
  load:
  - {at: 0s, value: 800.0}
dependencies:
- name: dependency-1
  limit: 20
  callers:
  - {policy: orders-api, costPerReplica: 1, breaker: payments}
  outages:
  - {at: 10m, for: 3m, slowdown: 10}
