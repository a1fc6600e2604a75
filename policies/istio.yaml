# A service in an Istio mesh. It needs no metrics of its own.
#
# Istio leaves Envoy's outlier statistics out by default. Annotate the workload's pod template with:
#   proxy.istio.io/config: |
#     proxyStatsMatcher:
#       inclusionRegexps: [".*outlier_detection.*", ".*membership_total"]
# and give the dependency a DestinationRule with outlierDetection. By default Istio ejects at most 10% of the hosts.
# Seawall also counts the ejections that this limit refuses, so you need not raise maxEjectionPercent.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: product-page
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: product-page}
  minReplicas: 2
  maxReplicas: 60
  signals:
    - name: http
      requestRate:
        # Both ends count each request, so choose one reporter. The callers' side also sees requests that never arrive.
        # Those have destination_workload="unknown", so select by the service. Every caller must be in the mesh.
        query: >-
          sum(rate(istio_requests_total{reporter="source",
          destination_service="product-page.shop.svc.cluster.local"}[2m]))
        countedAt: Gateway
        targetPerReplica: 100
  breakers:
    - name: reviews
      envoy:
        # With Envoy alone, the label is envoy_cluster_name.
        metricLabels: {cluster_name: "outbound|9080||reviews.shop.svc.cluster.local"}
        minEjectedShare: 0.1
      whenOpen:
        flags:
          reviews-enabled: {normal: true, degraded: false}
