"""A study as people and programs read it. `digest` decides what is said, and the other modules how it looks."""
