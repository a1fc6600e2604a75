"""Searches for cheaper settings that meet a goal, on one part of the history, and checks them on the rest."""
