"""The writes that a decision calls for: counts, flags and pod annotations."""
