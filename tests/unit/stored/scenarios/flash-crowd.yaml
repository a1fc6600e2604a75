description: At 5m a crowd arrives at once, as after a push message. It leaves from 20m to 30m.
duration: 45m
workloads:
- policy: checkout
  signal: http
  load:
  - {at: 0s, value: 160.0}
  - {at: 5m, value: 3200.0}
  - {at: 20m, value: 160.0, over: 10m}
