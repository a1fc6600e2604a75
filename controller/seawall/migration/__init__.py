"""`seawall import`: HorizontalPodAutoscalers and KEDA ScaledObjects, as policies in Observe mode."""
