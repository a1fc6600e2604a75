"""Circuit breakers, incidents and recovery. An outage is not demand."""
