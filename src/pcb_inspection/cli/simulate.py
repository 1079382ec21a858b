"""`pcb-inspect simulate`."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..result import ASSEMBLED_LABELS
from .common import PATH, Pair, cad_options, counted, echo_json, json_option

if TYPE_CHECKING:
    from ..cad.layout import Side
    from ..simulation import Simulator, TrueDefect

_MOST_GOOD = 50
_UNIT_MM = (40, 30)
_MOST_BOARDS = 9999
_SEEDS_PER_RUN = 100_000  # so that no two values of --seed share a board


def _order(ctx: click.Context, param: click.Parameter, value: str) -> int | list[str]:
    return int(value) if value.isdecimal() else [name.strip() for name in value.split(",")]


@click.command()
@click.argument("out", type=PATH)
@click.option("--good", type=click.IntRange(1, _MOST_GOOD), default=8, show_default=True, help="Boards to teach from.")
@click.option(
    "-n",
    "--boards",
    "--count",
    "boards",
    type=click.IntRange(1, _MOST_BOARDS),
    default=12,
    show_default=True,
    help="Boards to inspect. The first is defective, and every second one after it.",
)
@click.option(
    "--defects",
    default="3",
    show_default=True,
    metavar="COUNT|NAME,...",
    callback=_order,
    help=f"On each defective board: 0 to 100, or a list of {', '.join(ASSEMBLED_LABELS)}, "
    "tiny_dirt, edge_dirt, neighbouring_pins, missing_qfp.",
)
@click.option("--camera", default="medium", show_default=True, help="small (0.5 MP), medium (2.8 MP) or paper (24 MP).")
@click.option("--style", help="green, blue, red, black, white or tricolor.  [default: by the design]")
@click.option("--design", type=click.IntRange(0), default=0, show_default=True, help="The seed of the layout.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="The seed of the boards.")
@click.option("--any-rotation", is_flag=True, help="Smaller boards, lying at any angle.")
@click.option(
    "--board",
    "size_mm",
    type=Pair("WIDTHxHEIGHT", float),
    help="In mm. A board larger than the camera's field takes several views.",
)
@click.option("--panel", type=Pair("ROWSxCOLUMNS"), help="A panel of such boards.")
@cad_options
@json_option
def command(
    out: Path,
    good: int,
    boards: int,
    defects: int | list[str],
    camera: str,
    style: str | None,
    design: int,
    seed: int,
    any_rotation: bool,
    size_mm: tuple[float, float] | None,
    panel: tuple[int, int] | None,
    placements: tuple[Path, ...],
    gerbers: tuple[Path, ...],
    unit: str | None,
    side: "Side | None",
    as_json: bool,
) -> None:
    """Write simulated boards with depth and labels, to try the other commands on.

    OUT is a new or empty folder. It gets golden/ to teach from, images/ to inspect, and annotations.json (COCO).

    \b
    pcb-inspect simulate boards
    pcb-inspect simulate hard --camera paper --defects tiny_dirt,lifted_pin
    pcb-inspect simulate psu --placements psu.pos --gerbers psu.zip
    """
    from ..cad.design import Cad
    from ..simulation import CAMERAS, Simulator
    from ..simulation.chance import Chance
    from ..simulation.designs import panel_of, seeded_design
    from ..simulation.from_cad import cad_design

    if camera not in CAMERAS:
        raise InputError(f"there is no camera {camera!r}; the cameras are {', '.join(CAMERAS)}")
    if sum(map(bool, (size_mm, placements or gerbers, any_rotation))) > 1 or (panel and any_rotation):
        raise click.UsageError("give only one of --board, CAD files and --any-rotation, and no --panel with the last")
    own = None
    if placements or gerbers:
        own = cad_design(Cad.read(placements, gerbers, unit), side or "top")
    elif size_mm or panel:
        own = seeded_design(complex(*size_mm or _UNIT_MM), Chance(f"design {design}"))
    own = panel_of(own, *panel) if own and panel else own
    simulator = Simulator(design, CAMERAS[camera], style, any_rotation, own)
    first = seed * _SEEDS_PER_RUN
    teaching = {out / "golden" / f"good_{index + 1:02d}.png": (first + index, 0) for index in range(good)}
    testing = {
        out / "images" / f"board_{index + 1:04d}.png": (first + _MOST_GOOD + index, 0 if index % 2 else defects)
        for index in range(boards)
    }
    # Labels first: an order that cannot be filled is refused before anything is written.
    for board_seed, order in testing.values():
        simulator.defects(board_seed, order)
    if out.is_file() or any(out.glob("[!.]*")):
        raise InputError(f"{out} is in use; name a new or empty folder")
    truth: dict[Path, list[TrueDefect]] = {}
    try:
        for path, (board_seed, order) in {**teaching, **testing}.items():
            written = _write_board(simulator, board_seed, order, path, as_json)
            truth |= written if path in testing else {}
        (out / "annotations.json").write_text(json.dumps(_coco(simulator, truth), indent=1), encoding="utf-8")
        rows = [
            "{designator},{x_mm:.4f},{y_mm:.4f},{rotation_deg:g},top".format(**vars(p))
            for p in simulator.design.placements()
        ]
        if not gerbers:
            (out / "placements.csv").write_text("\n".join(["Designator,X (mm),Y (mm),Rotation,Side", *rows, ""]))
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from error
    layout = [f"--placements={path}" for path in placements] + [f"--gerbers={path}" for path in gerbers]
    layout += [f"--unit={unit}"] * bool(unit)
    if len(simulator.view_centers_mm) > 1:
        layout += [f"--view={x:g},{y:g}" for x, y in simulator.view_centers_mm]
    if panel:
        mark = simulator.design.marks[0] + simulator.design.size / 2
        layout += ["--panel={}x{}".format(*panel), f"--bad-mark={mark.real:.1f},{mark.imag:.1f}"]
    _report(simulator, out, good, boards, layout, as_json)


def _write_board(
    simulator: "Simulator", seed: int, order: int | Sequence[str], path: Path, as_json: bool
) -> dict[Path, list["TrueDefect"]]:
    """Returns the defects that each view's file shows."""
    from ..files import write_capture

    several, (width, height), written = len(simulator.view_centers_mm) > 1, simulator.camera.color_size_px, {}
    for number, board in enumerate(simulator.views(seed, order), 1):
        file = path.with_stem(f"{path.stem}_view{number:02d}") if several else path
        file.parent.mkdir(parents=True, exist_ok=True)
        write_capture(board.capture, file)
        boxes = [
            (d, (max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)))
            for d in board.defects
            for x1, y1, x2, y2 in [d.box_xyxy]
        ]
        written[file] = defects = [
            replace(d, box_xyxy=box) for d, box in boxes if min(box[2] - box[0], box[3] - box[1]) > 2
        ]
        if as_json:
            echo_json({"file": str(file), "defects": list(map(asdict, defects)), "simulated": True})
        else:
            labels = [defect.label for defect in defects]
            click.echo(f"{file}  {counted(len(labels), 'defect') if len(labels) > 5 else ', '.join(labels) or 'good'}")
    return written


