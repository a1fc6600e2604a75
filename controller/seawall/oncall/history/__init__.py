"""The past, from the controller's own metrics in Prometheus: `report` and `explain --at`."""
