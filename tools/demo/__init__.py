"""`make demo`: the real controller rides out a traffic spike and a database outage, on a cluster of its own."""
