"""Seawall: a Kubernetes autoscaler that knows an outage from demand."""

__version__ = "0.1.0"
