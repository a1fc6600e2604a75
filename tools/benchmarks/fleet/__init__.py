"""How fast Seawall reacts over a large fleet, and what it costs itself and Prometheus."""
