"""Made-up events to test policies against: the YAML format, the built-in scenarios, and expectations."""
