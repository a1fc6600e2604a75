"""What an operator does in an incident: explain, pin and pause. All of it works through the cluster's objects."""
