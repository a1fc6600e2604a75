"""Dry runs: a model of workloads that the controller's own rules scale in closed loop. It never touches a cluster.

`world` says what happens, `engine` runs one contender through it, and `output` shows the results.
"""
