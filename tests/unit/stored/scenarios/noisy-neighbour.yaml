description: Workloads share a ResourceQuota. At 5m batch work takes most of it. At 10m the load of the
  workload with the largest guarantee rises fourfold, and it needs that room.
duration: 45m
workloads:
- policy: storefront
  signal: http
  load:
  - {at: 0s, value: 480.0}
  - {at: 10m, value: 1920.0, over: 1m}
  - {at: 25m, value: 480.0, over: 2m}
- policy: reports
  signal: jobs
  load:
  - {at: 0s, value: 1.6}
  - {at: 5m, value: 52.8}
  - {at: 20m, value: 1.6}
quotas:
- limit: 400.0
  members:
  - {policy: storefront, costPerReplica: 10.0}
  - {policy: reports, costPerReplica: 10.0}
