"""OpenTelemetry's SDK, set up as its variables say.

The providers are not made the global ones. FastAPI would then export each request's address, keys
and all, and the models' libraries would send trace ids to their providers.
"""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import entry_points
from typing import Any

from opentelemetry.metrics import Meter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import MetricReader, PeriodicExportingMetricReader
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Tracer

from nekohost.support.version import __version__

LAST_EXPORT_SECONDS = 3


@asynccontextmanager
async def providers(traces: list[str], metrics: list[str]) -> AsyncIterator[tuple[Tracer, Meter]]:
    """Raises `ValueError` for a setting that cannot be followed."""
    span_exporters = [_exporter("traces", name) for name in traces]
    readers = [
        each if isinstance(each, MetricReader) else PeriodicExportingMetricReader(each)
        for each in [_exporter("metrics", name) for name in metrics]
    ]
    own = Resource.create({"service.name": "nekohost", "service.version": __version__})
    resource = own.merge(OTELResourceDetector().detect())
    tracing = TracerProvider(resource=resource, shutdown_on_exit=False)
    for exporter in span_exporters:
        tracing.add_span_processor(BatchSpanProcessor(exporter))
    metering = MeterProvider(readers, resource, shutdown_on_exit=False)
    try:
        yield tracing.get_tracer("nekohost", __version__), metering.get_meter("nekohost")
    finally:
        await asyncio.sleep(0)  # A call is recorded one turn of the loop after it has ended.
        await asyncio.to_thread(_shut_down, tracing, metering)


def _exporter(signal: str, name: str) -> Any:
    for entry_point in entry_points(group=f"opentelemetry_{signal}_exporter", name=name):
        return entry_point.load()()
    remedy = "Use OTLP over http/protobuf, or install that exporter's package."
    raise ValueError(f"the {signal} exporter {name!r} is not installed. {remedy}")


def _shut_down(*providers: TracerProvider | MeterProvider) -> None:
    """A collector that is down must not hold up the host's stop."""
    threads = [threading.Thread(target=each.shutdown, daemon=True) for each in providers]
    deadline = time.monotonic() + LAST_EXPORT_SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
