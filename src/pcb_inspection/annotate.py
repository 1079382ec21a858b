"""Draw a result on its capture.

A picture is the capture, shrunk if need be, with a banner below it. So the banner hides nothing, and a place in the
picture is a place in the capture times one factor.
"""

import zlib
from functools import lru_cache
from importlib.metadata import distribution

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .geometry import centers, crop, grow, intersections, pixel_box, resizing, sample, sizes
from .result import ANOMALY, ASSEMBLED_LABELS, BARE_LABELS, Defect, Result, Verdict

Color = tuple[int, int, int]

# Light enough for black text, and none is a solder mask's green.
_PALETTE = (
    (90, 90, 255),
    (0, 165, 255),
    (0, 235, 255),
    (255, 225, 0),
    (255, 160, 175),
    (205, 160, 255),
    (255, 175, 80),
)
_LABEL_COLORS = {
    **dict(zip(BARE_LABELS, _PALETTE, strict=False)),
    **dict(zip(ASSEMBLED_LABELS, _PALETTE, strict=False)),
    ANOMALY: (255, 100, 255),
}
_VERDICT_COLORS = {Verdict.PASS: (70, 150, 30), Verdict.FAIL: (45, 40, 205), Verdict.ERROR: (0, 125, 220)}
_BLACK, _WHITE, _PANEL, _DIM = (0, 0, 0), (255, 255, 255), (36, 31, 28), (185, 178, 172)

_BANNER_SHARE = 0.075  # of the picture's width
_LEAST_BANNER_PX = 44
_MOST_TAGS = 60  # more could not be read
_MOST_CLOSE_UPS = 6


def label_color(label: str) -> Color:
    """BGR, the same for a label in every picture."""
    return _LABEL_COLORS.get(label) or _PALETTE[zlib.crc32(label.encode()) % len(_PALETTE)]


def annotate(color: np.ndarray, result: Result, max_side_px: int = 1920, name: str = "") -> np.ndarray:
    """A new BGR picture of a BGR or grey capture, at most `max_side_px` a side. `name` appears in the banner."""
    return _finish(_shrunk(color, max_side_px), color, result, name)


