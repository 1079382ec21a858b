"""Give a recipe its design's CAD, or make one from the CAD alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..cad.artwork import framing
from ..cad.design import Cad
from ..cad.layout import Layout, Side
from ..capture import MAX_PIXELS, Capture
from ..checks.limits import PRESETS
from ..checks.parts.gauge import Gauge, Gauging, Sizes
from ..checks.parts.marks import find_marks
from ..errors import InputError
from ..geometry import as_xy, grow, map_points, sizes, square
from ..recipe import Recipe
from .boards import registered
from .cad_alignment import Pick, align
from .teach import teach

EDGE_MM = 0.15  # of a drawn board is not inspected, as routing leaves it ragged


def with_cad(
    recipe: Recipe, cad: Cad, good: Iterable[Capture] = (), side: Side | None = None, picks: Sequence[Pick] = ()
) -> Recipe:
    """The recipe with designators, and with measurements where it has depth. Raises InputError.

    The mean of the `good` boards is the zero of each measurement; without any, the golden board is.
    """
    return with_layouts(recipe, [align(cad, recipe.view.golden, recipe.mm_per_px, side, picks)], good)


def with_layouts(recipe: Recipe, layouts: Sequence[Layout], good: Iterable[Capture]) -> Recipe:
    golden = recipe.view.golden
    recipe = recipe.with_settings(mm_per_px=recipe.mm_per_px or round(layouts[0].mm_per_px, 7))
    if not (marks := find_marks(golden, layouts)):
        return recipe.with_views([replace(recipe.view, layouts=tuple(layouts), gauging=None)])
    gauge = Gauge(golden, layouts, marks)
    boards = [gauge.measure(registered(golden, capture, number)).sizes for number, capture in enumerate(good, 1)]
    datum = Sizes.mean(_usual(boards, gauge.mm_per_px) or [gauge.measure(golden.itself()).sizes])

    parts = [list(layout.parts) for layout in layouts]
    for (layout, index), outline in zip(marks.part.tolist(), marks.outline, strict=True):
        body_xy = map_points(np.linalg.inv(layouts[layout].transform), as_xy(outline)).round(3).tolist()
        parts[layout][index] = parts[layout][index].model_copy(update={"body_xy": tuple(map(tuple, body_xy))})
    outlined = tuple(layout.changed(parts=own) for layout, own in zip(layouts, parts, strict=True))
    recipe = recipe.with_settings(limits=recipe.settings.limits or PRESETS["class2"])
    return recipe.with_views([replace(recipe.view, layouts=outlined, gauging=Gauging(marks, datum))])


def teach_from_gerbers(cad: Cad, mm_per_px: float, side: Side = "top", name: str = "") -> Recipe:
    """A recipe for etched boards without solder mask, whose golden is the design's own copper. Raises InputError."""
    if not cad.artwork or not (copper := cad.artwork.layer(side, "copper")):
        raise InputError(f"the Gerber files have no {side} copper layer")
    box = grow(cad.artwork.outline.box_xyxy, 0.5)
    if not 0 < mm_per_px <= 0.2 or sizes(box).prod() / mm_per_px**2 > MAX_PIXELS:
        raise InputError(f"at {mm_per_px:g} mm/px the board would be too coarse, or over {MAX_PIXELS // 10**6} MP")
    frame = framing(box, mm_per_px, MAX_PIXELS, side)
    drawn = cv2.compare(cv2.subtract(copper.render(*frame), cad.artwork.holes.render(*frame)), 150, cv2.CMP_LT)
    board = cv2.erode(cad.artwork.outline.render(*frame), square(round(EDGE_MM / mm_per_px)))
    recipe = teach([Capture(drawn)], "bare", mm_per_px, name=name, region=board)
    golden_from_cad = frame[0] @ cad.gerber_from_cad(side) if cad.placements else frame[0]
    layout = Layout(side=side, golden_from_cad=golden_from_cad.tolist(), parts=tuple(cad.parts(side)))
    view = recipe.view
    return Recipe((replace(view, golden=replace(view.golden, drawn=True), layouts=(layout,), notes=()),))


def _usual(boards: list[Sizes], mm_per_px: float) -> list[Sizes]:
    """A part that lies far from where the other boards have it is left out of the zero."""
    if len(boards) < 3:
        return boards
    shifts, lifts = (np.nan_to_num([vars(board)[name] for board in boards]) for name in ("shifts", "lifts_mm"))
    near = np.abs(shifts - np.median(shifts.real, 0) - 1j * np.median(shifts.imag, 0)) * mm_per_px < 0.15
    seated = np.abs(lifts - np.median(lifts, 0)) < 0.05
    return [
        Sizes(
            **{
                name: np.where(down if name == "lifts_mm" else keep, values, np.nan)
                for name, values in vars(board).items()
            }
        )
        for board, keep, down in zip(boards, near, seated, strict=True)
    ]
