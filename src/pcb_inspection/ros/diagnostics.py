"""The entries in /diagnostics."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from .dds import segments

if TYPE_CHECKING:  # the cell needs none of what they import
    from ..cell.recorder import Recorder
    from .inputs import Inputs


def status(name: str, level: bytes, message: str, **values: object) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(name=name, level=level, message=message, hardware_id="pcb_inspection", values=pairs)


def records_statuses(recorder: "Recorder", node_name: str) -> list[DiagnosticStatus]:
    level, message = DiagnosticStatus.OK, "writing"
    if recorder.fault:
        level, message = DiagnosticStatus.ERROR, f"no board passes, as records cannot be written: {recorder.fault}"
    counts = {"unwritten": len(recorder.unwritten), "captures_not_kept": recorder.captures.skipped}
    statuses = [status(f"{node_name}: records", level, message, **counts)]
    if recorder.forwarder:
        level, message = DiagnosticStatus.OK, "copying"
        if fault := recorder.forwarder.fault:
            level, message = DiagnosticStatus.ERROR, f"records wait at this station: {fault}"
        statuses.append(status(f"{node_name}: database", level, message))
    return statuses


def input_statuses(inputs: "Inputs", node_name: str, silence_s: float) -> list[DiagnosticStatus]:
    """One for each input. A needed input is in error without a publisher, and warns when it is silent."""
    statuses = []
    for role, streams in inputs.streams.items():
        # A CameraInfo may be sent once only.
        causes = [stream.check(float("inf") if role.endswith("_info") else silence_s) for stream in streams]
        published = [cause for cause, stream in zip(causes, streams, strict=True) if stream.publishers]
        needed = role == "color" or (role == "depth" and inputs.needs_depth)
        if "" in causes:
            level, message = DiagnosticStatus.OK, "receiving"
        elif published:
            level, message = DiagnosticStatus.WARN if needed else DiagnosticStatus.OK, published[0]
        else:
            level, message = (
                DiagnosticStatus.ERROR if needed else DiagnosticStatus.OK,
                "; ".join(causes) or "turned off",
            )
        if level != DiagnosticStatus.OK:
            message += _other_users()
        received, lost = sum(stream.received for stream in streams), sum(stream.lost for stream in streams)
        statuses.append(status(f"{node_name}: {role}", level, message, needed=needed, received=received, lost=lost))
    return statuses


def _other_users() -> str:
    """Fast DDS chooses shared memory even between users who cannot open each other's, and reports nothing."""
    owners = set()
    for segment in segments():
        with suppress(FileNotFoundError):
            owners.add(segment.stat().st_uid)
    others = ", ".join(map(str, sorted(owners - {os.geteuid()})))
    return others and (
        f". ROS also runs here as user {others}, and no data passes between users: run as one user, or start the "
        "line with network and FASTDDS_BUILTIN_TRANSPORTS=UDPv4"
    )
