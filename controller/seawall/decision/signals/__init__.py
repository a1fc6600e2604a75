"""From a query's answers to the replicas that its signal needs."""
