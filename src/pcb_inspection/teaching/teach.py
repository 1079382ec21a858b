"""Teach a recipe, and add boards to one."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..capture import Capture
from ..checks.serial import find_code, read_serial
from ..checks.surface.snapshots import Framing
from ..errors import InputError
from ..models.spec import model_name
from ..recipe import Recipe, View
from ..recipe.settings import checked_settings
from ..register.golden import RIM_SHARE, Golden
from ..result import Box, Kind
from .boards import BoardFile, aligned, encoded, registered
from .golden_board import golden_from
from .learn import learn, with_appearance
from .variants import with_variant

MAX_BOARDS = 50
COLOR_MARGINS = {"assembled": 10.0, "bare": 7.0}  # copper under solder mask has little contrast


def teach(
    captures: Iterable[Capture],
    kind: Kind = "assembled",
    mm_per_px: float | None = None,
    *,
    model: str | Path | None = None,
    name: str = "",
    code: Box | bool = False,
    region: np.ndarray | None = None,
) -> Recipe:
    """Make a recipe from 1 to 50 good boards. The first sets the golden frame, and whether depth is used.

    `captures` is read one at a time, so a generator keeps memory flat. `model` is a shipped model's name or a model
    folder. `code` is the box of a code that holds each board's serial, or True to find it. `region` is a mask of what
    to inspect, over the first image at any resolution, in place of the board that is found. Raises InputError that
    names the board or the setting at fault.
    """
    settings = checked_settings(name=name, kind=kind, mm_per_px=mm_per_px, model="")
    numbered = _numbered(captures, MAX_BOARDS)
    golden = golden_from(next(numbered)[1], kind, region, mm_per_px)
    chosen = {"model": _model_for(golden, kind, model), "color_margin": COLOR_MARGINS[kind]}
    settings = checked_settings(
        **vars(settings) | chosen | {"code_xyxy": find_code(golden) if code is True else code or None}
    )
    if settings.code_xyxy:
        read_serial(golden.itself(), settings.code_xyxy)

    with closing(BoardFile()) as boards:
        boards.add(aligned(golden, golden.itself(), settings, 1))
        for number, capture in numbered:
            if golden.heights is None and capture.depth_m is not None:
                raise InputError(f"teaching board {number} has depth and board 1 has none: give it for all or for none")
            boards.add(aligned(golden, registered(golden, capture, number), settings, number))
        golden, tolerances, notes, varied = learn(golden, settings, boards)
    if varied:
        tolerances, remarks = with_appearance(tolerances, golden, boards, [])
        notes += remarks
    if kind == "assembled" and tolerances.boards == 1:
        notes.append("one board shows none of the ordinary variation, so real good boards may fail. Teach 8 or more")
    if golden.fills_frame:
        notes.append(
            f"no belt was found round the board, so the whole image is inspected; its outer {RIM_SHARE:.0%}, and any "
            "featureless surround, only where a capture shows them"
        )
    return Recipe((View(settings, golden, tolerances, tuple(boards.snapshots[1:]), tuple(notes)),))


def teach_more(recipe: Recipe, captures: Iterable[Capture | Sequence[Capture]], variant: bool | Box = False) -> Recipe:
    """The recipe with further good boards: each a capture, or its views in order. Raises InputError.

    With `variant`, each board's clear differences, such as a second supplier's part, become accepted looks of those
    places, and nothing else is loosened. If it is a box of `recipe.golden`, only the look within that is accepted.
    """
    count = len(recipe.views)
    variants = [variant] * count if isinstance(variant, bool) else recipe.in_views(variant)
    boards = [captures] if isinstance(captures, Capture) else captures if count == 1 else list(captures)

    def of_view(index: int) -> Iterator[Capture]:
        for number, board in enumerate(boards, 1):
            views = board if isinstance(board, Sequence) else [board]
            if len(views) != count:
                raise InputError(f"teaching board {number} has {len(views)} views, and the recipe has {count}")
            yield views[index]

    return recipe.with_views(
        view if own is None else _taught_more(view, of_view(index), own)
        for index, (view, own) in enumerate(zip(recipe.views, variants, strict=True))
    )


def _taught_more(view: View, captures: Iterable[Capture], variant: bool | Box) -> View:
    golden, settings, earlier = view.golden, view.settings, view.tolerances
    new = (
        aligned(golden, registered(golden, capture, number), settings, number)
        for number, capture in _numbered(captures, MAX_BOARDS if variant else MAX_BOARDS - earlier.boards)
    )
    if variant:
        for board in new:
            view = replace(view, tolerances=with_variant(view, board, None if variant is True else variant))
        places = len(view.tolerances.variants) - len(earlier.variants)
        return replace(view, notes=(f"{places} places have a new accepted look",))

    with closing(BoardFile()) as boards:
        for board in new:
            boards.add(board)
        _, tolerances, notes, varied = learn(golden, settings, boards, earlier)
    if varied:
        older = [encoded(Framing(golden).take(golden.itself())), *view.snapshots]
        tolerances, remarks = with_appearance(tolerances, golden, boards, older, earlier.appearance)
        notes += remarks
    return replace(view, tolerances=tolerances, snapshots=(*view.snapshots, *boards.snapshots), notes=tuple(notes))


def _numbered(captures: Iterable[Capture], limit: int) -> Iterator[tuple[int, Capture]]:
    number = 0
    for number, capture in enumerate([captures] if isinstance(captures, Capture) else captures, 1):
        if number > limit:
            raise InputError(f"a recipe takes at most {MAX_BOARDS} good boards")
        if not isinstance(capture, Capture):
            raise InputError(f"teaching board {number} is {type(capture).__name__}; pass Capture(color, depth_m)")
        yield number, capture
    if not number:
        raise InputError("teaching needs at least one good board")


def _model_for(golden: Golden, kind: Kind, model: str | Path | None) -> str:
    if model is None:
        return kind if kind == "assembled" else "bare-bilevel" if golden.bilevel else "bare-color"
    return model_name(model)
