"""How fast Seawall and the real HPA react over a large fleet, and what they cost while nothing happens."""