def _coco(simulator: "Simulator", truth: dict[Path, list["TrueDefect"]]) -> dict[str, Any]:
    width, height = simulator.camera.color_size_px
    images = []
    annotations: list[dict[str, Any]] = []
    for image_id, (path, defects) in enumerate(truth.items(), 1):
        images.append({"id": image_id, "file_name": path.name, "width": width, "height": height})
        for defect in defects:
            left, top, right, bottom = defect.box_xyxy
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": ASSEMBLED_LABELS.index(defect.label) + 1,
                    "bbox": [round(value, 2) for value in (left, top, right - left, bottom - top)],
                    "area": round((right - left) * (bottom - top), 2),
                    "iscrowd": 0,
                }
            )
    return {
        "info": {"description": "Simulated boards", "simulated": True, "mm_per_px": simulator.mm_per_px},
        "categories": [{"id": index, "name": name} for index, name in enumerate(ASSEMBLED_LABELS, 1)],
        "images": images,
        "annotations": annotations,
    }


def _report(simulator: "Simulator", out: Path, good: int, boards: int, layout: list[str], as_json: bool) -> None:
    golden, images, recipe, pictures = (str(out / name) for name in ("golden", "images", "recipe", "annotated"))
    commands = [
        shlex.join(["pcb-inspect", *words])
        for words in (
            ("teach", golden, "--mm-per-px", str(simulator.mm_per_px), "-o", recipe, *layout),
            ("inspect", recipe, images, "-o", pictures),
            ("evaluate", str(out)),
        )[: 2 if len(simulator.view_centers_mm) > 1 else 3]
    ]
    if as_json:
        folders = {"out": str(out), "golden": golden, "images": images}
        echo_json({**folders, "mm_per_px": simulator.mm_per_px, "simulated": True, "next": commands})
        return
    click.echo(
        f"Simulated {counted(good, 'good board')} to teach from and {boards} to inspect, "
        f"at {simulator.mm_per_px} mm/px. Next:"
    )
    for line in commands:
        click.echo(f"  {line}")
