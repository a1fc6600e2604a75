"""The controller: observe, decide, apply and report, once a second, with health and leadership around it.

One thread, the pass, owns all the state here and never waits on the network. No scaling rule belongs in this package.
The layers follow the pass: `report` may import `apply`, and `apply` may import `observe`, but never the other way.
"""
