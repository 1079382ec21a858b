"""Teach a recipe, and add boards to one."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..capture import Capture
from ..errors import InputError
from ..golden import RIM_SHARE, Golden, View
from ..labels import Kind
from ..models.spec import model_name
from ..recipe import Recipe
from ..result import Box
from ..screen.screen import Screen
from ..screen.snapshots import Framing
from ..serials import find_code, read_serial
from ..settings import checked_settings
from .boards import Shelf, aligned, checked_view, encoded
from .golden_board import golden_from, with_other_board
from .learn import learn, with_appearance
from .variants import look_at, variants_of

MAX_BOARDS = 50
COLOR_MARGINS = {"assembled": 10.0, "bare": 7.0}  # copper under solder mask has little contrast
UNDERSTUDIES = 2  # boards kept whole, to be the golden if the first proves odd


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
    golden = golden_from(next(numbered)[1], kind, region)
    chosen = {"model": _model_for(golden, kind, model), "color_margin": COLOR_MARGINS[kind]}
    settings = checked_settings(
        **vars(settings) | chosen | {"code_xyxy": find_code(golden) if code is True else code or None}
    )
    if settings.code_xyxy:
        read_serial(golden.own_view(), settings.code_xyxy)

    understudies: dict[int, View] = {}
    with closing(Shelf()) as shelf:
        shelf.add(aligned(golden, golden.own_view(), settings, 1))
        for number, capture in numbered:
            if golden.heights is None and capture.depth_m is not None:
                raise InputError(f"teaching board {number} has depth and board 1 has none: give it for all or for none")
            view = checked_view(golden, capture, number)
            shelf.add(aligned(golden, view, settings, number))
            if len(understudies) < UNDERSTUDIES:
                understudies[number] = view
        tolerances, notes, varied = learn(golden, settings, shelf)

    if shelf.numbers[0] != 1:
        if shelf.numbers[0] not in understudies:
            raise InputError("; ".join([*notes, "put a typical board first"]))
        golden = with_other_board(golden, understudies[shelf.numbers[0]])
    if varied:
        tolerances, remarks = with_appearance(tolerances, golden, shelf, [])
        notes += remarks
    if kind == "assembled" and tolerances.boards == 1:
        notes.append("one board shows none of the ordinary variation, so real good boards may fail. Teach 8 or more")
    if golden.fills_frame:
        notes.append(
            f"no belt was found round the board, so the whole image is inspected; its outer {RIM_SHARE:.0%}, and any "
            "featureless surround, only where a capture shows them"
        )
    return Recipe(settings, golden, tolerances, tuple(shelf.snapshots[1:]), tuple(notes))


def teach_more(recipe: Recipe, captures: Iterable[Capture], variant: bool | Box = False) -> Recipe:
    """The recipe with further good boards. Raises InputError.

    With `variant`, each board's clear differences, such as a second supplier's part, become accepted looks of those
    places, and nothing else is loosened. If it is a box of the golden image, only the look within that is accepted.
    """
    golden, settings = recipe.reference, recipe.settings
    boards = (
        aligned(golden, checked_view(golden, capture, number), settings, number)
        for number, capture in _numbered(captures, MAX_BOARDS if variant else MAX_BOARDS - recipe.boards)
    )
    if variant and not recipe.tolerances.appearance:
        screen = Screen(golden, recipe.tolerances, settings)
        if variant is True:
            looks = [look for board in boards for look in variants_of(golden, screen, board)]
        else:
            recipe.ignoring(variant)  # which refuses a box that is empty or off the board
            looks = [look_at(golden, board, np.array(variant)) for board in boards]
        tolerances = replace(recipe.tolerances, variants=(*recipe.tolerances.variants, *looks))
        return replace(recipe, tolerances=tolerances, notes=(f"{len(looks)} places have a new accepted look",))

    with closing(Shelf()) as shelf:
        for board in boards:
            shelf.add(board)
        tolerances, notes, varied = learn(golden, settings, shelf, recipe.tolerances)
    if varied:
        older = [encoded(Framing(golden).take(golden.own_view())), *recipe.snapshots]
        tolerances, remarks = with_appearance(tolerances, golden, shelf, older, recipe.tolerances.appearance)
        notes += remarks
    return replace(recipe, tolerances=tolerances, snapshots=(*recipe.snapshots, *shelf.snapshots), notes=tuple(notes))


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
