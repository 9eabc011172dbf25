"""OpenTelemetry. Unless its standard variables ask for it, nothing but this file is imported."""

import logging
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from nekohost.host import Host
from nekohost.models import Models

logger = logging.getLogger(__name__)

_LIBRARIES = "opentelemetry-sdk opentelemetry-exporter-otlp-proto-http"


@asynccontextmanager
async def exporting(host: Host, models: Models | None = None) -> AsyncIterator[None]:
    """Export the host's traces and metrics. A faulty setting is a warning, and stops no host."""
    async with AsyncExitStack() as parts:
        traces, metrics = _exporters("TRACES"), _exporters("METRICS")
        if traces or metrics:
            try:
                from nekohost.telemetry.observer import observing
                from nekohost.telemetry.providers import providers

                tracer, meter = await parts.enter_async_context(providers(traces, metrics))
                parts.enter_context(observing(host, models, tracer, meter))
            except ImportError:
                remedy = f"Add it with: pip install {_LIBRARIES}"
                logger.warning("OTEL_ variables are set, but OpenTelemetry is missing. %s", remedy)
            except ValueError as error:
                logger.warning("OpenTelemetry is off: %s", error)
        yield


def _exporters(signal: str) -> list[str]:
    """Their names among OpenTelemetry's entry points. With no variable set, there is none."""

    def otlp(option: str) -> str:
        return _variable(f"EXPORTER_OTLP_{signal}_{option}") or _variable(f"EXPORTER_OTLP_{option}")

    if _variable("SDK_DISABLED").lower() == "true":
        return []
    chosen = _variable(f"{signal}_EXPORTER").lower() or ("otlp" if otlp("ENDPOINT") else "none")
    protocol = otlp("PROTOCOL").removesuffix("/protobuf") or "http"
    names = [name.strip() for name in chosen.split(",")]
    return [f"otlp_proto_{protocol}" if it == "otlp" else it for it in names if it != "none"]


def _variable(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip()
