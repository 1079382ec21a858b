"""The station's figures for Prometheus."""

from typing import Any

from ..errors import InputError
from ..result import Verdict
from ..store.record import Record
from ..support.extras import require_extra
from .recorder import Recorder

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics:
    """Serves /metrics from a thread of its own. Raises InputError."""

    def __init__(self, recorder: Recorder, host: str, port: int) -> None:
        require_extra("metrics", "serving metrics")
        import prometheus_client as prometheus

        registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        own: dict[str, Any] = {"namespace": "pcb_inspection", "registry": registry}
        self._boards = prometheus.Counter("boards", "Boards", ["recipe", "verdict", "reason"], **own)
        self._defects = prometheus.Counter("defects", "Defects", ["recipe", "label"], **own)
        self._seconds = prometheus.Histogram("inspection_seconds", "From arrays to verdict", buckets=_SECONDS, **own)
        self._last = prometheus.Gauge("last_board_timestamp_seconds", "When the last board was judged", **own)
        self.alarms = prometheus.Gauge("alarms", "Alarms that the operator's page shows", **own)
        for name, meaning, value in (
            ("unwritten_records", "Records that wait for the disk", lambda: len(recorder.unwritten)),
            ("captures_not_kept", "Captures skipped since the start", lambda: recorder.captures.skipped),
            ("shared_database_down", "1 while it is", lambda: bool(recorder.forwarder and recorder.forwarder.fault)),
        ):
            prometheus.Gauge(name, meaning, **own).set_function(value)
        try:
            self._server, _ = prometheus.start_http_server(port, host, registry)
        except OSError as error:
            raise InputError(f"cannot serve metrics on {host} port {port}: {error.strerror}") from error

    def count(self, record: Record) -> None:
        self._boards.labels(record.recipe_name, record.verdict.value, record.reason.value).inc()
        self._last.set(record.time.timestamp())
        if record.verdict != Verdict.ERROR:
            self._seconds.observe(record.timings_ms["total"] / 1000)
        for defect in record.defects:
            self._defects.labels(record.recipe_name, defect.label).inc()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
