"""The metrics that well-known gateways, frameworks and libraries export, in the order in which they are preferred."""

import re
from typing import NamedTuple


class Family(NamedTuple):
    metric: str
    maker: str
    matchers: tuple[str, ...] = ()
    """In a gateway's, {namespace} and {services} stand for names, which hold nothing that PromQL must escape."""


GATEWAYS = (
    Family(
        "istio_requests_total",
        "the callers' Istio proxies",
        # They do not know the workload of a request that never arrives, so it is selected by its Service.
        ('reporter="source"', 'destination_service=~"{services}[.]{namespace}[.]svc[.].*"'),
    ),
    # Without honor_labels, Prometheus renames the labels that clash with the controller's own.
    Family(
        "nginx_ingress_controller_requests",
        "ingress-nginx",
        ('exported_namespace="{namespace}"', 'exported_service=~"{services}"'),
    ),
    Family(
        "nginx_ingress_controller_requests",
        "ingress-nginx",
        ('exported_namespace="{namespace}"', 'service=~"{services}"'),
    ),
    Family("nginx_ingress_controller_requests", "ingress-nginx", ('namespace="{namespace}"', 'service=~"{services}"')),
    *(
        Family(
            "traefik_service_requests_total",
            "Traefik",
            (label + '=~"{namespace}-{services}-([0-9]+|https?|web)@kubernetes"',),
        )
        for label in ("exported_service", "service")
    ),
    Family("haproxy_backend_http_requests_total", "HAProxy", ('proxy=~"{namespace}_(svc_)?{services}_[^_]+"',)),
    Family("envoy_cluster_upstream_rq_total", "Envoy", ('envoy_cluster_name=~"{namespace}_{services}_[0-9]+"',)),
)

REQUESTS = (
    Family("http_server_requests_seconds_count", "Micrometer"),
    Family("http_server_request_duration_seconds_count", "OpenTelemetry"),
    Family("http_server_duration_milliseconds_count", "OpenTelemetry"),
    Family("http_requests_received_total", "prometheus-net"),
    Family("http_requests_total", "the app"),
    Family("grpc_server_handled_total", "the gRPC server"),
    Family("vllm:request_success_total", "vLLM"),
    Family("istio_requests_total", "the pods' Istio proxies", ('reporter="destination"',)),
    Family("nginx_http_requests_total", "nginx"),
)
# An app's own, such as shop_http_requests_total or flask_http_request_duration_seconds_count.
APP_REQUESTS = re.compile(r"(?:^|_)(?:requests?_total|request_(?:duration|latency)\w*_count|http_request_count)$")
NOT_INCOMING = re.compile(r"client|outbound|outgoing|upstream|egress|promhttp|^istio_|^envoy_|^kube|^container_")

CONNECTIONS = (
    Family("signalr_server_active_connections", "SignalR"),
    Family("http_server_active_requests", "OpenTelemetry"),
    Family("http_requests_in_progress", "the app"),
    Family("http_server_requests_active_seconds_gcount", "Micrometer"),
    Family("http_server_requests_active_seconds_count", "Micrometer"),
    Family("vllm:num_requests_running", "vLLM"),
    Family("kestrel_active_connections", "Kestrel"),
    Family("tomcat_connections_current_connections", "Tomcat"),
    Family("nginx_connections_active", "nginx"),
)

CPU_USAGE = "container_cpu_usage_seconds_total"
CPU_REQUESTS = "kube_pod_container_resource_requests"
BUSY_THREADS = "tomcat_threads_busy_threads"
MAX_THREADS = "tomcat_threads_config_max_threads"
CACHE_USAGE = "vllm:kv_cache_usage_perc"
RESILIENCE4J = "resilience4j_circuitbreaker_state"
HEALTH_CHECKS = "aspnetcore_healthcheck_status"
EJECTIONS = "envoy_cluster_outlier_detection_ejections_active"
POLLY_EVENTS = "resilience_polly_strategy_events_total"

OF_PODS = (
    *(family.metric for family in (*REQUESTS, *CONNECTIONS)),
    *(CPU_USAGE, CPU_REQUESTS, BUSY_THREADS, MAX_THREADS, CACHE_USAGE),
    *(RESILIENCE4J, HEALTH_CHECKS, EJECTIONS, POLLY_EVENTS, "up"),
)

PATH_LABELS = ("uri", "http_route", "http_target", "route", "path", "handler", "endpoint", "url", "grpc_service")
# A path starts with /, which keeps the Prometheus Operator's endpoint="metrics" from passing for one.
PROBES = (
    "/actuator(/.*)?|(/api|/-|/q|/internal)?/(health(z|check)?(/.*)?|readyz?|readiness|livez?|liveness|ping|metrics)/?"
    "|grpc[.]health[.]v1[.]Health"
)
