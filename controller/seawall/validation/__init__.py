"""Seawall's resources in files: which documents are ours, what is wrong with each, and what is wrong between them."""

from seawall.validation.resources import Resources, check_files, load_resources

__all__ = ["Resources", "check_files", "load_resources"]
