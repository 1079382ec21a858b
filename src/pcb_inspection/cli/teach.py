"""`pcb-inspect teach`."""

from collections.abc import Iterator
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..result import Box, Kind
from .common import (
    DEFAULT_RECIPE,
    KINDS,
    PATH,
    Numbers,
    Pair,
    cad_options,
    counted,
    echo_json,
    json_option,
    source_options,
)
from .good_boards import GoodBoards

if TYPE_CHECKING:
    from ..cad.layout import Side
    from ..capture import Capture
    from ..checks.limits import Preset
    from ..recipe import Recipe
    from ..teaching.cad_alignment import Pick


def _picks(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list["Pick"]:
    place, pixel = Numbers("X,Y"), Numbers("U,V")
    sides = [value.rpartition("=") for value in values]
    return [
        (place.convert(name, param, ctx) if "," in name else name.strip(), pixel.convert(at, param, ctx))
        for name, _, at in sides
    ]


@click.command()
@click.argument("paths", metavar="BOARDS...", nargs=-1, type=PATH)
@click.option(
    "-o",
    "--out",
    "--output",
    "--recipe",
    "out",
    type=PATH,
    default=DEFAULT_RECIPE,
    show_default=True,
    help="The recipe's folder.",
)
@click.option("--kind", type=KINDS, help="[default: bare for a black-and-white scan, else assembled]")
@click.option("--mm-per-px", type=float, help="The image's scale. Without it, results have no lengths in mm.")
@click.option("--model", help="A shipped model's name, or a folder from `train`.  [default: the one that suits]")
@click.option("--name", help="The recipe's name in results.  [default: the folder's]")
@click.option(
    "--ignore",
    multiple=True,
    type=Numbers("X1,Y1,X2,Y2"),
    help="A box of the first board's image to leave uninspected. Repeat for more.",
)
@click.option(
    "--code", type=Numbers("X1,Y1,X2,Y2", or_auto=True), help="The box of the code that holds the serial, or `auto`."
)
@click.option("--pick", type=Numbers("X,Y"), help="Where the robot picks.  [default: the board's centre]")
@click.option("--pick-deg", type=float, help="The gripper's turn from the board's edge, anticlockwise.")
@click.option("--revert", metavar="REVISION", help="Make an earlier revision the current one, by its number or id.")
@click.option("--add", is_flag=True, help="Add these good boards to the recipe.")
@click.option("--variant", is_flag=True, help="Add to the recipe an accepted other look of a part, as on these boards.")
@click.option("--force", is_flag=True, help="Replace the recipe.")
@click.option("--no-depth", is_flag=True, help="Teach from colour alone, even if there is depth.")
@cad_options
@click.option(
    "--cad-point",
    "picks",
    multiple=True,
    callback=_picks,
    metavar="PART=U,V",
    help="A part, or X,Y in CAD, and its pixel in the first image. Give three where the CAD is not found by itself.",
)
@click.option(
    "--limits",
    type=click.Choice(["class2", "class3"]),
    help="For measurements.  [default: class2, with --placements and depth]",
)
@click.option(
    "--view",
    "views",
    multiple=True,
    type=Numbers("X,Y"),
    help="Where the camera stands, in mm. One for each view, in their order.",
)
@click.option("--panel", type=Pair("ROWSxCOLUMNS"), help="The board is a panel of equal units.")
@click.option(
    "--rails", type=Numbers("X,Y"), default="0,0", help="The panel's rails at the sides, and at top and bottom, in mm."
)
@click.option(
    "--bad-mark", type=Numbers("X,Y"), help="The first unit's bad mark, in mm from the panel's top left corner."
)
@source_options
@json_option
def command(
    paths: tuple[Path, ...],
    out: Path,
    ignore: tuple[Box, ...],
    code: Box | bool | None,
    pick: tuple[float, float] | None,
    pick_deg: float | None,
    revert: str | None,
    add: bool,
    variant: bool,
    force: bool,
    no_depth: bool,
    as_json: bool,
    kind: Kind | None,
    mm_per_px: float | None,
    model: str | None,
    name: str | None,
    placements: tuple[Path, ...],
    gerbers: tuple[Path, ...],
    unit: str | None,
    side: "Side | None",
    picks: list["Pick"],
    limits: "Preset | None",
    views: tuple[tuple[float, float], ...],
    panel: tuple[int, int] | None,
    rails: tuple[float, float],
    bad_mark: tuple[float, float] | None,
    **reading: Any,
) -> None:
    """Make a recipe from 1 to 50 good boards, or add to one.

    BOARDS are image files, folders of them, or ROS 2 bags. With no BOARDS, it changes the recipe's settings.

    \b
    pcb-inspect teach good/ --mm-per-px 0.01 -o recipes/psu
    pcb-inspect teach more/ --add -o recipes/psu
    """
    from ..cad.design import Cad
    from ..checks.limits import PRESETS
    from ..checks.serial import find_code
    from ..recipe import Recipe
    from ..teaching import teach_more
    from ..teaching.from_cad import teach_from_gerbers, with_cad
    from ..teaching.panel import Panel
    from ..views.teaching import teach_views

    changes = {"pick_xy": pick, "pick_deg": pick_deg, "limits": limits and PRESETS[limits]}
    changes = {key: value for key, value in changes.items() if value is not None}
    if not (paths or ignore or code or changes or revert or placements or gerbers):
        raise click.UsageError("name the good boards: image files, a folder or a bag")
    drawn = gerbers and not paths and (force or not any(out.glob("[!.]*")))
    changing = add or variant or revert or not (paths or drawn)
    if changing and (force or views or panel or any(value is not None for value in (kind, mm_per_px, model, name))):
        raise click.UsageError(
            "--kind, --mm-per-px, --model, --name, --view, --panel and --force are for a new recipe, not for adding"
        )
    if (drawn or views or panel) and not mm_per_px:
        raise click.UsageError("views, panels and a recipe from Gerber files alone need --mm-per-px")
    if (views or panel) and (ignore or code or picks or pick or pick_deg or not paths):
        raise click.UsageError("--view and --panel need boards, and take no pixels. Add those to one view afterwards")
    if (bad_mark and not panel) or ((picks or side or unit) and not (placements or gerbers)):
        raise click.UsageError("--bad-mark needs --panel; and --cad-point, --side and --unit need CAD files")
    cad = Cad.read(placements, gerbers, unit) if placements or gerbers else None
    name = out.resolve().name if name is None else name
    if changing:
        recipe = Recipe.load(out, revert)
    else:
        _check_free(out, force and not (views or panel))
    boards = GoodBoards(paths, recipe.uses_depth if changing else not no_depth, reading)

    with boards:
        if (views or panel) and mm_per_px:
            stops, grid = views or ((0, 0),), Panel(*panel, rails, bad_mark) if panel else None
            options: dict[str, Any] = {"name": name, "model": model, "panel": grid, "cad": cad, "side": side}
            recipe = teach_views(
                lambda index: boards.view(index, len(stops)), stops, mm_per_px, kind or "assembled", **options
            )
        elif changing:
            if code:
                recipe = recipe.with_settings(code_xyxy=find_code(recipe.view.golden) if code is True else code)
            recipe = teach_more(recipe, boards.whole(len(recipe.views)), variant) if paths else recipe
        elif paths:
            recipe = _teach(iter(boards), kind, mm_per_px, model=model, name=name, code=code or False)
        elif cad and mm_per_px:
            recipe = teach_from_gerbers(cad, mm_per_px, side or "top", name)
        if cad and not (drawn or views or panel):
            recipe = with_cad(recipe, cad, boards if paths and not variant else (), side, picks)
    recipe = reduce(Recipe.ignoring, ignore, recipe.with_settings(**changes))
    revision = recipe.save(out)
    if recipe.plan:
        return _report_views(recipe, out, revision, as_json)
    return _report(recipe, out, revision, [boards.with_names(note) for note in recipe.notes] if paths else [], as_json)


def _check_free(out: Path, force: bool) -> None:
    """Before the work, not after it."""
    from ..recipe.folder import MANIFEST_FILE

    if (out / MANIFEST_FILE).exists():
        if not force:
            raise InputError(f"{out} holds a recipe already: give --add to add these boards, or --force to replace it")
    elif out.is_file() or any(out.glob("[!.]*")):
        raise InputError(f"{out} is in use; give --out a new or empty folder")


def _teach(captures: Iterator["Capture"], kind: Kind | None, mm_per_px: float | None, **options: Any) -> "Recipe":
    from ..register.intake import is_bilevel
    from ..teaching import teach

    if kind is None and (first := next(captures, None)):
        kind = "bare" if first.depth_m is None and is_bilevel(first.color) else "assembled"
        captures = chain([first], captures)
    return teach(captures, kind or "assembled", mm_per_px, **options)


def _report(recipe: "Recipe", out: Path, revision: int, notes: list[str], as_json: bool) -> None:
    if as_json:
        facts = {name: getattr(recipe, name) for name in ("id", "name", "kind", "boards", "uses_depth", "mm_per_px")}
        echo_json({"recipe": str(out), "revision": revision, **facts, "model": recipe.settings.model, "notes": notes})
        return
    scale = "no scale" if recipe.mm_per_px is None else f"{recipe.mm_per_px:g} mm/px"
    click.echo(
        f"Saved {out}, revision {revision}: {recipe.kind}, {counted(recipe.boards, 'good board')}, "
        f"{'colour and depth' if recipe.uses_depth else 'no depth'}, {scale}, model {recipe.settings.model}."
    )
    for note in notes:
        click.echo(f"Note: {note}")
    click.echo(f"{out / 'preview.jpg'} shows what is inspected.")
    for layout in recipe.view.layouts:
        measured = sum(bool(part.body_xy) for part in layout.parts)
        click.echo(
            f"The CAD's {layout.side} side has {counted(len(layout.parts), 'part')}, and {measured} are measured."
        )
        click.echo(f"Check on {out / 'cad_overlay.jpg'} that it lies right.")


def _report_views(recipe: "Recipe", out: Path, revision: int, as_json: bool) -> None:
    if as_json:
        echo_json(
            {
                "recipe": str(out),
                "revision": revision,
                "id": recipe.id,
                "name": recipe.name,
                "views": len(recipe.views),
                "notes": recipe.notes,
            }
        )
        return
    height_mm, width_mm = (side * (recipe.mm_per_px or 0) for side in recipe.golden.shape[:2])
    click.echo(f"Saved {out}: {counted(len(recipe.views), 'view')} of a board of {width_mm:.1f}×{height_mm:.1f} mm.")
    for note in recipe.notes:
        click.echo(f"Note: {note}")
    click.echo(f"{out / 'board.jpg'} shows the views pieced together, and each view's folder what is inspected.")
