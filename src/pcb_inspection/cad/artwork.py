"""A board's Gerber and drill files, loose or zipped."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import InputError
from ..geometry import corners, grow, map_points, sizes, square
from .layers import Layer, layer_of
from .layout import Side
from .lengths import MAX_BOARD_MM

MAX_BYTES = 200_000_000  # of all the files, unpacked

_SLOT = r"(?m)^([XY][-+\d.XY]*)G85([-+\d.XY]+)"  # gerbonara knows a slot only as a routed one
_SUFFIXES = {"l": "copper", "s": "mask", "p": "paste", "o": "silk"}
_ROLES = {
    "": r"drawing|docu|assembl|fab\b|courtyard|crtyd|\bin\d|inner|\binr\b|\bmap\b",
    "outline": r"profile|outline|edge cuts|\b(gko|gm1?|gml)$",
    "paste": r"paste|cream",
    "mask": r"mask|resist",
    "silk": r"silk|legend|overlay",
    "copper": r"copper|\bcu\b|(top|bottom) ?layer",
}


@dataclass(eq=False)
class Artwork:
    """Lengths are in mm, with y up, as seen from the top. A layer is parsed when it is first asked for."""

    texts: dict[tuple[str, str], tuple[str, str]]  # by side and role: the file's name and content
    drill_texts: list[tuple[str, str]]
    _objects: dict[tuple[str, str], list[Any]] = field(default_factory=dict)
    _layers: dict[tuple[str, str], Layer] = field(default_factory=dict)

    def layer(self, side: str, role: str) -> Layer:
        """Empty if there is no such file."""
        if (side, role) not in self._layers:
            self._layers[side, role] = layer_of(self._parsed(side, role))
        return self._layers[side, role]

    def pins(self, side: Side) -> list[tuple[str, str, tuple[float, float]]]:
        """Designator, pin and place of each pad that names them."""
        from gerbonara.utils import MM

        tagged = (item for item in self._parsed(side, "copper") if isinstance(item.attrs, dict))
        named = [(item.attrs[".P"], item) for item in tagged if len(item.attrs.get(".P", ())) > 1]
        return [(pad[0], pad[1], tuple(np.mean(item.bounding_box(MM), axis=0))) for pad, item in named]

    @cached_property
    def holes(self) -> Layer:
        from gerbonara import ExcellonFile

        return layer_of([item for file in self.drill_texts for item in _parse(ExcellonFile, *file)])

    @cached_property
    def outline(self) -> Layer:
        """The board as one polygon: the outline layer's, or else the box round the top or bottom layers."""
        drawn = [self.layer(side, "copper") or self.layer(side, "mask") for side in ("top", "bottom")]
        boxes = np.array([layer.box_xyxy for layer in drawn if layer] or [self.layer("", "outline").box_xyxy])
        box = grow(np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)]), 0.3)
        if edge := self.layer("", "outline"):
            image_from_mm, size = framing(grow(edge.box_xyxy, 1.0), 0.04, 4e6)
            lines = cv2.dilate(edge.render(image_from_mm, size), square(2))
            found = max(cv2.findContours(lines, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
            filled = cv2.erode(cv2.fillPoly(np.zeros_like(lines), [found], 255), square(3))
            if filled.mean() > 0.2 * 255:  # or it is not closed
                found = max(cv2.findContours(filled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
                return Layer([map_points(np.linalg.inv(image_from_mm), cv2.approxPolyDP(found, 1, True)[:, 0])], [True])
        return Layer([corners(box)], [True])

    def exposed(self, side: Side, image_from_mm: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
        """The copper that the mask leaves bare."""
        openings = (self.layer(side, "mask") or self.layer(side, "paste")).render(image_from_mm, size_wh)
        copper = self.layer(side, "copper")
        return cv2.min(openings, copper.render(image_from_mm, size_wh)) if copper else openings

    def _parsed(self, side: str, role: str) -> list[Any]:
        from gerbonara import GerberFile

        if (side, role) not in self._objects:
            self._objects[side, role] = (
                _parse(GerberFile, *self.texts[side, role]) if (side, role) in self.texts else []
            )
        return self._objects[side, role]


def read_artwork(paths: Iterable[Path]) -> Artwork:
    """From files, folders and zip files. What is neither Gerber nor drill data is passed over. Raises InputError."""
    paths, artwork = list(paths), Artwork({}, [])
    for name, data in _files(paths):
        text = data.decode("utf-8-sig", "replace")
        if re.search(r"^M48\s*$", text[:2000], re.MULTILINE):
            artwork.drill_texts.append((name, re.sub(_SLOT, r"G00\1\nM15\nG01\2\nM16\nG05", text)))
        elif "%FS" in text[:20_000] and (key := _side_and_role(name, text)):
            if key in artwork.texts and artwork.texts[key][1] != text and key[0]:
                raise InputError(f"{artwork.texts[key][0]} and {name} are both the {' '.join(key)}; name one")
            artwork.texts.setdefault(key, (name, text))
    if not any(role in ("copper", "mask") for _, role in artwork.texts):
        raise InputError(f"{', '.join(map(str, paths))}: there is no Gerber file of an outer copper or mask layer")
    if not any(artwork.layer(side, role) for side, role in artwork.texts if role in ("copper", "mask")):
        raise InputError(f"{', '.join(map(str, paths))}: the copper and mask layers are empty")
    if (longest_mm := sizes(artwork.outline.box_xyxy).max()) > MAX_BOARD_MM:
        raise InputError(f"the Gerber files span {longest_mm:.0f} mm, and the limit is {MAX_BOARD_MM}")
    return artwork


def framing(
    box_xyxy: np.ndarray, mm_per_px: float, most_px: float, side: Side = "top"
) -> tuple[np.ndarray, tuple[int, int]]:
    """The transform into a picture of this box as a camera sees that side, and the picture's size."""
    scale = min(1 / mm_per_px, np.sqrt(most_px / sizes(box_xyxy).prod()))
    left, _, right, top = box_xyxy
    across = (scale, 0, -scale * left - 0.5) if side == "top" else (-scale, 0, scale * right - 0.5)
    width, height = np.ceil(scale * sizes(box_xyxy)).astype(int).tolist()
    return np.array([across, (0, -scale, scale * top - 0.5), (0, 0, 1)]), (width, height)


def _files(paths: list[Path]) -> Iterator[tuple[str, bytes]]:
    total = 0

    def count(size: int) -> None:
        nonlocal total
        if (total := total + size) > MAX_BYTES:
            raise InputError(f"the Gerber files are over {MAX_BYTES // 10**6} MB")

    for path in paths:
        for file in sorted(filter(Path.is_file, path.glob("[!.]*"))) if path.is_dir() else [path]:
            count(file.stat().st_size)
            if file.suffix.lower() != ".zip":
                yield file.name, file.read_bytes()
                continue
            try:
                with zipfile.ZipFile(file) as archive:
                    count(sum(member.file_size for member in archive.infolist()))
                    yield from ((Path(member.filename).name, archive.read(member)) for member in archive.infolist())
            except (zipfile.BadZipFile, RuntimeError, NotImplementedError) as error:
                raise InputError(f"{file} cannot be unpacked: {error}") from error


def _side_and_role(name: str, text: str) -> tuple[str, str] | None:
    """By what the file says of itself, else by its suffix, else by its name."""
    function = re.search(r"TF\.FileFunction,([^*]*)", text[:20_000])
    suffix = re.search(r"\.g([tb])([lspo])$", name.lower())
    if suffix and not function:
        return "top" if suffix[1] == "t" else "bottom", _SUFFIXES[suffix[2]]
    words = re.sub(r"[\W_]+", " ", function[1] if function else name).lower()
    role = next((role for role, pattern in _ROLES.items() if re.search(pattern, words)), "")
    side = "top" if re.search(r"top|front|\bf\b", words) else "bottom" if re.search(r"bot|back|\bb\b", words) else ""
    return ("", role) if role == "outline" else (side, role) if side and role else None


def _parse(kind: Any, name: str, text: str) -> list[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about each tool's quirks
            return list(kind.from_string(text, filename=name).objects)
    except Exception as error:  # gerbonara raises many kinds
        raise InputError(f"{name} cannot be read: {error}") from error
