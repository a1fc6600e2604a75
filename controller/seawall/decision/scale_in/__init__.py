"""When replicas may go, and how many."""
