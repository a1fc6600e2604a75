# ASP.NET Core with prometheus-net and Polly. Polly's own counters cannot give a breaker's state, so the app shows it as
# a health check. docs/outages.md has the C#. The HTTP metrics exist only after app.UseHttpMetrics().
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: basket
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: basket}
  minReplicas: 2
  maxReplicas: 50
  signals:
    - name: http
      requestRate:
        # With OpenTelemetry, the counter is http_server_request_duration_seconds_count.
        query: sum(rate(http_requests_received_total{app="basket"}[2m]))
        targetPerReplica: 150
    - name: in-flight
      activeConnections:
        # With OpenTelemetry, the gauge is http_server_active_requests.
        query: sum(http_requests_in_progress{app="basket"})
        targetPerReplica: 50
  breakers:
    - name: pricing
      aspnetHealthCheck:
        metricLabels: {name: pricing}
      # Longer than the period at which the app publishes its health checks.
      recoverAfter: 1m
      whenOpen:
        flags:
          pricing-source: {normal: live, degraded: cached}
          pricing-max-concurrent-calls: {normal: 20, degraded: 4}
