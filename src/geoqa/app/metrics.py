"""Prometheus metrics. No label holds anything from a question or from the graph."""

import os
from collections.abc import Mapping
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from geoqa.qa.reply import Reply

_BUCKETS = (0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 3, 10, 60)


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = CollectorRegistry()
        requests = Histogram(
            "geoqa_request_seconds",
            "Time from a request's headers to the end of its response",
            ["method", "route", "status"],
            buckets=_BUCKETS,
            registry=registry,
        )
        questions = Counter("geoqa_questions", "Replies to questions", ["status", "intent"], registry=registry)
        stages = Counter("geoqa_stage_seconds", "Time that questions spent in a stage", ["stage"], registry=registry)
        # `labels` checks its arguments and takes a lock, which costs more than the counting.
        self._requests = cache(requests.labels)
        self._questions, self._stages = cache(questions.labels), cache(stages.labels)

    def served(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).observe(seconds)

    def answered(self, reply: Reply, stages: Mapping[str, float]) -> None:
        self._questions(reply.status, reply.intent or "none").inc()
        for stage, seconds in stages.items():
            self._stages(stage).inc(seconds)

    def text(self) -> bytes:
        """With several workers, each counts in a file of one folder, and any of them reports the sums."""
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)
