"""What the cluster and Prometheus show, as the input of a decision."""
