"""Teach a board of several views, or a panel."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..cad.design import Cad
from ..cad.layout import Layout, Side
from ..capture import Capture
from ..errors import CaptureError, InputError
from ..recipe import Recipe
from ..recipe.plan import MAX_VIEWS, Plan
from ..register.intake import checked_color
from ..result import Kind
from ..teaching import teach
from ..teaching.cad_alignment import align
from ..teaching.from_cad import with_layouts
from ..teaching.panel import Panel
from .mosaic import Mosaic, piece_together


def teach_views(
    good: Callable[[int], Iterable[Capture]],
    centers_mm: Sequence[tuple[float, float]],
    mm_per_px: float,
    kind: Kind = "assembled",
    *,
    name: str = "",
    model: str | None = None,
    panel: Panel | None = None,
    cad: Cad | None = None,
    side: Side | None = None,
) -> Recipe:
    """`good(index)` gives that view of each good board, with the same board first every time. Raises InputError.

    `centers_mm` is where the camera stands for each view, to within 1 mm: x to the right and y down the image.
    On a panel, `cad` is one unit's.
    """
    if not 1 <= len(centers_mm) <= MAX_VIEWS:
        raise InputError(f"a recipe has 1 to {MAX_VIEWS} views")
    try:
        firsts = [next(iter(good(index))) for index in range(len(centers_mm))]
        firsts = [replace(capture, color=checked_color(capture.color)) for capture in firsts]
        mosaic = piece_together(firsts, np.array(centers_mm, float), mm_per_px)
    except CaptureError as error:
        raise InputError(f"the first board cannot be used ({error.reason}): {error}") from error
    regions = mosaic.regions([capture.color.shape for capture in firsts])
    del firsts
    if panel and not mosaic.has_edge:
        raise InputError("no belt was found all round the panel, so it cannot be divided into units")
    size_mm = np.array(mosaic.board.shape[::-1]) * mosaic.mm_per_px
    picture_from_mm = np.diag([1 / mosaic.mm_per_px] * 2 + [1])
    layouts = _layouts(mosaic, cad, side, panel.boxes_mm(size_mm) if panel else None) if cad else []

    views = []
    for index, (region, picture_from_view) in enumerate(zip(regions, mosaic.picture_from_views, strict=True)):
        view_from_picture = np.linalg.inv(picture_from_view)
        try:
            recipe = teach(good(index), kind, mm_per_px, model=model, name=f"{name} {index + 1}".strip(), region=region)
            if panel:
                recipe = recipe.with_settings(units=panel.units(size_mm, view_from_picture @ picture_from_mm))
            if layouts:
                recipe = with_layouts(recipe, [layout.moved(view_from_picture) for layout in layouts], good(index))
        except InputError as error:
            raise InputError(f"view {index + 1}: {error}") from error
        views.append(recipe.view)
    if not mosaic.has_edge:
        note = "no belt was found all round the board, so check on board.jpg that the views cover it"
        views[0] = replace(views[0], notes=(note, *views[0].notes))
    plan = Plan(
        name=name, mm_per_px=mosaic.mm_per_px, picture_from_goldens=np.array(mosaic.picture_from_views).tolist()
    )
    return Recipe(tuple(views), plan, mosaic.picture)


def _layouts(mosaic: Mosaic, cad: Cad, side: Side | None, units_mm: np.ndarray | None) -> list[Layout]:
    if units_mm is None:
        return [align(cad, mosaic.golden(np.array([0, 0, *mosaic.board.shape[::-1]])), mosaic.mm_per_px, side)]
    found = (align(cad, mosaic.golden(box / mosaic.mm_per_px), mosaic.mm_per_px, side) for box in units_mm)
    return [layout.changed(unit=number) for number, layout in enumerate(found, 1)]
