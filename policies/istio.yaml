# A service in an Istio mesh. It needs no metrics of its own.
#
# Istio leaves Envoy's outlier statistics out by default. Annotate the workload's pod template with:
#   proxy.istio.io/config: |
#     proxyStatsMatcher:
#       inclusionRegexps: [".*outlier_detection.*", ".*membership_total"]
# and give the dependency a DestinationRule with outlierDetection.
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
        query: >-
          sum(rate(istio_requests_total{reporter="source", destination_workload="product-page",
          destination_workload_namespace="shop"}[1m]))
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
