import argparse

from tests.rig import REPOSITORY
from tests.rig.stage import staged
from tools import demo
from tools.demo.screen import Screen
from tools.demo.shop import POLICY, Shop
from tools.demo.story import Story

parser = argparse.ArgumentParser(prog="python -m tools.demo", description=demo.__doc__)
parser.add_argument("--pause", type=float, default=2.5, help="seconds to read each chapter")
options = parser.parse_args()

print("Starting a Kubernetes control plane, Prometheus and Seawall on loopback. Your own cluster is not touched.")
print(f"The policy is {POLICY.relative_to(REPOSITORY)}. Ctrl-C stops everything.", flush=True)
try:
    with staged() as stage:
        shop = Shop(stage)
        shop.export_breakers()
        with stage.controller() as controller, Screen() as screen:
            Story(shop, controller, screen, options.pause).tell()
        print(f"\n$ kubectl get scalingpolicies\n{shop.namespace.kubectl('get', 'scalingpolicies')}", end="")
finally:
    print("\nEverything that the demo started is gone.")
