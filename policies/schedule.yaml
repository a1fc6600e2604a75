# Floors for known events. Load can still ask for more.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: tickets
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: tickets}
  minReplicas: 2
  maxReplicas: 100
  signals:
    - name: http
      requestRate:
        query: sum(rate(http_requests_total{app="tickets"}[2m]))
        targetPerReplica: 80
      # If Prometheus is lost for two minutes, rise to a count that can carry a usual peak.
      whenBlind: {replicas: 20, after: 2m}
  schedules:
    - {name: office-hours, start: "0 8 * * MON-FRI", end: "0 18 * * MON-FRI", timeZone: Europe/Berlin, minReplicas: 6}
    - {name: friday-sale, start: "0 10 * * FRI", duration: 1h, timeZone: Europe/Berlin, minReplicas: 60}
