description: Messages arrive steadily. At 10m a batch job sends four times as many, for two minutes.
duration: 45m
workloads:
- policy: order-worker
  signal: orders
  load:
  - {at: 0s, value: 120.0}
  - {at: 10m, value: 480.0}
  - {at: 12m, value: 120.0}
