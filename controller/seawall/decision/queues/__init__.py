"""Sizing for a queue: its backlog, its arrivals, and whether more consumers help."""
