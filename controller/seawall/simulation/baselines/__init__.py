"""Other autoscalers' rules, to compare with. They take their limits and targets from the same policy."""
