"""Seawall and the real HPA each scale real workers on a real RabbitMQ queue, and the simulator predicts both."""
