import pytest

from seawall.promql.meaning import Measure, counted_at_gateway, misleading_measure, shortest_rate_range, with_rates_over


@pytest.mark.parametrize(
    ("query", "measure"),
    [
        ("avg(rate(hits_total[1m]))", Measure.AVERAGE),
        ("(avg by (app) (open_connections)) * 100 or vector(0)", Measure.AVERAGE),
        ("sum(rate(hits_total[1m])) / count(up{app='a'})", Measure.AVERAGE),
        ("sum(in_flight) / scalar(kube_deployment_status_replicas)", Measure.AVERAGE),
        ("histogram_quantile(0.95, sum by (le) (rate(t_seconds_bucket[1m])))", Measure.LATENCY),
        ("sum(rate(t_seconds_sum[1m])) / sum(rate(t_seconds_count[1m]))", Measure.LATENCY),
        ("max(rpc{quantile='0.99'})", Measure.LATENCY),
        ("max(avg_over_time(api_latency_ms[1m]))", Measure.LATENCY),
        ("max(aws_sqs_approximate_age_of_oldest_message_maximum)", Measure.LATENCY),
        ("sum(rate(http_request_duration_seconds_count[1m]))", None),
        ("sum(rate(http_request_duration_seconds_sum[1m]))", None),
        ("histogram_count(sum(rate(http_request_duration_seconds[1m])))", None),
        ("sum(avg_over_time(open_connections[1m]))", None),
        ("sum(avg by (pod) (open_connections))", None),
        ("avg(open_connections) * count(open_connections)", None),
        ("avg(rabbitmq_queue_messages{queue='a'})", None),
        ("sum(rate(hits_total[1m])) / 60", None),
        ("vector(0)", None),
    ],
)
def test_an_average_or_a_latency_is_told_from_a_total(query, measure):
    assert misleading_measure(query) is measure


@pytest.mark.parametrize(
    ("query", "at_gateway"),
    [
        ("sum(rate(nginx_ingress_controller_requests{service='a'}[2m]))", True),
        ("sum(rate(istio_requests_total{reporter='source'}[2m]))", True),
        ("sum(rate(istio_requests_total{reporter='destination'}[2m]))", False),
        ("sum(rate(nginx_http_requests_total[2m]))", False),
        ("sum(rate(traefik_service_requests_total[2m])) + sum(rate(grpc_server_handled_total[2m]))", False),
        ("vector(0)", False),
    ],
)
def test_a_gateway_is_known_by_its_metric(query, at_gateway):
    assert counted_at_gateway(query) is at_gateway


def test_only_the_range_of_a_rate_needs_several_samples():
    assert shortest_rate_range("rate(a[5m]) + increase(b{c='d'}[30s]) + max_over_time(e[10s])") == 30
    assert shortest_rate_range("max_over_time(error_rate[10s])") is None


def test_only_short_rates_are_widened_and_the_rest_keeps_its_spelling():
    query = 'rate(a{b="[30s]"} [30s])  + irate(c[5m]) + increase(d[30s])'
    assert with_rates_over(query, "2m") == 'rate(a{b="[30s]"} [2m])  + irate(c[5m]) + increase(d[30s])'
