from hypothesis import HealthCheck, settings

# The same examples on every run, and no deadline: tests share their cores with servers.
settings.register_profile(
    "seawall", derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seawall")
