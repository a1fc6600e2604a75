# A Kafka consumer group, through kafka_exporter.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: clickstream
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: clickstream}
  minReplicas: 1
  # The topic's partitions. Consumers beyond them do no work.
  maxReplicas: 24
  signals:
    - name: lag
      queueDepth:
        # The inner max counts each partition once, however many exporters run.
        # A partition with no commit has a lag of -1, or no series. It counts as 1 message, which keeps a consumer.
        query: >-
          sum(max by (topic, partition) (kafka_consumergroup_lag{consumergroup="clickstream", topic="clicks"} >= 0)
          or group by (topic, partition) (kafka_topic_partition_current_offset{topic="clicks"}))
        arrivalRateQuery: sum(max by (partition) (rate(kafka_topic_partition_current_offset{topic="clicks"}[2m])))
        # A first figure. Seawall corrects it from what the consumers complete.
        throughputPerReplica: 500
        drainWithin: 5m
  scaleIn:
    # Every change of size makes the group rebalance, so shrink less often than by default.
    sustainedFor: 10m
    stepEvery: 5m
