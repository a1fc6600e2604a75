# A RabbitMQ consumer that may scale to zero.
#
# The broker's /metrics has no queue label. Scrape /metrics/per-object on port 15692, or the cheaper /metrics/detailed,
# whose names start with rabbitmq_detailed_.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: invoice-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: invoice-worker}
  minReplicas: 0
  maxReplicas: 60
  signals:
    - name: invoices
      queueDepth:
        # Ready and unacknowledged messages, so that work in progress keeps its replicas.
        # max, because a broker that is scraped twice repeats the value.
        query: max(rabbitmq_queue_messages{vhost="/", queue="invoices"})
        # Optional. Leave it out if your broker has no such counter, and arrivals are inferred from the depth.
        # Each node of a cluster counts only its own publishers, so the nodes (instance) are added up.
        arrivalRateQuery: >-
          sum(max by (instance, exchange)
          (rate(rabbitmq_queue_exchange_messages_published_total{vhost="/", queue="invoices"}[1m])))
        # With arrivalRateQuery this is optional, and Seawall corrects it.
        throughputPerReplica: 10
        drainWithin: 2m
