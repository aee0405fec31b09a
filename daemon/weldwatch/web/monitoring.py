"""What monitors ask for: /healthz and Prometheus's /metrics."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from weldwatch.incidents import IncidentKind
from weldwatch.monitoring.health import Health, Level, read_health
from weldwatch.store.database import DATABASE_OUTAGES, Database
from weldwatch.web.site import ThisSite

router = APIRouter()


@router.get("/healthz")
def healthz(site: ThisSite) -> Response:
    """Tells the health level and nothing else, since it needs no sign-in."""
    try:
        level = read_health(site.database).level
    except DATABASE_OUTAGES:
        level = Level.CRITICAL
    return JSONResponse({"status": level.label}, 503 if level is Level.CRITICAL else 200)


@router.get("/metrics")
def serve_metrics(site: ThisSite) -> Response:
    return metrics(site.database)


def metrics(database: Database) -> Response:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_HealthCollector(database))
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


class _HealthCollector(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            health = read_health(self._database)
        except DATABASE_OUTAGES:
            health = None
        level = health.level if health else Level.CRITICAL
        yield GaugeMetricFamily("weldwatch_health", "0 is ok, 1 a warning, 2 critical", level)
        if health:
            yield from _gauges(health)


def _gauges(health: Health) -> Iterator[GaugeMetricFamily]:
    kinds = Counter(incident.kind for incident in health.incidents)
    devices = Counter(worker.device or "starting" for worker in health.live_workers)
    yield _labelled("weldwatch_files", "Files seen", "state", health.counts)
    yield _labelled("weldwatch_incidents", "Open incidents", "kind", {kind: kinds[kind] for kind in IncidentKind})
    yield _labelled("weldwatch_workers", "Processes that inspect", "device", devices)
    yield GaugeMetricFamily("weldwatch_arrivals_waiting", "New films with no result", health.arrivals_waiting)
    yield GaugeMetricFamily("weldwatch_in_line", "Films copied and due for inspection", health.in_line)
    if health.last_inspected_at:
        name = "weldwatch_last_inspection_timestamp_seconds"
        yield GaugeMetricFamily(name, "When the newest result was recorded", health.last_inspected_at.timestamp())


def _labelled(name: str, meaning: str, label: str, values: Mapping[Any, int]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([str(key)], value)
    return family
