"""`pcb-inspect inspect`."""

import re
from collections import Counter
from itertools import chain, groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import CaptureError, InputError
from ..result import Defect, Result, Verdict
from .common import DEFAULT_RECIPE, PATH, counted, echo_json, inspector_options, json_option, source_options

if TYPE_CHECKING:
    import numpy as np

    from ..capture import Capture
    from ..inspector import Inspector

_EXIT_CODES = {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.ERROR: 3}  # the highest wins; 2 is bad usage
_COLORS = {Verdict.PASS: "green", Verdict.FAIL: "red", Verdict.ERROR: "yellow"}
_DEFECTS_SHOWN = 20


@click.command()
@click.argument("paths", metavar="[RECIPE] BOARDS...", nargs=-1, required=True, type=PATH)
@click.option("-r", "--recipe", "recipe_path", type=PATH, help="The recipe's folder, if not first.  [default: recipe]")
@click.option("-o", "--out", "--output", "--save", "out", type=PATH, help="Save annotated pictures in this folder.")
@click.option("--heat-maps", is_flag=True, help="With --out: also save how much each place differs.")
@click.option("--enhanced", is_flag=True, help="With --out: also save RefDiffNet's output and gate round each defect.")
@click.option(
    "--min-score", type=click.FloatRange(0, 1), help="The least score that names a defect.  [default: the model's]"
)
@inspector_options
@source_options
@json_option
def command(
    paths: tuple[Path, ...],
    recipe_path: Path | None,
    out: Path | None,
    heat_maps: bool,
    enhanced: bool,
    min_score: float | None,
    device: str,
    dense: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Inspect boards against a recipe.

    BOARDS are image files, folders of them, or ROS 2 bags. The exit code is 0 if all pass, 1 if one fails, 3 if one
    could not be inspected (even if another fails), and 2 for bad usage.

    \b
    pcb-inspect inspect recipes/psu boards/ -o pictures/
    """
    if out is None and (heat_maps or enhanced):
        raise click.UsageError("--heat-maps and --enhanced need --out, the folder for the pictures")

    from ..files import board_name, open_sources, read_ahead
    from ..inspector import Inspector
    from ..recipe import Recipe

    recipe_path, board_paths = _split_off_recipe(paths, recipe_path)
    recipe = Recipe.load(recipe_path)
    boards = read_ahead(open_sources(board_paths, with_depth=recipe.uses_depth, **reading), lambda board: board.read())
    boards = chain(list(islice(boards, 1)), boards)  # starts the decoding, which goes on while the model loads
    inspector, has_several = Inspector(recipe, min_score, dense, device), len(recipe.views) > 1
    pictures = None if out is None else _Pictures(out, heat_maps, enhanced)

    verdicts: Counter[Verdict] = Counter()
    for _, views in groupby(boards, (lambda board: board_name(board[0])) if has_several else lambda _: object()):
        results, saved = [], {}
        for index, (source, reader) in enumerate(views):
            try:
                results.append(inspector.view(index).inspect(capture := reader.result())[0])
            except CaptureError as error:
                results.append(inspector.view(index).unseen(error))
                continue
            own = inspector.result_of(results[-1])
            if pictures and (not has_several or own.verdict != Verdict.PASS):
                saved = pictures.save(source.name, inspector, min(index, len(recipe.views) - 1), capture, own)
        name, result = source.name, inspector.conclude(results)
        if has_several:
            name = board_name(source)
            saved = pictures.save_whole(name, recipe.golden, result) if pictures else {}
        verdicts[result.verdict] += 1
        if as_json:
            echo_json({"name": name, "path": str(source.path), **result.to_dict(), "pictures": saved})
        else:
            _echo_result(name, result)

    if not verdicts:
        raise InputError("no board was found to inspect")
    if not as_json:
        tally = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict)
        click.echo(f"{counted(verdicts.total(), 'board')}: {tally}." + (f" Pictures are in {out}." if out else ""))
    raise SystemExit(max(map(_EXIT_CODES.__getitem__, verdicts)))


def _split_off_recipe(paths: tuple[Path, ...], recipe: Path | None) -> tuple[Path, list[Path]]:
    """The recipe may stand anywhere among the boards, as its folder or its manifest."""
    from ..recipe.folder import MANIFEST_FILE
    from ..recipe.plan import PLAN_FILE

    names = MANIFEST_FILE, PLAN_FILE
    boards = list(paths)
    if recipe is None:
        recipe = next(
            (path for path in paths if path.name in names or any((path / name).is_file() for name in names)), None
        )
        boards = [path for path in paths if path != recipe]
    if recipe is None and not DEFAULT_RECIPE.is_dir():
        raise click.UsageError(f"{paths[0]} is not a recipe. Name one first, or with --recipe; `teach` makes one")
    if not boards:
        raise click.UsageError("name the boards too: image files, a folder or a bag")
    recipe = recipe or DEFAULT_RECIPE
    return recipe.parent if recipe.name in names else recipe, boards


def _echo_result(name: str, result: Result) -> None:
    verdict = click.style(f"{result.verdict.upper():5}", fg=_COLORS[result.verdict], bold=True)
    reason = f"{result.reason}: " if result.verdict == Verdict.ERROR else ""
    simulated = " (simulated)" if result.simulated else ""
    click.echo(
        f"{verdict}  {click.format_filename(name)}{simulated}  {reason}{click.format_filename(result.message)}".rstrip()
    )
    for defect in result.defects[:_DEFECTS_SHOWN]:
        click.echo(f"         {_describe(defect)}")
    if len(result.defects) > _DEFECTS_SHOWN:
        click.echo(f"         and {len(result.defects) - _DEFECTS_SHOWN} more; --json lists all")
    for defect in result.tolerated[:_DEFECTS_SHOWN]:
        click.echo(f"         within its limit: {defect}")
    if result.units:
        click.echo("         " + ", ".join(f"unit {unit.number} {unit.verdict}" for unit in result.units))


def _describe(defect: Defect) -> str:
    text = "{:17} {:.2f}  at {:.0f},{:.0f} to {:.0f},{:.0f} px".format(defect.label, defect.score, *defect.box_xyxy)
    if defect.size_mm is not None:
        text += "  {:.2f} × {:.2f} mm".format(*defect.size_mm)
    if defect.height_change_mm is not None:
        text += f"  height {defect.height_change_mm:+.2f} mm"
    return f"{text}  {defect}" if defect.designator or defect.note or defect.unit else text


class _Pictures:
    """Saves each board's pictures under a name that no other board of this run has."""

    def __init__(self, folder: Path, heat_maps: bool, enhanced: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._heat_maps, self._enhanced = folder, heat_maps, enhanced
        self._stems: set[str] = set()

    def save(self, name: str, inspector: "Inspector", view: int, capture: "Capture", result: Result) -> dict[str, str]:
        """The saved files, by what they show."""
        from ..annotate import annotate, enhancement_sheet, heat_picture

        title = click.format_filename(name)
        images = {"annotated.jpg": annotate(capture.color, result, name=title)}
        if self._heat_maps and result.heat_map is not None:
            images["heat_map.jpg"] = heat_picture(
                capture.color, result, inspector.recipe.views[view].golden.image.shape, name=title
            )
        if self._enhanced and result.defects:
            images["enhanced.png"] = enhancement_sheet([views for _, *views in inspector.enhanced(capture, view)])
        return self._write(title, images)

    def save_whole(self, name: str, board: "np.ndarray", result: Result) -> dict[str, str]:
        """The defects of all views, on the picture of the golden board."""
        from ..annotate import annotate

        title = click.format_filename(name)
        return self._write(title, {"annotated.jpg": annotate(board, result.on_golden(), name=title)})

    def _write(self, title: str, images: dict[str, "np.ndarray"]) -> dict[str, str]:
        from ..files import write_image

        stem, saved = self._free_stem(title), {}
        for ending, image in images.items():
            path = self._folder / f"{stem}_{ending}"
            write_image(image, path)
            saved[Path(ending).stem] = str(path)
        return saved

    def _free_stem(self, name: str) -> str:
        """A bag's board ids are free text, so they may hold slashes or be too long for a file name."""
        stem = first = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.', "_", name).encode()[:200].decode(errors="ignore")
        repeat = 1
        while stem.casefold() in self._stems:
            repeat += 1
            stem = f"{first}_{repeat}"
        self._stems.add(stem.casefold())
        return stem
