"""Seawall's resources as pydantic models: the one source of the CRDs, the JSON Schema and the reference."""
