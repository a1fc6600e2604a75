"""How long each command takes, as a whole, for one workload and for a fleet.

`bench-simulate` has `simulate` and `tune`. `pin`, `pause` and `resume` are left out: they wait for a controller.
"""
