"""The YAML that people write: finding it, reading it within limits, and saying on which line it is wrong.

Nothing here knows Seawall's resources. Policies, scenarios and imported objects are all read the same way.
"""
