# An Amazon SQS consumer, through YACE, with the statistics Maximum for the depths and Sum for messages sent.
#
# YACE polls CloudWatch every 300 s by default, so a fresh scrape can hold old data. Set its scraping interval and the
# metrics' period to 60 s.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: thumbnails
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: thumbnails}
  minReplicas: 1
  maxReplicas: 80
  signals:
    - name: uploads
      queueDepth:
        # Waiting messages plus those being worked on.
        query: >-
          max(aws_sqs_approximate_number_of_messages_visible_maximum{dimension_QueueName="uploads"})
          + max(aws_sqs_approximate_number_of_messages_not_visible_maximum{dimension_QueueName="uploads"})
        # A total for each period, not a counter: divide by the period, and never use rate().
        arrivalRateQuery: max(aws_sqs_number_of_messages_sent_sum{dimension_QueueName="uploads"}) / 60
        throughputPerReplica: 2
        # Several times the delay of the metrics.
        drainWithin: 10m
  scaleIn:
    sustainedFor: 10m
