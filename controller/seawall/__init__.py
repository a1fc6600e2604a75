"""Seawall: a Kubernetes autoscaler that knows an outage from demand."""

__version__ = "0.2.0"
