"""A real design: its own artwork, and on each footprint a package that would fit it."""

import cmath

import numpy as np

from ..cad import layout
from ..cad.design import Cad
from ..cad.layers import Layer
from ..cad.layout import Side
from ..errors import InputError
from ..geometry import centers, map_points, sizes, translation
from .artwork import THICKNESS_MM
from .chance import Chance
from .design import Part, marking
from .designs import Design
from .packages import FOOT_MM, LAND_MM, Package, chip, land
from .shapes import Group, Plot, Pose, Solid

_NO_BODY = ("TP", "FID", "H", "MH", "LOGO", "REF", "Z", "JP", "SJ")
_MATERIALS = {
    "R": "resistor",
    "C": "ceramic",
    "L": "ferrite",
    "FB": "ferrite",
    "LED": "housing",
    "Y": "can",
    "X": "can",
}


def cad_design(cad: Cad, side: Side = "top") -> Design:
    """Without a placement file the board is bare. Raises InputError."""
    artwork = cad.artwork
    if not artwork:
        raise InputError("the simulator needs the design's Gerber files")
    box = artwork.outline.box_xyxy
    board_from_gerber = np.diag([1 if side == "top" else -1, -1, 1]) @ translation(*-centers(box))

    def moved(layer: Layer) -> Layer:
        return Layer([map_points(board_from_gerber, polygon) for polygon in layer.polygons], layer.dark)

    outline, copper = moved(artwork.outline), moved(artwork.layer(side, "copper"))
    openings = moved(artwork.layer(side, "mask") or artwork.layer(side, "paste"))
    plots = [
        Plot((outline,), "mask", THICKNESS_MM),
        Plot((copper,), "trace", 0.012),
        Plot((moved(artwork.layer(side, "silk")), outline), "silk", 0.01),
        Plot((openings, outline), "laminate", 0.0),
        Plot((openings, copper or outline), "pad", LAND_MM - 0.012),
        Plot((moved(artwork.holes),), "hole", -0.05),
    ]
    chance, board_from_cad = Chance("markings"), board_from_gerber @ cad.gerber_from_cad(side)
    parts = [_fitted(part, board_from_cad, chance) for part in cad.parts(side)]
    return Design(
        complex(*sizes(box)), [Group([plot for plot in plots if all(plot.layers)])], list(filter(None, parts))
    )


def _fitted(part: layout.Part, board_from_cad: np.ndarray, chance: Chance) -> Part | None:
    prefix = part.designator.rstrip("0123456789*").upper()
    if len(part.lands) < 2 or prefix in _NO_BODY:
        return None
    lands = map_points(board_from_cad, np.array([each.corners_xy for each in part.lands])) @ [1, 1j]
    middles = lands.mean(1)
    axis = board_from_cad[:2, :2] @ [np.cos(turn := np.radians(part.rotation_deg)), np.sin(turn)]
    heading = middles[1] - middles[0] if len(lands) == 2 else complex(*axis)
    pose = Pose(complex(*map_points(board_from_cad, np.array(part.center_xy))), heading / abs(heading))
    local = (lands - pose.origin) / pose.turn
    spans = np.ptp(local.real, axis=1) + 1j * np.ptp(local.imag, axis=1)
    if len(lands) == 2:
        length, width = abs(heading) + 0.1 * spans[0].real, 0.88 * spans.imag.min()
        package = chip(
            prefix, length, width, min(0.55 * width if prefix == "R" else width, 1.8), _MATERIALS.get(prefix, "plastic")
        )
        pose = Pose(middles.mean(), pose.turn)
    else:
        package = _leaded(prefix, local.mean(1), spans)
    return Part(package, pose, marking(package, chance), part.designator)


def _leaded(prefix: str, middles: np.ndarray, spans: np.ndarray) -> Package:
    """A body between the lands, with a gull-wing lead on each land that lies clear of it."""
    is_long = np.maximum(spans.real, spans.imag) > 1.25 * np.minimum(spans.real, spans.imag)
    along_x = np.where(is_long, spans.real > spans.imag, np.abs(middles.real) > np.abs(middles.imag))
    headings = np.where(along_x, np.sign(middles.real), 1j * np.sign(middles.imag))
    lengths, widths = np.where(along_x, spans.real, spans.imag), np.where(along_x, spans.imag, spans.real)
    roots = (middles * headings.conj()).real - lengths / 2 - 0.1
    is_lead = roots > 0.3
    half = [
        float(np.median(roots[chosen])) if chosen.any() else max(float(np.abs(places).max()), 0.4) + 0.3
        for chosen, places in ((is_lead & along_x, middles.real), (is_lead & ~along_x, middles.imag))
    ]
    height = float(np.clip(0.6 * min(half) + 0.6, 0.8, 2.5))
    shoulder = min(0.55 * height, 0.8)
    profile = (shoulder, shoulder, (shoulder + FOOT_MM) / 2, *[FOOT_MM] * 4)
    pins, lands = [], []
    for index in sorted(
        np.flatnonzero(is_lead), key=lambda i: (cmath.phase(headings[i]), (middles[i] * headings[i].conj()).imag)
    ):
        middle, heading, length, width = (
            complex(middles[index]),
            complex(headings[index]),
            lengths[index],
            widths[index],
        )
        lands.append(land(middle, length, width, heading, (0.17, 0.17, 0.17, 0.14, 0.08)))
        reach = 0.8 * length + 0.1
        pins.append(
            Solid(
                middle + heading * (reach - length - 0.2) / 2,
                reach,
                0.72 * width,
                "lead",
                profile,
                heading,
                0.07 * width,
                0.2 * width,
                0.1,
            )
        )
    size = 2 * complex(*half)
    body = Solid(0j, size.real, size.imag, _MATERIALS.get(prefix, "plastic"), (height,), 1, 0.08, 0.15, 0.15)
    return Package(prefix, [body], lands, pins, 0.6 * size)
