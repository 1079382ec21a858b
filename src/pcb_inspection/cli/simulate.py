"""`pcb-inspect simulate`."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..labels import ASSEMBLED_LABELS
from .common import PATH, counted, echo_json, json_option

if TYPE_CHECKING:
    from ..simulation import Simulator, TrueDefect

_MOST_GOOD = 50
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
    as_json: bool,
) -> None:
    """Write simulated boards with depth and labels, to try the other commands on.

    OUT is a new or empty folder. It gets golden/ to teach from, images/ to inspect, and annotations.json (COCO).

    \b
    pcb-inspect simulate boards
    pcb-inspect simulate hard --camera paper --defects tiny_dirt,lifted_pin
    """
    from ..simulation import CAMERAS, Simulator

    if camera not in CAMERAS:
        raise InputError(f"there is no camera {camera!r}; the cameras are {', '.join(CAMERAS)}")
    simulator = Simulator(design, CAMERAS[camera], style, any_rotation)
    first = seed * _SEEDS_PER_RUN
    teaching = {out / "golden" / f"good_{index + 1:02d}.png": (first + index, 0) for index in range(good)}
    testing = {
        out / "images" / f"board_{index + 1:04d}.png": (first + _MOST_GOOD + index, 0 if index % 2 else defects)
        for index in range(boards)
    }
    # Labels first: an order that cannot be filled is refused before anything is written.
    truth = {path: simulator.defects(*order) for path, order in testing.items()}
    if out.is_file() or any(out.glob("[!.]*")):
        raise InputError(f"{out} is in use; name a new or empty folder")
    try:
        for path, (board_seed, order) in {**teaching, **testing}.items():
            _write_board(simulator, board_seed, order, path, as_json)
        (out / "annotations.json").write_text(json.dumps(_coco(simulator, truth), indent=1), encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from error
    _report(simulator, out, good, boards, as_json)


def _write_board(simulator: "Simulator", seed: int, order: int | Sequence[str], path: Path, as_json: bool) -> None:
    from ..files import write_capture

    path.parent.mkdir(parents=True, exist_ok=True)
    board = simulator.board(seed, order)
    write_capture(board.capture, path)
    if as_json:
        echo_json({"file": str(path), "defects": [asdict(defect) for defect in board.defects], "simulated": True})
    else:
        labels = [defect.label for defect in board.defects]
        click.echo(f"{path}  {counted(len(labels), 'defect') if len(labels) > 5 else ', '.join(labels) or 'good'}")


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


def _report(simulator: "Simulator", out: Path, good: int, boards: int, as_json: bool) -> None:
    golden, images, recipe, pictures = (str(out / name) for name in ("golden", "images", "recipe", "annotated"))
    commands = [
        shlex.join(["pcb-inspect", *words])
        for words in (
            ("teach", golden, "--mm-per-px", str(simulator.mm_per_px), "-o", recipe),
            ("inspect", recipe, images, "-o", pictures),
            ("evaluate", str(out)),
        )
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
