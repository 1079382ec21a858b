"""Reviewed boards as a COCO data set that `train` reads."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy as sql

from ..capture import Capture
from ..errors import CaptureError, InputError
from ..files import write_capture
from ..geometry import centers, map_points, sizes
from ..recipe import Recipe
from ..reinspection import kept_boards
from ..result import ANOMALY
from ..store.record import Record
from ..store.records import Records
from ..store.tables import boards
from ..store.tallies import Selection
from ..support.atomic import drafted
from .listing import reviewed


def export_dataset(
    records: Records,
    folder: Path,
    selection: Selection,
    out: Path,
    report: Callable[[int, int], None] = lambda *_: None,
) -> tuple[int, int]:
    """Boards whose every defect has been decided: confirmed ones are labels, and false calls are background.

    Returns how many were written, and how many had no capture. Raises InputError.
    """
    decided = sql.select(boards.c.id).where(boards.c.review.in_(("confirmed", "false_call")), *selection.of(boards))
    with records.engine.connect() as connection:
        ids = set(connection.scalars(decided))
    kept = kept_boards(records, folder, lambda record: record.id in ids)
    images: list[dict[str, Any]] = []
    labelled: list[tuple[int, str, list[float]]] = []
    designs: dict[str, str] = {}
    scales = set()
    with drafted(out) as draft:
        for name in ("images", "golden"):
            (draft / name).mkdir()
        for source, board in zip(kept, reviewed(records, [each.record for each in kept]), strict=True):
            record, words = board.record, [board.word_on(number) for number in range(len(board.record.defects))]
            # An anomaly has no class to learn, and must not be taught as background. Nor has a mosaic a golden image.
            if ("confirmed", ANOMALY) in words or any(defect.view for defect in record.defects):
                ids.discard(record.id)
                continue
            if record.recipe_id not in designs:
                designs[record.recipe_id] = design = f"design{len(designs) + 1}"
                recipe = Recipe.load(records.recipe_folders()[record.recipe_id], record.recipe_id)
                write_capture(_golden(recipe), draft / "golden" / f"{design}.png")
                scales.add(recipe.mm_per_px)
            with suppress(CaptureError):
                name = f"{designs[record.recipe_id]}_{record.id}.png"
                write_capture(source.read()[0], draft / "images" / name)
                images.append({"id": len(images) + 1, "file_name": name})
                confirmed = [(number, label) for number, (word, label) in enumerate(words) if word == "confirmed"]
                labelled += [(len(images), label, _box_xywh(record, number)) for number, label in confirmed]
            report(len(images), len(kept))
        if not images:
            raise InputError("No board is fully reviewed, with its capture kept and no anomaly left without a label.")
        info = {"mm_per_px": scales.pop() if len(scales) == 1 else None}
        (draft / "annotations.json").write_text(json.dumps(_coco(images, labelled) | {"info": info}, indent=1))
    return len(images), len(ids) - len(images)


def _golden(recipe: Recipe) -> Capture:
    heights = recipe.view.golden.heights
    return Capture(recipe.golden, heights.distance_m - heights.mm / 1000 if heights else None)


def _box_xywh(record: Record, number: int) -> list[float]:
    """In the kept capture, which is undistorted."""
    assert record.placement is not None
    defect, image_from_golden = record.defects[number], np.linalg.inv(record.placement.golden_from_image)
    center = map_points(image_from_golden, centers(np.array(defect.golden_box_xyxy)) - 0.5) + 0.5
    size = sizes(np.array(defect.box_xyxy))
    return np.concatenate([center - size / 2, size]).round(2).tolist()


def _coco(images: list[dict[str, Any]], labelled: list[tuple[int, str, list[float]]]) -> dict[str, Any]:
    names = sorted({label for _, label, _ in labelled})
    return {
        "categories": [{"id": number, "name": name} for number, name in enumerate(names, 1)],
        "images": images,
        "annotations": [
            {"id": number, "image_id": image_id, "category_id": names.index(label) + 1, "bbox": box}
            for number, (image_id, label, box) in enumerate(labelled, 1)
        ],
    }
