"""Training pairs: one window of a golden board, and the same place on another board."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..errors import InputError
from ..result import ASSEMBLED_LABELS, Box
from .assembly import Assembly, Variation, assemble
from .chance import Chance
from .defects import Spoiler
from .design import marking
from .patches import PIN_LABELS, Patch, lay_patch
from .raster import ALBEDO, HEIGHT, blank, paint
from .shapes import Finish, Group, Pose, box_of
from .styles import random_style
from .window_sensor import WindowSensor

SIZE_PX = (64, 1280)
_CLEAN_SHARE = 0.25
_TURNED_SHARE = 0.2  # of pairs whose boards lay differently under the lamp and the projector


@dataclass(frozen=True, eq=False)
class TrainingWindow:
    """Colours are BGR uint8 (S, S, 3). Heights are float32 (S, S), in mm above the bare board, NaN where unseen."""

    color: np.ndarray
    golden: np.ndarray
    height_mm: np.ndarray
    golden_height_mm: np.ndarray
    boxes_xyxy: np.ndarray  # float32 (n, 4), along pixel edges
    labels: list[str]
    mm_per_px: float


def training_window(
    rng: np.random.Generator, size_px: int = 160, backgrounds: Sequence[np.ndarray] = ()
) -> TrainingWindow:
    """A window with its own parts, style, scale, orientation and sensor. It depends on `rng` alone.

    `backgrounds` are BGR uint8 pictures of bare boards, of any size; a quarter of the windows stand on one.
    A defect cut by the window's edge is labelled when at least half of its box is inside.
    """
    if not SIZE_PX[0] <= size_px <= SIZE_PX[1]:
        raise InputError(f"a training window is {SIZE_PX[0]} to {SIZE_PX[1]} px a side, not {size_px}")
    chance = Chance(int(rng.integers(1 << 62)))
    label, clean = chance.choice(ASSEMBLED_LABELS), chance.happens(_CLEAN_SHARE)
    while True:
        background = chance.choice(backgrounds) if len(backgrounds) and chance.happens(0.25) else None
        window = _attempt(label, clean, size_px, background, chance)
        if window is not None:
            return _mirrored(window) if chance.happens(0.5) else window


def _attempt(
    label: str, clean: bool, size_px: int, background: np.ndarray | None, chance: Chance
) -> TrainingWindow | None:
    """None if a defect came out invisible. A clean window is framed as for `label`, so that framing gives no hint."""
    drawn = chance.happens(0.4)
    style = random_style(chance, flat=chance.happens(0.75 if drawn else 0.12))
    patch = lay_patch(label, size_px, drawn, background is None, chance)
    view = _view(size_px, patch.mm_per_px, chance)

    bare = blank(style.palette["mask"], 0.0, size_px, size_px)
    if background is not None:
        bare[ALBEDO] = _crop(background, size_px, chance)
    paint(bare, [Group(patch.bare)], view, style.palette)

    variation = Variation(
        placement_mm=chance.choice([0, 0.015, chance.uniform(0, 0.025)]),
        seating_mm=chance.choice([0, chance.uniform(0, 0.015)]),
        solder=chance.uniform(0, 0.12),
    )
    golden, board = (assemble([], patch.parts, variation, chance) for _ in range(2))
    palette = style.palette
    if chance.happens(0.3 if clean else 0.15):
        palette = _other_reels(board, palette, chance)
    spoiler = Spoiler(board, style.palette, patch.mm_per_px, chance, varied=True)
    if not clean:
        _spoil(spoiler, label, patch, size_px)

    surface, golden_surface = bare.copy(), bare
    paint(surface, board.scene(), view, palette)
    paint(golden_surface, golden.scene(), view, style.palette)
    pin_px = patch.parts[0].package.pins[0].width / patch.mm_per_px if label in PIN_LABELS else math.inf
    sensor = WindowSensor(style, view, pin_px, chance)
    turns = chance.randint(1, 3) if chance.happens(_TURNED_SHARE) else 0
    golden_seen = _misregistered(golden_surface, chance)
    height_mm, golden_height_mm = sensor.height_mm(surface), sensor.height_mm(golden_seen, turns)

    boxes, labels = [], []
    for flaw in spoiler.flaws:
        box = _inside(box_of(flaw.extent, view), size_px)
        if box is None:
            continue
        area = np.s_[..., int(box[1]) : math.ceil(box[3]), int(box[0]) : math.ceil(box[2])]
        if not _shows(flaw.label, surface[area] - golden_surface[area], height_mm[area] - golden_height_mm[area]):
            return None
        boxes.append(box)
        labels.append(flaw.label)
    color = sensor.color(surface, glare=chance.happens(0.25 if clean else 0.1))
    golden_color = sensor.color(golden_seen, turns)
    boxes_xyxy = np.array(boxes, np.float32).reshape(-1, 4)
    return TrainingWindow(color, golden_color, height_mm, golden_height_mm, boxes_xyxy, labels, patch.mm_per_px)


def _view(size_px: int, mm_per_px: float, chance: Chance) -> Pose:
    skew = chance.choices([0, chance.spread(0.04), chance.uniform(0, math.tau)], [4, 4, 2])[0]
    turn = 1j ** chance.randrange(4) * cmath.rect(1 / mm_per_px, skew)
    off_center = chance.scatter(0.04) if chance.happens(0.65) else chance.point(0.95 + 0.95j)
    return Pose(size_px * (0.5 + 0.5j + off_center), turn)


def _crop(picture: np.ndarray, size_px: int, chance: Chance) -> np.ndarray:
    """Albedo (3, S, S) from a random place in the picture."""
    rows, columns = picture.shape[:2]
    side = min(rows, columns, round(size_px * chance.log_uniform(0.4, 2)))
    top, left = chance.randint(0, rows - side), chance.randint(0, columns - side)
    crop = cv2.resize(picture[top : top + side, left : left + side], (size_px, size_px))
    planes = np.rot90(crop, chance.randrange(4)).transpose(2, 0, 1)
    return (planes[chance.sample(range(3), 3)] if chance.happens(0.3) else planes) * np.float32(1 / 255)


def _misregistered(surface: np.ndarray, chance: Chance) -> np.ndarray:
    """The surface moved by what registration may leave: mostly a fraction of a pixel, at times 1.5 along each axis."""
    error_px = chance.scatter(chance.choices([0, 0.3, 0.75], [3, 5, 2])[0])
    matrix, size = np.array([[1, 0, error_px.real], [0, 1, error_px.imag]]), surface.shape[1:]
    return np.stack([cv2.warpAffine(plane, matrix, size, borderMode=cv2.BORDER_REPLICATE) for plane in surface])


def _other_reels(board: Assembly, palette: dict[str, Finish], chance: Chance) -> dict[str, Finish]:
    """Give the parts other date codes, and return a palette with slightly other shades for them."""
    for item in board.mounted:
        item.part = replace(item.part, marking=marking(item.part.package, chance))
    shades = {}
    for name, (blue, green, red, gloss) in palette.items():
        gain = 1 + chance.spread(0.05)
        shades[name] = (blue * gain, green * gain, red * gain, gloss)
    return shades


def _spoil(spoiler: Spoiler, label: str, patch: Patch, size_px: int) -> None:
    chance, mounted = spoiler.chance, spoiler.assembly.mounted
    subject = mounted[0]
    if label == "lifted_pin":
        paired = patch.pin in subject.part.package.neighbours and chance.happens(0.2)
        spoiler.lift(subject, *range(patch.pin, patch.pin + 1 + paired))
    elif label == "solder_bridging":
        spoiler.bridge(subject, patch.pin)
    else:
        spoiler.add(label, subject, 0j)
    if not patch.has_edge and chance.happens(0.4):
        for _ in range(chance.randint(2, 6)):
            point = chance.point((1 + 1j) * size_px * patch.mm_per_px)
            extra, item = chance.choice(ASSEMBLED_LABELS), chance.choice(mounted)
            if extra not in PIN_LABELS or all(pin.width > 2.5 * patch.mm_per_px for pin in item.pins):
                spoiler.add(extra, item, point)


def _inside(box: Box, size_px: int) -> Box | None:
    """The box cut to the window, or None if less than half of it is left."""
    left, top, right, bottom = (min(max(edge, 0.0), size_px) for edge in box)
    if (right - left) * (bottom - top) < 0.5 * (box[2] - box[0]) * (box[3] - box[1]):
        return None
    return left, top, right, bottom


def _shows(label: str, surface_change: np.ndarray, measured_change_mm: np.ndarray) -> bool:
    """Whether enough of a defect's box has changed. Random colours can match, and a lead can lie in shadow."""
    if label == "lifted_pin":
        return bool(((measured_change_mm > 0.05) & (surface_change[HEIGHT] > 0.05)).mean() > 0.12)
    changed = np.abs(surface_change[ALBEDO]).max(axis=0) > 0.1
    if label != "dirt":
        changed |= np.abs(measured_change_mm) > 0.08
    return bool(changed.sum() >= max(6, 0.04 * changed.size))


def _mirrored(window: TrainingWindow) -> TrainingWindow:
    """Mirrored about the diagonal, which also turns depth shadows from along x to along y."""
    images = {
        name: cv2.transpose(getattr(window, name)) for name in ("color", "golden", "height_mm", "golden_height_mm")
    }
    return replace(window, **images, boxes_xyxy=window.boxes_xyxy[:, [1, 0, 3, 2]])
