"""Reading Prometheus: the client, the poller that keeps every policy's readings fresh, and forecast history."""
