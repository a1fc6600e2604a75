"""The adapter for the Kubernetes API: raw JSON calls, watch caches, /scale and the Lease. It holds no scaling rule."""
