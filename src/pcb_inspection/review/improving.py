"""Change a recipe for a false call, but only once the stored boards have shown that no real defect gets through."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geometry import as_boxes, intersections, map_boxes, shares_within
from ..recipe import Recipe
from ..reinspection import Kept, kept_boards, reinspect
from ..result import Box, Reason, Result, Verdict
from ..store import decisions, tables
from ..store.record import Record, now
from ..store.records import Records
from ..teaching import teach, teach_more
from .listing import reviewed

MIN_GOOD_BOARDS = 3
_HIDDEN = 0.5  # of a defect's box


@dataclass
class Trial:
    """A revision that is not saved yet."""

    records: Records
    base: Recipe
    revised: Recipe
    own_id: str  # of the board that it is for
    ignored_xyxy: Box | None = None  # what it leaves uninspected, if that is the change
    replayed: dict[str, tuple[Record, Result]] = field(default_factory=dict)

    @property
    def changes(self) -> list[tuple[Record, Result]]:
        return [(old, new) for old, new in self.replayed.values() if old.verdict != new.verdict]

    @property
    def cures(self) -> bool:
        """Whether its own board has fewer defects now."""
        old, new = self.replayed.get(self.own_id, (None, None))
        return not (old and new) or len(new.defects) < len(old.defects)

    def check(self) -> tuple[list[tuple[Record, int]], int]:
        """The confirmed defects that would get through, and how many others could not be replayed."""
        ids = [key for key, folder in self.records.recipe_folders().items() if folder == str(self.base.folder)]
        with self.records.engine.connect() as connection:
            confirmed = decisions.marked(connection, "confirmed", tables.boards.c.recipe_id.in_(ids))
        lost, unchecked = [], 0
        for record in self.records.each(list(confirmed)):
            _, result = self.replayed.get(record.id, (None, None))
            seen = result and result.golden_from_image is not None and result.reason != Reason.COLOR_MISSING
            for number in confirmed[record.id]:
                box = np.array([record.defects[number].golden_box_xyxy])
                if self._is_ignored(box) or (result and seen and not _is_found(box, record, result)):
                    lost.append((record, number))
                elif not seen:
                    unchecked += 1
        return lost, unchecked

    def accept(self, who: str) -> int:
        """Saves it, and returns the revision's number. Raises InputError."""
        if self.check()[0]:  # again, as somebody may have confirmed a defect since
            raise InputError("This revision would let a confirmed defect through, so it is refused.")
        note = f"{who} made this revision on {now():%Y-%m-%d at %H:%M} UTC, for a false call on record {self.own_id}"
        pairs = zip(self.base.views, self.revised.views, strict=True)
        noted = (old if new is old else replace(new, notes=(note,)) for old, new in pairs)
        return self.revised.with_views(noted).save(str(self.base.folder), replacing=self.base.id)

    def _is_ignored(self, box_xyxy: np.ndarray) -> bool:
        return bool(self.ignored_xyxy and shares_within(box_xyxy, np.array([self.ignored_xyxy]))[0, 0] >= _HIDDEN)


def try_revision(
    records: Records, folder: Path, record: Record, kind: str, box_xyxy: Box, report: Callable[[int, int], None]
) -> Trial:
    """`kind` is ignore or variant. Raises InputError."""
    base = recipe_of(records, record.recipe_id)
    if not base.plan and not np.array_equal(Recipe.load(str(base.folder), record.recipe_id).golden, base.golden):
        raise InputError("The recipe has been taught afresh since this board. Use a later board.")
    ignored = box_xyxy if kind == "ignore" else None
    revised = base.ignoring(ignored) if ignored else teach_more(base, [Kept(folder, record).read()], variant=box_xyxy)
    folders = records.recipe_folders()
    boards = kept_boards(records, folder, lambda other: folders.get(other.recipe_id) == str(base.folder))
    trial = Trial(records, base, revised, record.id, ignored)
    for kept, (result,) in reinspect([revised], boards):
        if result.reason != Reason.COLOR_MISSING:  # or it was pruned meanwhile
            trial.replayed[kept.record.id] = kept.record, result
        report(len(trial.replayed), len(boards))
    return trial


def good_boards(records: Records, folder: Path, recipe_name: str) -> list[Kept]:
    """Those with a capture that passed, or whose every defect was a false call. Oldest first."""
    kept = kept_boards(records, folder, lambda record: record.recipe_name == recipe_name)
    words = reviewed(records, [board.record for board in kept])
    return [k for k, w in zip(kept, words, strict=True) if k.record.verdict == Verdict.PASS or w.review == "false_call"]


def teach_anew(records: Records, boards: list[Kept], name: str) -> Recipe:
    """Saved beside the boards' own recipe, with its kind, scale and model. Raises InputError."""
    if len(boards) < MIN_GOOD_BOARDS:
        raise InputError(
            f"Teaching needs {MIN_GOOD_BOARDS} good boards with their captures, and there are {len(boards)}."
        )
    old = recipe_of(records, boards[-1].record.recipe_id)
    folder, settings = Path(str(old.folder)).parent / name, old.settings
    if folder.exists():
        raise InputError(f"There is a recipe {name} already.")
    if old.plan:
        raise InputError("Teach a recipe of several views, or of a panel, with pcb-inspect teach.")
    captures = (board.read()[0] for board in boards)
    code = bool(settings.code_xyxy)
    teach(captures, settings.kind, settings.mm_per_px, model=settings.model, name=name, code=code).save(folder)
    return Recipe.load(folder)


def recipe_of(records: Records, recipe_id: str) -> Recipe:
    """The current revision of the recipe that had this id."""
    note = records.recipe(id=recipe_id)
    if not note or not note.folder:
        raise InputError("The records do not say where this board's recipe is.")
    return Recipe.load(note.folder)


def _is_found(golden_xyxy: np.ndarray, record: Record, result: Result) -> bool:
    """By way of the capture, since the recipe may have had another golden then."""
    assert record.placement is not None
    assert result.golden_from_image is not None
    now_from_then = result.golden_from_image @ np.linalg.inv(record.placement.golden_from_image)
    found = as_boxes(defect.golden_box_xyxy for defect in result.defects)
    return bool(intersections(map_boxes(now_from_then, golden_xyxy), found).any())
