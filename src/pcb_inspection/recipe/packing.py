"""What was taught, as plain values and named arrays."""

import numpy as np

from ..cad.layout import Layout
from ..checks.parts.gauge import Gauging, Sizes
from ..checks.parts.marks import Marks
from ..checks.surface.appearance import Appearance
from ..checks.surface.envelope import Span
from ..checks.surface.tolerances import Look, Range, Tolerances
from ..geometry import IntBox, as_xy
from ..register.golden import Golden
from ..register.height import Heights
from ..support.schema import Strict

Arrays = dict[str, np.ndarray]


class TaughtRange(Strict):
    box: IntBox
    noise_margin: float


class TaughtDepth(Strict):
    noise_mm: float
    distance_m: float
    step_mm: float


class Taught(Strict):
    bilevel: bool
    depth: TaughtDepth | None
    ranges: dict[str, TaughtRange]  # "0.color" and "0.height" for the board, then 1, 2, … for its variants
    drawn: bool = False
    iridescent: bool = False
    layouts: tuple[Layout, ...] | None = None
    height_zoom: int = 1


def pack(
    golden: Golden,
    tolerances: Tolerances,
    snapshots: tuple[np.ndarray, ...],
    layouts: tuple[Layout, ...],
    gauging: Gauging | None,
) -> tuple[Taught, Arrays]:
    arrays = {"golden": golden.image, "region": golden.region, "peaks": tolerances.peaks}
    arrays |= {f"snapshot.{index:03}": snapshot for index, snapshot in enumerate(snapshots)}
    if tolerances.appearance:
        arrays |= {f"appearance.{name}": array for name, array in tolerances.appearance.to_arrays().items()}
    for prefix, values in (("marks", gauging.marks), ("datum", gauging.datum)) if gauging else ():
        for name, array in vars(values).items():  # safetensors has no complex numbers of this precision
            arrays[f"{prefix}.{name}{'.xy' * np.iscomplexobj(array)}"] = (
                as_xy(array) if np.iscomplexobj(array) else array
            )
    depth = None
    if golden.heights and tolerances.measured is not None:
        heights = golden.heights
        depth = TaughtDepth(noise_mm=heights.noise_mm, distance_m=heights.distance_m, step_mm=golden.depth_step_mm)
        arrays |= {"golden_height": heights.mm, "measured": tolerances.measured}
    ranges = {}
    for index, look in enumerate((tolerances.look, *tolerances.variants)):
        for name, taught in ((f"{index}.color", look.color), (f"{index}.height", look.height)):
            if taught:
                ranges[name] = TaughtRange(box=taught.box, noise_margin=taught.noise_margin)
                arrays |= {f"{name}.low": taught.span.low, f"{name}.high": taught.span.high}
    contiguous = {name: np.asarray(array, order="C") for name, array in sorted(arrays.items())}
    return Taught(
        bilevel=golden.bilevel,
        depth=depth,
        ranges=ranges,
        drawn=golden.drawn,
        iridescent=tolerances.iridescent,
        layouts=layouts or None,
        height_zoom=golden.height_zoom,
    ), contiguous


def unpack(taught: Taught, arrays: Arrays) -> tuple[Golden, Tolerances, tuple[np.ndarray, ...]]:
    depth = taught.depth
    heights = Heights(arrays["golden_height"], depth.noise_mm, depth.distance_m) if depth else None
    golden = Golden(
        arrays["golden"],
        arrays["region"],
        taught.bilevel,
        heights,
        depth.step_mm if depth else 0.0,
        taught.drawn,
        taught.height_zoom,
    )
    ranges = {
        name: Range(stored.box, Span(arrays[f"{name}.low"], arrays[f"{name}.high"]), stored.noise_margin)
        for name, stored in taught.ranges.items()
    }
    count = sum(name.endswith("color") for name in ranges)
    look, *variants = (Look(ranges[f"{index}.color"], ranges.get(f"{index}.height")) for index in range(count))
    learnt = _under("appearance.", arrays)
    appearance = Appearance.from_arrays(learnt) if learnt else None
    snapshots = tuple(_under("snapshot.", arrays).values())
    tolerances = Tolerances(
        1 + len(snapshots),
        look,
        tuple(variants),
        arrays.get("measured"),
        arrays["peaks"],
        appearance,
        taught.iridescent,
    )
    return golden, tolerances, snapshots


def unpack_gauging(arrays: Arrays) -> Gauging | None:
    marks, datum = (
        {
            name.removesuffix(".xy"): a @ [1, 1j] if name.endswith(".xy") else a
            for name, a in _under(prefix, arrays).items()
        }
        for prefix in ("marks.", "datum.")
    )
    return Gauging(Marks(**marks), Sizes(**datum)) if marks else None


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): arrays[name] for name in sorted(arrays) if name.startswith(prefix)}
