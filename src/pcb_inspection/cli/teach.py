"""`pcb-inspect teach`."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..labels import Kind
from ..result import Box
from .common import DEFAULT_RECIPE, KINDS, PATH, counted, echo_json, json_option, source_options

if TYPE_CHECKING:
    from ..capture import Capture
    from ..recipe import Recipe


def _boxes(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[Box]:
    boxes = []
    for value in values:
        try:
            x1, y1, x2, y2 = map(float, re.split(r"[,\s]+", value.strip()))
        except ValueError:
            raise click.BadParameter(f"{value!r} is not four numbers, as in 120,80,300,160") from None
        boxes.append((x1, y1, x2, y2))
    return boxes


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
    metavar="X1,Y1,X2,Y2",
    callback=_boxes,
    help="A box of the first board's image to leave uninspected. Repeat for more.",
)
@click.option("--add", is_flag=True, help="Add these good boards to the recipe.")
@click.option("--variant", is_flag=True, help="Add to the recipe an accepted other look of a part, as on these boards.")
@click.option("--force", is_flag=True, help="Replace the recipe.")
@click.option("--no-depth", is_flag=True, help="Teach from colour alone, even if there is depth.")
@source_options
@json_option
def command(
    paths: tuple[Path, ...],
    out: Path,
    ignore: list[Box],
    add: bool,
    variant: bool,
    force: bool,
    no_depth: bool,
    as_json: bool,
    kind: Kind | None,
    mm_per_px: float | None,
    model: str | None,
    name: str | None,
    **reading: Any,
) -> None:
    """Make a recipe from 1 to 50 good boards, or add to one.

    BOARDS are image files, folders of them, or ROS 2 bags. With no BOARDS, --ignore adds boxes to the recipe.

    \b
    pcb-inspect teach good/ --mm-per-px 0.01 -o recipes/psu
    pcb-inspect teach more/ --add -o recipes/psu
    """
    if not paths and not ignore:
        raise click.UsageError("name the good boards: image files, a folder or a bag")
    changing = add or variant or not paths
    if changing and (force or any(value is not None for value in (kind, mm_per_px, model, name))):
        raise click.UsageError("--kind, --mm-per-px, --model, --name and --force are for a new recipe, not for adding")

    from ..recipe import Recipe
    from ..teaching import teach_more

    if changing:
        recipe = Recipe.load(out)
        if paths:
            boards = _Boards(paths, recipe.uses_depth, reading)
            with boards:
                recipe = teach_more(recipe, boards, variant)
    else:
        _check_free(out, force)
        boards = _Boards(paths, not no_depth, reading)
        with boards:
            recipe = _teach(iter(boards), kind, mm_per_px, model, out.resolve().name if name is None else name)
    for box in ignore:
        recipe = recipe.ignoring(box)
    recipe.save(out)
    _report(recipe, out, [boards.with_names(note) for note in recipe.notes] if paths else [], as_json)


def _check_free(out: Path, force: bool) -> None:
    """Before the work, not after it."""
    from ..recipe.folder import MANIFEST_FILE

    if (out / MANIFEST_FILE).exists():
        if not force:
            raise InputError(f"{out} holds a recipe already: give --add to add these boards, or --force to replace it")
    elif out.is_file() or any(out.glob("[!.]*")):
        raise InputError(f"{out} is in use; give --out a new or empty folder")


def _teach(
    captures: Iterator["Capture"], kind: Kind | None, mm_per_px: float | None, model: str | None, name: str
) -> "Recipe":
    from ..intake import is_bilevel
    from ..teaching import teach

    if kind is None and (first := next(captures, None)):
        kind = "bare" if first.depth_m is None and is_bilevel(first.color) else "assembled"
        captures = chain([first], captures)
    return teach(captures, kind or "assembled", mm_per_px, model=model, name=name)


class _Boards:
    """The captures, read one ahead. Teaching knows boards by number; as a context, this adds their names to errors."""

    def __init__(self, paths: tuple[Path, ...], with_depth: bool, reading: dict[str, Any]) -> None:
        from ..files import open_sources

        for path in paths:
            _check_good_boards(path)
        self._sources = open_sources(paths, with_depth=with_depth, **reading)
        self._names: list[str] = []

    def __iter__(self) -> Iterator["Capture"]:
        from ..files import read_ahead

        for source, capture in read_ahead(self._sources, lambda source: source.read()):
            self._names.append(source.name)
            if sys.stderr.isatty():
                click.echo(f"board {len(self._names)}: {source.name}", err=True)
            yield capture.result()

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError):
            raise InputError(self.with_names(str(error))) from error

    def with_names(self, message: str) -> str:
        names = {str(number): name for number, name in enumerate(self._names, 1)}
        return re.sub(r"\b[Bb]oard (\d+)\b", lambda m: f"{m[0]} ({names[m[1]]})" if m[1] in names else m[0], message)


def _check_good_boards(path: Path) -> None:
    """A folder of `good/` and `defective/` must not be taught whole. A subfolder for each board is fine."""
    from ..files import find_captures, is_bag
    from ..recipe.folder import MANIFEST_FILE

    if (path / MANIFEST_FILE).is_file():
        raise InputError(f"{path} is a recipe, not a folder of boards; name it with --out")
    if path.is_dir() and not is_bag(path):
        folders = Counter(files.path.parent for files in find_captures([path]))
        if len(folders) > 1 and max(folders.values()) > 1:
            raise InputError(
                f"{path} has several folders of boards; name the good ones: {', '.join(map(str, folders))}"
            )


def _report(recipe: "Recipe", out: Path, notes: list[str], as_json: bool) -> None:
    if as_json:
        facts = {name: getattr(recipe, name) for name in ("id", "name", "kind", "boards", "uses_depth", "mm_per_px")}
        echo_json({"recipe": str(out), **facts, "model": recipe.settings.model, "notes": notes})
        return
    scale = "no scale" if recipe.mm_per_px is None else f"{recipe.mm_per_px:g} mm/px"
    click.echo(
        f"Saved {out}: {recipe.kind}, {counted(recipe.boards, 'good board')}, "
        f"{'colour and depth' if recipe.uses_depth else 'no depth'}, {scale}, model {recipe.settings.model}."
    )
    for note in notes:
        click.echo(f"Note: {note}")
    click.echo(f"{out / 'preview.jpg'} shows what is inspected.")
