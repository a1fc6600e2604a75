"""History to simulate against: files as people export them, and replays of what Prometheus recorded."""
