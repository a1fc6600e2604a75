"""Status, conditions and Events."""
