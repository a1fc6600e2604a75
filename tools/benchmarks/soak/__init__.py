"""Two controller replicas under seeded random faults: lost capacity, time to recover, and memory over time."""
