"""The benchmark of control quality, on recorded traces."""
