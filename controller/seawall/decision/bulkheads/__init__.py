"""Sharing a limited resource between policies."""
