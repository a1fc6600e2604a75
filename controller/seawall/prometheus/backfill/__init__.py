"""Reads the last week of each signal back from Prometheus, for its forecast and its headroom."""

from seawall.prometheus.backfill.fetcher import HistoryFetcher

__all__ = ["HistoryFetcher"]
