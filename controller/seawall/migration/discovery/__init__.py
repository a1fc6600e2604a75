"""Finding a workload's own metrics in Prometheus, so that a first policy needs no query and no load test."""
