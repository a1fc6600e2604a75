# A queue worker. It gets enough replicas for the arrivals, plus enough to drain the backlog within drainWithin.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: order-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: order-worker}
  minReplicas: 1
  maxReplicas: 60
  signals:
    - name: orders
      queueDepth:
        # Arrivals are inferred from how the depth moves. See rabbitmq.yaml for measuring them instead.
        query: sum(rabbitmq_queue_messages{queue="orders"})
        # Messages a second that one busy replica completes.
        throughputPerReplica: 10
        drainWithin: 2m
