"""A real Kubernetes control plane and a real Prometheus on loopback, for tests, benchmarks and the demo.

Only the kubelet and the applications' metrics are stand-ins. Nothing here reads the user's kubeconfig.
"""

from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
