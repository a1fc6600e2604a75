"""Seawall and the real HPA each scale real RQ workers on a real Redis, and the jobs that they kill are counted."""
