"""What keeps Seawall's own calls from hurting it or its dependencies: retries, circuits, rate limits and pools.

Each part reports to prometheus_client's default registry.
"""
