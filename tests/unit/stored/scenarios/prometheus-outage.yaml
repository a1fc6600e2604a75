description: Load is steady. Prometheus is down for two minutes at 10m, and for ten at 20m. Each time
  that it returns, rate() reads low until its range has refilled.
duration: 45m
workloads:
- policy: checkout
  signal: http
  load:
  - {at: 0s, value: 2640.0}
  metricGaps:
  - {at: 10m, for: 2m}
  - {at: 20m, for: 10m}
