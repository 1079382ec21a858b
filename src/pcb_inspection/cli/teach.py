"""`pcb-inspect teach`."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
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


class _Numbers(click.ParamType):
    """As many as in `example`, or the word `auto` where that is allowed, which gives True."""

    def __init__(self, example: str, or_auto: bool = False) -> None:
        self.name, self._or_auto = example, or_auto

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if self._or_auto and value == "auto":
            return True
        count = len(self.name.split(","))
        with suppress(ValueError):
            if len(numbers := tuple(map(float, re.split(r"[,\s]+", value.strip())))) == count:
                return numbers
        raise click.BadParameter(f"{value!r} is not {count} numbers, as {self.name}")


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
    type=_Numbers("X1,Y1,X2,Y2"),
    help="A box of the first board's image to leave uninspected. Repeat for more.",
)
@click.option(
    "--code", type=_Numbers("X1,Y1,X2,Y2", or_auto=True), help="The box of the code that holds the serial, or `auto`."
)
@click.option("--pick", type=_Numbers("X,Y"), help="Where the robot picks.  [default: the board's centre]")
@click.option("--pick-deg", type=float, help="The gripper's turn from the board's edge, anticlockwise.")
@click.option("--revert", metavar="REVISION", help="Make an earlier revision the current one, by its number or id.")
@click.option("--add", is_flag=True, help="Add these good boards to the recipe.")
@click.option("--variant", is_flag=True, help="Add to the recipe an accepted other look of a part, as on these boards.")
@click.option("--force", is_flag=True, help="Replace the recipe.")
@click.option("--no-depth", is_flag=True, help="Teach from colour alone, even if there is depth.")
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
    **reading: Any,
) -> None:
    """Make a recipe from 1 to 50 good boards, or add to one.

    BOARDS are image files, folders of them, or ROS 2 bags. With no BOARDS, it changes the recipe's settings.

    \b
    pcb-inspect teach good/ --mm-per-px 0.01 -o recipes/psu
    pcb-inspect teach more/ --add -o recipes/psu
    """
    picking = {key: value for key, value in (("pick_xy", pick), ("pick_deg", pick_deg)) if value is not None}
    if not (paths or ignore or code or picking or revert):
        raise click.UsageError("name the good boards: image files, a folder or a bag")
    changing = add or variant or revert or not paths
    if changing and (force or any(value is not None for value in (kind, mm_per_px, model, name))):
        raise click.UsageError("--kind, --mm-per-px, --model, --name and --force are for a new recipe, not for adding")

    from ..recipe import Recipe
    from ..serials import find_code
    from ..teaching import teach_more

    if changing:
        recipe = Recipe.load(out, revert)
        if code:
            recipe = recipe.with_settings(code_xyxy=find_code(recipe.reference) if code is True else code)
        if paths:
            boards = _Boards(paths, recipe.uses_depth, reading)
            with boards:
                recipe = teach_more(recipe, boards, variant)
    else:
        _check_free(out, force)
        boards = _Boards(paths, not no_depth, reading)
        with boards:
            name = out.resolve().name if name is None else name
            recipe = _teach(iter(boards), kind, mm_per_px, model=model, name=name, code=code or False)
    recipe = recipe.with_settings(ignore_xyxy=recipe.settings.ignore_xyxy + ignore, **picking)
    revision = recipe.save(out)
    _report(recipe, out, revision, [boards.with_names(note) for note in recipe.notes] if paths else [], as_json)


def _check_free(out: Path, force: bool) -> None:
    """Before the work, not after it."""
    from ..recipe.folder import MANIFEST_FILE

    if (out / MANIFEST_FILE).exists():
        if not force:
            raise InputError(f"{out} holds a recipe already: give --add to add these boards, or --force to replace it")
    elif out.is_file() or any(out.glob("[!.]*")):
        raise InputError(f"{out} is in use; give --out a new or empty folder")


def _teach(captures: Iterator["Capture"], kind: Kind | None, mm_per_px: float | None, **options: Any) -> "Recipe":
    from ..intake import is_bilevel
    from ..teaching import teach

    if kind is None and (first := next(captures, None)):
        kind = "bare" if first.depth_m is None and is_bilevel(first.color) else "assembled"
        captures = chain([first], captures)
    return teach(captures, kind or "assembled", mm_per_px, **options)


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
