"""Read labelled data sets."""

import xml.etree.ElementTree as ET
from functools import partial
from pathlib import Path

import numpy as np

from ...files import read_capture
from ...labels import BARE_LABELS
from .pairs import Dataset, LabelledPair

__all__ = ["Dataset", "LabelledPair", "read_dataset"]


def read_dataset(path: str | Path, split: str, *, val_group: str | None = None) -> Dataset:
    """`split` is train, val, trainval or test."""
    root = Path(path)
    if (root / "PCBData").is_dir():
        root = root / "PCBData"
    return _deeppcb(root, split) if (root / "trainval.txt").exists() else _hripcb(root, split, val_group or "10")


def _deeppcb(root: Path, split: str) -> Dataset:
    pairs = []
    for line in (root / ("test.txt" if split == "test" else "trainval.txt")).read_text().splitlines():
        image, label_file = (root / part for part in line.split())
        test, golden = (image.with_name(f"{image.stem}_{side}.png") for side in ("test", "temp"))
        if not test.exists():
            test, golden = test.with_suffix(".jpg"), golden.with_suffix(".jpg")
        rows = np.loadtxt(label_file, np.float32, ndmin=2)
        labels = tuple(BARE_LABELS[int(index) - 1] for index in rows[:, 4])
        readers = partial(read_capture, test), partial(read_capture, golden)
        pairs.append(LabelledPair(image.stem, image.parent.name, str(golden), rows[:, :4], labels, *readers))
    if split in ("train", "val"):
        pairs = [pair for index, pair in enumerate(pairs) if (index % 10 == 9) == (split == "val")]
    return Dataset(BARE_LABELS[:6], "bare", pairs, 1 / 48)


def _hripcb(root: Path, split: str, val_group: str) -> Dataset:
    pairs = []
    for file in sorted(root.glob("Annotations/*/*.xml")):
        design = file.stem[:2]
        part = "test" if design in ("09", "11", "12") else "val" if design == val_group else "train"
        if part not in split:
            continue
        objects = ET.parse(file).findall("object")
        corners = ("xmin", "ymin", "xmax", "ymax")
        boxes = np.array([[float(o.findtext(f"bndbox/{c}", "")) for c in corners] for o in objects], np.float32)
        labels = tuple(o.findtext("name", "").replace("open_circuit", "open") for o in objects)
        golden = root / "PCB_USED" / f"{design}.JPG"
        image = root / "images" / file.parent.name / f"{file.stem}.jpg"
        readers = partial(read_capture, image), partial(read_capture, golden)
        pairs.append(LabelledPair(file.stem, design, str(golden), boxes.reshape(-1, 4), labels, *readers))
    return Dataset(tuple(name for name in BARE_LABELS if name != "pin_hole"), "bare", pairs)