def heat_picture(
    color: np.ndarray, result: Result, golden_shape: tuple[int, ...], max_side_px: int = 1920, name: str = ""
) -> np.ndarray:
    """As `annotate`, on a grey capture under the result's heat map: green at the recipe's limit, red at twice it."""
    view = cv2.cvtColor(cv2.cvtColor(_shrunk(color, max_side_px), cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    if result.heat_map is not None and result.golden_from_image is not None:
        heat_from_view = (
            resizing(golden_shape, result.heat_map.shape) @ result.golden_from_image @ resizing(view.shape, color.shape)
        )
        heat = sample(result.heat_map.astype(np.float32).clip(0, 2), heat_from_view, view.shape[1::-1], outside=0)
        tint = cv2.applyColorMap(cv2.convertScaleAbs(heat, alpha=115), cv2.COLORMAP_TURBO)
        opacity = 0.85 * heat.clip(0, 1)
        view = cv2.blendLinear(tint, view, opacity, 1 - opacity)
    return _finish(view, color, result, name)


def enhancement_sheet(rows: list[list[np.ndarray]]) -> np.ndarray:
    """One row for each window: as captured, as RefDiffNet enhanced it, and its gate from 0 (black) to 1 (white)."""
    side, heading_px = 256, 28
    sheet = np.full((heading_px + side * len(rows), 3 * side, 3), _PANEL, np.uint8)
    for column, heading in enumerate(("window", "enhanced", "gate")):
        _print(sheet, _text(heading, 16), (column * side + 4, 4), _WHITE)
    for row, (window, enhanced, gate) in enumerate(rows):
        for column, image in enumerate((window, enhanced, cv2.convertScaleAbs(gate, alpha=255))):
            x, y = column * side + 2, heading_px + row * side + 2
            crop(sheet, (x, y, x + side - 4, y + side - 4))[:] = np.atleast_3d(cv2.resize(image, (side - 4, side - 4)))
    return sheet


def _banner_px(width: float) -> int:
    return max(_LEAST_BANNER_PX, round(_BANNER_SHARE * width))


def _shrunk(color: np.ndarray, max_side_px: int) -> np.ndarray:
    """BGR, small enough to leave room for the banner. It may be `color` itself."""
    height, width = color.shape[:2]
    scale = min(1, max_side_px / width, (max_side_px - 1) / (height + _BANNER_SHARE * width))
    scale = min(scale, (max_side_px - _LEAST_BANNER_PX) / height)
    size_wh = max(1, int(width * scale)), max(1, int(height * scale))
    # Halving averages every pixel, so thin lines survive, at a fraction of the cost of INTER_AREA.
    while color.shape[1] >= 2 * size_wh[0] and color.shape[0] >= 2 * size_wh[1]:
        color = cv2.resize(color, (color.shape[1] // 2, color.shape[0] // 2))
    color = cv2.resize(color, size_wh) if color.shape[1::-1] != size_wh else color
    return cv2.cvtColor(color, cv2.COLOR_GRAY2BGR) if color.ndim == 2 else color


def _finish(view: np.ndarray, color: np.ndarray, result: Result, name: str) -> np.ndarray:
    height, width = view.shape[:2]
    picture = cv2.copyMakeBorder(view, 0, _banner_px(width), 0, 0, cv2.BORDER_CONSTANT, value=_PANEL)
    defects = sorted(result.defects, key=lambda defect: -defect.score)
    if defects:
        _draw_defects(picture[:height], defects, np.tile([width / color.shape[1], height / color.shape[0]], 2))
    banner = picture[height:]
    if width < color.shape[1]:
        banner = _draw_close_ups(banner, color, defects)
    _draw_verdict(banner, result, name)
    return picture


def _draw_defects(view: np.ndarray, defects: list[Defect], scale: np.ndarray) -> None:
    """Frames stand clear of their defects, and tags go where they cover no frame and no other tag."""
    unit = max(1.0, max(view.shape[:2]) / 900)
    boxes = np.array([defect.box_xyxy for defect in defects]) * scale
    frames = grow(boxes, np.maximum(3 * unit, (18 * unit - sizes(boxes).max(-1)) / 2))
    frames = frames.round().astype(int)  # not clipped: at the picture's edge, that would draw over the defect
    thickness = round(1.5 * unit)
    for defect, frame in zip(defects, frames.tolist(), strict=True):
        cv2.rectangle(view, frame[:2], frame[2:], _BLACK, thickness + 2)
        cv2.rectangle(view, frame[:2], frame[2:], label_color(defect.label), thickness)

    taken = grow(frames, (thickness + 1) // 2)
    for defect, frame in zip(defects[:_MOST_TAGS], taken, strict=False):
        ink = _text(
            f" {defect.designator} {defect.label.replace('_', ' ')} {defect.score:.2f} ".replace("  ", " "),
            round(12 * unit),
            bold=True,
        )
        tag = _free_place(frame, ink.shape[::-1], taken, view.shape[1::-1])
        if tag is not None:
            crop(view, tag)[:] = label_color(defect.label)
            _print(view, ink, tag[:2], _BLACK)
            taken = np.vstack([taken, tag])


def _free_place(
    frame: np.ndarray, size_wh: tuple[int, ...], taken: np.ndarray, view_wh: tuple[int, ...]
) -> tuple[int, int, int, int] | None:
    (x1, y1, x2, y2), (width, height) = frame, size_wh
    places = [(x, y) for y in (y1 - height, y2) for x in (x1, x2 - width)]
    places += [(x, y) for x in (x2, x1 - width) for y in (y1, y2 - height)]
    starts = np.array(places).clip(0, np.maximum(np.subtract(view_wh, size_wh), 0))
    tags = np.hstack([starts, starts + size_wh])
    free = np.flatnonzero(~intersections(tags, taken).any(axis=1))
    return tuple(tags[free[0]].tolist()) if len(free) else None


def _draw_close_ups(banner: np.ndarray, color: np.ndarray, defects: list[Defect]) -> np.ndarray:
    """The surest defects, cut from the full-size capture, at the banner's right. Returns the rest of the banner."""
    side = len(banner)
    shown = defects[: min(_MOST_CLOSE_UPS, banner.shape[1] // side // 2)]
    left = banner.shape[1] - side * len(shown)
    for index, defect in enumerate(sorted(shown, key=lambda defect: defect.box_xyxy[0])):
        box = np.array(defect.box_xyxy)
        reach = min(max(side / 4, 0.8 * sizes(box).max()), min(color.shape[:2]) / 2)
        center = centers(box).clip(reach, np.array(color.shape[1::-1]) - reach)
        piece = crop(color, pixel_box(grow(np.tile(center, 2), reach), color.shape))
        tile = banner[:, left + index * side : left + (index + 1) * side]
        tile[2:-2, 2:-2] = label_color(defect.label)
        tile[5:-5, 5:-5] = np.atleast_3d(cv2.resize(piece, (side - 10, side - 10)))
    return banner[:, :left]


def _draw_verdict(banner: np.ndarray, result: Result, name: str) -> None:
    height = len(banner)
    badge_px = round(2.1 * height)
    banner[:, :badge_px] = _VERDICT_COLORS[result.verdict]
    ink = _text(result.verdict.upper(), round(0.45 * height), bold=True)
    _print(banner, ink, ((badge_px - ink.shape[1]) // 2, (height - len(ink)) // 2), _WHITE)

    total_ms = result.timings_ms.get("total")
    facts = ("simulated" if result.simulated else "", name, "" if total_ms is None else f"{total_ms:.0f} ms")
    headline = result.message or result.reason.replace("_", " ") or "no defects"
    left, size_px = badge_px + height // 4, max(12, round(0.18 * height))
    for text, tint, top in (
        (headline, _WHITE, 0.5 * height - 1.35 * size_px),
        ("  ·  ".join(filter(None, facts)), _DIM, 0.52 * height),
    ):
        _print(banner, _text(_fitted(text, size_px, banner.shape[1] - left - 4), size_px), (left, round(top)), tint)


def _fitted(text: str, size_px: int, width_px: int) -> str:
    text = " ".join(text.split())[:300]
    while len(text) > 1 and (length := _font(size_px, False).getlength(text)) > width_px:
        text = text[: max(0, min(len(text) - 2, int(len(text) * width_px / length)))] + "…"
    return text


def _print(image: np.ndarray, ink: np.ndarray, start_xy: tuple[int, ...], tint: Color) -> None:
    x, y = start_xy
    paper = image[y : y + ink.shape[0], x : x + ink.shape[1]]
    opacity = ink[: paper.shape[0], : paper.shape[1], None] / np.float32(255)
    paper[:] = paper + opacity * (np.array(tint, np.float32) - paper)


@lru_cache(maxsize=256)
def _text(text: str, size_px: int, bold: bool = False) -> np.ndarray:
    """The coverage of one line of text, uint8 (H, W). OpenCV 4 could only draw ASCII."""
    font = _font(size_px, bold)
    image = Image.new("L", (max(1, round(font.getlength(text))), round(1.3 * size_px)))
    ImageDraw.Draw(image).text((0, image.height / 2), text, fill=255, font=font, anchor="lm")
    return np.asarray(image)


@lru_cache(maxsize=16)
def _font(size_px: int, bold: bool) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, from Matplotlib's files: importing Matplotlib to ask for them would take longer than drawing."""
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    path = distribution("matplotlib").locate_file(f"matplotlib/mpl-data/fonts/ttf/{name}")
    return ImageFont.truetype(str(path), size_px, layout_engine=ImageFont.Layout.BASIC)
