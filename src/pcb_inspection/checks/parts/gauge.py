"""Each part's presence, offset, turn, height, tilt and overhang, and each lead's lift."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from ...cad.layout import Layout
from ...geometry import as_xy, inside, map_points, resizing, sample_at
from ...register.golden import Golden, RegisteredBoard
from ...result import PartReading
from .marks import Marks
from .tracking import Poses, Tracker

MAX_TURN_ERROR_DEG = 0.17  # as standard errors: beyond them, the value is reported as not measured
MAX_TILT_ERROR_DEG = 0.6
LEAST_LEAD_PX = 3.5  # of the depth sensor, across a lead whose lift is measured
_RIDGE = 0.8
_SEEN = 0.5  # of a part's or a lead's points must have depth
_WELL_SEEN = 0.9  # with this share on the golden board, a lead is clear of the shadows


@dataclass(frozen=True, eq=False)
class Sizes:
    """Of the parts and terminals of some `Marks`. NaN is not measured."""

    shifts: np.ndarray  # complex, in the golden's pixels
    turns: np.ndarray  # radians, clockwise in the image
    heights_mm: np.ndarray
    slopes: np.ndarray  # complex, of the top
    lifts_mm: np.ndarray

    @staticmethod
    def mean(boards: Sequence["Sizes"]) -> "Sizes":
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # what no board showed stays NaN
            return Sizes(*(np.nanmean([vars(each)[field.name] for each in boards], axis=0) for field in fields(Sizes)))

    def __sub__(self, other: "Sizes") -> "Sizes":
        return Sizes(*(vars(self)[field.name] - vars(other)[field.name] for field in fields(Sizes)))


@dataclass(frozen=True, eq=False)
class Gauging:
    """What a recipe holds for measuring."""

    marks: Marks
    datum: Sizes  # the mean of the taught boards


@dataclass(frozen=True, eq=False)
class Measured:
    sizes: Sizes
    poses: Poses
    missing: np.ndarray
    tilt_errors_deg: np.ndarray


class Gauge:
    def __init__(self, golden: Golden, layouts: Sequence[Layout], marks: Marks) -> None:
        assert golden.heights is not None
        self.marks, self.layouts, self.mm_per_px = marks, layouts, layouts[0].mm_per_px
        self._grid_from_golden = resizing(golden.image.shape, golden.heights.mm.shape)
        self._tracker = Tracker(golden, marks, self.mm_per_px)
        self._top_mm = _middle(self._heights(golden.heights.mm, marks.top), 0.5)
        across = as_xy(marks.terminal_across) @ self._grid_from_golden[:2, :2].T
        pitch_px = 1 / np.linalg.norm(across, axis=1)  # of the depth sensor, across each lead
        self._aside = (_RIDGE * pitch_px * marks.terminal_across)[:, None]
        self._resolved = marks.terminal_is_lead & (
            marks.terminal_widths_mm[:, 0] >= LEAST_LEAD_PX * pitch_px * self.mm_per_px
        )
        self._leads_mm = self._ridges(golden.heights.mm, marks.terminal_points)
        self.well_seen_leads = self._resolved & (np.isfinite(self._leads_mm).mean(1) >= _WELL_SEEN)

    def measure(self, board: RegisteredBoard) -> Measured:
        assert board.heights is not None
        marks, heights_mm = self.marks, board.heights.mm
        in_place = self._heights(heights_mm, marks.top)
        is_low = in_place < 0.6 * self._top_mm[:, None]
        missing = is_low.mean(1) > 0.9
        poses = self._tracker.follow(board, (is_low.mean(1) > 0.05) & ~missing)
        in_view = inside(map_points(board.image_from_golden, as_xy(marks.outline)), board.pyramid[0].shape).all(1)
        poses = replace(poses, found=poses.found & in_view & ~missing)

        top = poses.moved(marks.top, marks.center)
        level, slopes, spreads_mm = _planes(
            (marks.top - marks.top.mean(1)[:, None]) * self.mm_per_px, self._heights(heights_mm, top)
        )
        rises = (
            self._ridges(heights_mm, poses.moved(marks.terminal_points, marks.center, marks.terminal_of))
            - self._leads_mm
        )
        known = np.where(poses.found, 1, np.nan)
        lifts_mm = np.where(
            self._resolved,
            np.mean([_middle(rises, share) for share in (0.3, 0.45, 0.6, 0.75)], 0) * known[marks.terminal_of],
            np.nan,
        )
        turns = np.where(np.degrees(poses.turn_errors) <= MAX_TURN_ERROR_DEG, poses.turns, np.nan)
        tilt_errors = 2 * board.heights.noise_mm / (spreads_mm * np.sqrt(np.minimum(marks.top_pixels, top.shape[1])))
        sizes = Sizes(poses.shifts * known, turns * known, level * known, slopes * known, lifts_mm)
        return Measured(sizes, poses, missing, np.degrees(tilt_errors))

    def overhangs_mm(self, change: Sizes) -> np.ndarray:
        """How far each terminal stands out beside its land, if the taught boards had it in the middle."""
        marks, owner = self.marks, self.marks.terminal_of
        arms = marks.terminal_points.mean(1) - marks.center[owner]
        moves = change.shifts[owner] + 1j * arms * np.nan_to_num(change.turns[owner])
        own_mm, land_mm = marks.terminal_widths_mm.T
        return np.maximum(
            np.abs((moves * marks.terminal_across.conj()).real) * self.mm_per_px - (land_mm - own_mm) / 2, 0
        )

    def pin_of(self, terminal: int) -> str:
        layout, part = self.marks.part[self.marks.terminal_of[terminal]]
        land = self.marks.terminal_land[terminal]
        return self.layouts[layout].parts[part].lands[land].pin if land >= 0 else ""

    def readings(self, measured: Measured, change: Sizes) -> list[PartReading]:
        """In the order of the marks."""
        marks, readings = self.marks, []
        overhangs = 100 * self.overhangs_mm(change) / marks.terminal_widths_mm[:, 0]
        tilts = np.where(
            measured.tilt_errors_deg <= MAX_TILT_ERROR_DEG, np.degrees(np.arctan(np.abs(change.slopes))), np.nan
        )
        cad_from_golden = [np.linalg.inv(layout.transform[:2, :2]) for layout in self.layouts]
        for index, (layout, part) in enumerate(marks.part.tolist()):
            own = np.flatnonzero(marks.terminal_of == index)
            x_mm, y_mm = cad_from_golden[layout] @ as_xy(change.shifts[index])
            leads = [(self.pin_of(t), _number(change.lifts_mm[t])) for t in own.tolist() if marks.terminal_is_lead[t]]
            readings.append(
                PartReading(
                    self.layouts[layout].parts[part].designator,
                    True if measured.poses.found[index] else False if measured.missing[index] else None,
                    offset_x_mm=_number(x_mm),
                    offset_y_mm=_number(y_mm),
                    rotation_deg=_number(-np.degrees(change.turns[index])),
                    height_mm=_number(measured.sizes.heights_mm[index]),
                    height_change_mm=_number(change.heights_mm[index]),
                    tilt_deg=_number(tilts[index]),
                    overhang_percent=_number(overhangs[own].max()),
                    lifts_mm=tuple(leads),
                    unit=self.layouts[layout].unit,
                )
            )
        return readings

    def _ridges(self, heights_mm: np.ndarray, points: np.ndarray) -> np.ndarray:
        """A lead is a few pixels wide, so its top is the highest of three across it."""
        return np.fmax.reduce([self._heights(heights_mm, points + side * self._aside) for side in (-1, 0, 1)])

    def _heights(self, heights_mm: np.ndarray, points: np.ndarray) -> np.ndarray:
        return sample_at(heights_mm, map_points(self._grid_from_golden, as_xy(points.ravel()))).reshape(points.shape)


def _number(value: float) -> float | None:
    return round(float(value), 4) if np.isfinite(value) else None


def _middle(values: np.ndarray, share: float) -> np.ndarray:
    """That quantile of each row's numbers, or NaN where too few are numbers."""
    counts = np.isfinite(values).sum(1)
    chosen = np.sort(values, axis=1)[np.arange(len(values)), (share * counts).astype(int)]
    return np.where(counts >= _SEEN * values.shape[1], chosen, np.nan)


def _planes(arms_mm: np.ndarray, heights_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row: the height at the middle, the slope, and the points' spread along their narrower way."""
    terms = np.dstack([np.ones(arms_mm.shape), as_xy(arms_mm)])
    level = _middle(heights_mm, 0.5)
    misses, rest = heights_mm - level[:, None], np.nan_to_num(heights_mm - level[:, None])
    for _ in range(2):
        near = np.abs(misses) <= np.maximum(0.04, 4 * _middle(np.abs(misses), 0.5))[:, None]
        weighted = (terms * near[..., None]).swapaxes(1, 2)
        fit = np.linalg.solve(weighted @ terms + 1e-6 * np.eye(3), weighted @ rest[..., None])
        misses = heights_mm - level[:, None] - (terms @ fit)[..., 0]
    spreads = np.sqrt(np.maximum((np.abs(arms_mm) ** 2).mean(1) - np.abs((arms_mm**2).mean(1)), 1e-9) / 2)
    return level + fit[:, 0, 0], fit[:, 1, 0] + 1j * fit[:, 2, 0], spreads
