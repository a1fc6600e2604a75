"""Finds out how old the samples behind an answer are, and when new ones are due."""
