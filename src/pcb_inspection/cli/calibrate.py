"""`pcb-inspect calibrate`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import InputError
from .common import PATH, echo_json, json_option

if TYPE_CHECKING:
    import numpy as np

    from ..cameras.lens import Lens
    from ..files.tables import Row

POSITIVE = click.FloatRange(0, 1000, min_open=True)


def _squares(ctx: click.Context, param: click.Parameter, value: str) -> tuple[int, int]:
    counts = re.fullmatch(r"(\d+)\s*[x×X]\s*(\d+)", value.strip())
    if not counts or not all(4 <= int(count) <= 22 for count in counts.groups()):
        raise click.BadParameter(f"{value!r} is not two numbers from 4 to 22, as in 9x7")
    return int(counts[1]), int(counts[2])


@click.command()
@click.argument("points", required=False, type=PATH)
@click.option("--image", type=PATH, help="A picture from the camera, as it publishes them.")
@click.option("--charuco", is_flag=True, help="The picture shows the ChArUco sheet, and POINTS are its corners.")
@click.option("--sheet", type=PATH, help="Write the ChArUco sheet to this PDF or PNG, and do nothing else.")
@click.option("--squares", default="9x7", show_default=True, callback=_squares, help="Across and down the sheet.")
@click.option("--square-mm", default=5.0, show_default=True, type=POSITIVE)
@click.option("--camera-info", type=PATH, help="The camera's calibration YAML, for a lens that distorts.")
@click.option("--frame", default="base_link", show_default=True, help="The name of the robot's frame.")
@click.option("--max-residual-mm", default=0.15, show_default=True, type=POSITIVE)
@click.option("-o", "--out", type=PATH, default="calibration.json", show_default=True)
@click.option("--force", is_flag=True, help="Replace the file.")
@json_option
def command(
    points: Path | None,
    image: Path | None,
    charuco: bool,
    sheet: Path | None,
    squares: tuple[int, int],
    square_mm: float,
    camera_info: Path | None,
    frame: str,
    max_residual_mm: float,
    out: Path,
    force: bool,
    as_json: bool,
) -> None:
    """Solve where the camera's pixels lie in the robot's frame.

    POINTS is a CSV file of places that the robot has touched, at the height of a board's top side. Its headings are
    u, v, x_mm, y_mm and z_mm; with --charuco, column and row take the place of u and v.

    \b
    pcb-inspect calibrate points.csv --image plate.png
    pcb-inspect calibrate --sheet sheet.pdf
    pcb-inspect calibrate corners.csv --charuco --image sheet.png
    """
    import numpy as np
    from PIL import Image

    from ..cell.calibrating import calibrate
    from ..cell.charuco import Sheet
    from ..files import read_color
    from ..files.tables import read_table

    if (sheet or out).exists() and not force:
        raise InputError(f"{sheet or out} exists; give --force to replace it")
    target = Sheet(squares, square_mm)
    if sheet:
        if sheet.suffix.lower() not in (".pdf", ".png"):
            raise click.BadParameter("the name must end in .pdf or .png", param_hint="--sheet")
        Image.fromarray(target.picture()).save(sheet, dpi=(target.dots_per_inch,) * 2)
        click.echo(f"Wrote {sheet}. Print it at 100%, so that a square is {square_mm:g} mm.")
        return
    if not points or not image or not frame:
        raise click.UsageError("name the file of touched points, and a picture from the camera with --image")

    picture, headings = read_color(image), ("column", "row") if charuco else ("u", "v")
    size_wh = (picture.shape[1], picture.shape[0])
    rows = read_table(points, headings)
    pixels_xy = np.array([[row.number(name) for name in headings] for row in rows]).reshape(-1, 2)
    robot_m, names, touch_mm = _robot_m(points, rows), [f"the point on line {row.line}" for row in rows], 0.0
    if charuco:
        touched, (pixels_xy, corners) = pixels_xy, target.find(picture)
        robot_m, touch_mm = target.locate_m(corners, touched, robot_m, names, max_residual_mm)
        names = [f"the sheet's corner in column {column:g}, row {row:g}" for column, row in corners]
    lens = _lens(camera_info).resized(*size_wh) if camera_info else None
    calibration = calibrate(pixels_xy, robot_m, names, size_wh, frame, max_residual_mm, lens)
    calibration = calibration.model_copy(update={"residual_mm": float(np.hypot(calibration.residual_mm, touch_mm))})
    calibration.save(out)

    mm_per_px, residual_mm = 1000 * calibration.m_per_px, calibration.residual_mm
    if as_json:
        facts = {"id": calibration.id, "points": len(pixels_xy), "residual_mm": residual_mm, "mm_per_px": mm_per_px}
        echo_json({"calibration": str(out), **facts})
    else:
        click.echo(f"Saved {out}: {len(pixels_xy)} points, residual {residual_mm:.3f} mm, {mm_per_px:.5g} mm/px.")


def _robot_m(path: Path, rows: list["Row"]) -> "np.ndarray":
    import numpy as np

    if not rows:
        raise InputError(f"{path} has no points")
    for unit, metres in (("mm", 1e-3), ("m", 1.0)):
        if f"x_{unit}" in rows[0].cells:
            return metres * np.array([[row.number(f"{axis}_{unit}") for axis in "xyz"] for row in rows])
    raise InputError(f"{path}: the robot's columns must name their unit: x_mm, y_mm and z_mm, or x_m, y_m and z_m")


def _lens(path: Path) -> "Lens":
    import yaml

    from ..cameras.lens import Lens

    try:
        return Lens.from_yaml(yaml.safe_load(path.read_bytes()))
    except (yaml.YAMLError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a camera's calibration, as ROS saves it: {error}") from error
