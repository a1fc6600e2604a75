# A vLLM model server. Requests differ too much in cost to count them a second, so it is sized on those in flight.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: assistant
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: assistant}
  # The metrics come from the pods themselves, so they could not wake it from zero.
  minReplicas: 1
  maxReplicas: 8
  signals:
    - name: requests
      activeConnections:
        # Running plus waiting. Waiting alone is 0 whenever there are enough replicas, which would then be removed.
        query: sum(vllm:num_requests_running{app="assistant"}) + sum(vllm:num_requests_waiting{app="assistant"})
        # Somewhat under the batch size at which latency is still acceptable.
        targetPerReplica: 24
  scaleIn:
    # A replica takes minutes to load its model, so it is given up slowly.
    sustainedFor: 20m
    stepPercent: 10
    stepEvery: 5m
