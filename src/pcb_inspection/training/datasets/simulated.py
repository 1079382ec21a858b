"""Whole simulated boards. Training only ever sees separately drawn windows, so every design here is new to a model."""

from functools import partial
from typing import Literal, get_args

import numpy as np

from ...capture import Capture
from ...errors import InputError
from ...result import ASSEMBLED_LABELS
from ...simulation import CAMERAS, HELD_OUT_STYLE, Simulator, darkened, noisy
from .pairs import Dataset, LabelledPair

Condition = Literal["ordinary", "darkened", "noisy", "held-out-style"]

BOARDS_PER_DESIGN = 20
TEACHING_BOARDS = 8
GOOD_EVERY = 5


def simulated_dataset(
    boards: int = 100, condition: Condition = "ordinary", camera: str = "medium", seed: int = 0
) -> Dataset:
    """Every fifth board is good; each of the others has one of each of the five defects.

    `darkened` and `noisy` change the inspected boards alone, not those that the recipe is taught from.
    """
    if condition not in get_args(Condition):
        raise InputError(f"unknown condition {condition!r}; choose one of {', '.join(get_args(Condition))}")
    if camera not in CAMERAS:
        raise InputError(f"unknown camera {camera!r}; choose one of {', '.join(CAMERAS)}")
    pairs = []
    for first in range(0, boards, BOARDS_PER_DESIGN):
        design_seed = 100_000 * (seed + 1) + first // BOARDS_PER_DESIGN
        simulator = Simulator(design_seed, CAMERAS[camera], HELD_OUT_STYLE if condition == "held-out-style" else None)
        pairs += [_pair(simulator, index, condition) for index in range(min(BOARDS_PER_DESIGN, boards - first))]
    name = f"simulator, {condition}, {camera} camera, seed {seed}"
    return Dataset(ASSEMBLED_LABELS, "assembled", pairs, CAMERAS[camera].mm_per_px, name)


def _pair(simulator: Simulator, index: int, condition: Condition) -> LabelledPair:
    seed = TEACHING_BOARDS + index
    wanted = () if (index + 1) % GOOD_EVERY == 0 else ASSEMBLED_LABELS
    defects = simulator.defects(seed, wanted)
    golden, *more = (partial(_capture, simulator, good, (), "ordinary") for good in range(TEACHING_BOARDS))
    design = f"design_{simulator.design_seed}"
    return LabelledPair(
        name=f"{design}_board_{seed}",
        group=design,
        golden_key=design,
        boxes_xyxy=np.array([defect.box_xyxy for defect in defects], np.float32).reshape(-1, 4),
        labels=tuple(defect.label for defect in defects),
        size_wh=simulator.camera.color_size_px,
        capture=partial(_capture, simulator, seed, wanted, condition),
        golden=golden,
        more_goldens=tuple(more),
    )


def _capture(simulator: Simulator, seed: int, defects: tuple[str, ...], condition: Condition) -> Capture:
    capture = simulator.board(seed, defects).capture
    if condition == "darkened":
        return darkened(capture)
    return noisy(capture, seed) if condition == "noisy" else capture
