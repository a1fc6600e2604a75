description: At 10m a dependency fails for seven minutes, and traffic falls to 15% as users give up. When
  it is back they all retry, at 150% for five minutes.
duration: 40m
workloads:
- policy: orders-api
  signal: http
  load:
  - {at: 0s, value: 1600.0}
  - {at: 10m, value: 240.0}
  - {at: 17m, value: 2400.0}
  - {at: 22m, value: 1600.0, over: 3m}
dependencies:
- name: dependency-1
  callers:
  - {policy: orders-api, costPerReplica: 1, breaker: payments}
  outages:
  - {at: 10m, for: 7m}
