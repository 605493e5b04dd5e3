"""Counts and times requests for Prometheus. Labels are route templates, so they name no project."""

import os
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from trial_ledger.settings import METRICS_FOLDER

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        requests = Counter(
            "trial_ledger_requests",
            "Requests answered.",
            ("method", "route", "status"),
            registry=self._registry,
        )
        seconds = Histogram(
            "trial_ledger_request_seconds",
            "Time from a request's headers to the end of its answer.",
            ("method", "route"),
            buckets=BUCKETS,
            registry=self._registry,
        )
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._seconds(method, route).observe(seconds)

    def text(self) -> bytes:
        if METRICS_FOLDER not in os.environ:
            return generate_latest(self._registry)
        MultiProcessCollector(every_worker := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(every_worker)
