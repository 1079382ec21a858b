"""Which checks a view gets."""

from collections.abc import Iterator

from ..checks import Check
from ..checks.bad_marks import BadMarkCheck
from ..checks.copper import CopperCheck
from ..checks.detector.calls import Network
from ..checks.detector.check import DetectorCheck
from ..checks.discoloration import DiscolorationCheck
from ..checks.parts.check import PartsCheck
from ..checks.parts.gauge import Gauge
from ..checks.serial import SerialCheck
from ..checks.surface.check import SurfaceCheck
from ..checks.warp import WarpCheck
from ..recipe import View


def checks_for(view: View, network: Network, dense: bool) -> Iterator[Check]:
    """In order: each may read what those before it have found."""
    golden, settings = view.golden, view.settings
    if settings.units:
        yield BadMarkCheck(settings.units)
    if view.gauging and settings.limits:
        gauge = Gauge(golden, view.layouts, view.gauging.marks)
        yield PartsCheck(gauge, view.gauging.datum, settings.limits, view.exempt_xyxy)
    yield SurfaceCheck(golden, view.tolerances, settings, settings.units or ())
    yield DiscolorationCheck(golden)
    yield WarpCheck(settings.warp_percent)
    yield DetectorCheck(golden, network, settings.kind, dense)
    if settings.kind == "bare" and settings.limits:
        yield CopperCheck(settings.limits)
    if settings.code_xyxy:
        yield SerialCheck(settings.code_xyxy)
