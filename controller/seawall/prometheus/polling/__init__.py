"""Keeps every policy's readings fresh, with as few queries as possible."""
