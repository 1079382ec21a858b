"""An evaluation's figures, as values, text and files."""

import json
from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...result import Verdict
from ...support.extras import has_extra, needs_extra
from .counts import NOTHING, Counts, count
from .gallery import Mistake
from .matching import BoardOutcome
from .precision import AveragePrecision, coco_precision, ultralytics_precision

FORMAT_VERSION = 1
_ERRORS_SHOWN = 10


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each group of figures is worked out when first asked for. Average precision is None without any true defect."""

    name: str
    dataset_labels: tuple[str, ...]
    outcomes: list[BoardOutcome]
    mistakes: list[Mistake]
    notes: tuple[str, ...] = ()

    @cached_property
    def labels(self) -> list[str]:
        """The classes that occur."""
        present = {label for outcome in self.outcomes for label in outcome.labels}
        return [label for label in self.dataset_labels if label in present]

    @cached_property
    def counts(self) -> Counts:
        return count(self.outcomes)

    @cached_property
    def coco(self) -> AveragePrecision | None:
        return coco_precision(self.outcomes, self.labels) if self.labels else None

    @cached_property
    def ultralytics(self) -> AveragePrecision | None:
        return ultralytics_precision(self.outcomes, self.labels) if self.labels and has_extra("train") else None

    @property
    def errors(self) -> list[BoardOutcome]:
        return [outcome for outcome in self.outcomes if outcome.result.verdict == Verdict.ERROR]

    @property
    def simulated(self) -> bool:
        return any(outcome.result.simulated for outcome in self.outcomes)

    @property
    def model_ids(self) -> list[str]:
        return sorted({outcome.result.model_id for outcome in self.outcomes} - {""})

    def to_dict(self) -> dict[str, Any]:
        def without_curves(precision: AveragePrecision | None) -> dict[str, Any] | None:
            if precision is None:
                return None
            return {name: value for name, value in vars(precision).items() if name != "curves" and value is not None}

        return {
            "format_version": FORMAT_VERSION,
            "dataset": self.name,
            "model_ids": self.model_ids,
            "simulated": self.simulated,
            **asdict(self.counts),
            "coco": without_curves(self.coco),
            "ultralytics": without_curves(self.ultralytics),
            "errors": [{"name": o.name, "reason": o.result.reason, "message": o.result.message} for o in self.errors],
            "notes": list(self.notes),
        }

    def summary(self) -> str:
        """The figures as a page of text."""
        counts = self.counts
        boards = f"{counts.boards} {'simulated ' if self.simulated else ''}boards"
        lines = [
            f"{self.name}: {boards}, {counts.defects} defects",
            f"Model: {', '.join(self.model_ids)}",
        ]
        repeats = f"; {counts.repeats} further anomalies lie on true defects" if counts.repeats else ""
        precision, recall = (_percent(share).strip() for share in (counts.precision, counts.recall))
        lines += self._precision_lines()
        lines += [
            "",
            "At the default settings",
            f"  found          {_percent(counts.found_share)} %  ({counts.found} of {counts.defects})",
            f"  rightly named  {_percent(counts.named_share)} %  ({counts.named} of {counts.defects})",
            f"  F1 at IoU 0.5  {_percent(counts.f1)} %  (precision {precision}, recall {recall})",
            f"  escapes        {counts.escapes_per_board:6.3f} a board  ({counts.defects - counts.found} missed)",
            f"  false calls    {counts.false_calls_per_board:6.3f} a board  ({counts.false_calls}{repeats})",
        ]
        for truth, verdicts in counts.verdicts.items():
            if any(verdicts.values()):
                lines.append(f"  {truth} boards: " + ", ".join(f"{n} {verdict}" for verdict, n in verdicts.items()))
        if counts.median_ms is not None:
            lines.append(
                f"  median {counts.median_ms:.1f} ms a board; {counts.network_share:.1%} of it reaches the network"
            )
        if self.errors:
            reasons = Counter(outcome.result.reason for outcome in self.errors)
            lines += [
                "",
                "Errors, whose defects count as missed: " + ", ".join(f"{n} {r}" for r, n in reasons.items()),
            ]
            lines += [f"  {outcome.name}: {outcome.result.message}" for outcome in self.errors[:_ERRORS_SHOWN]]
        return "\n".join([*lines, *(f"\nNote: {note}" for note in self.notes)])

    def save(self, folder: str | Path) -> None:
        """Write metrics.json, boards.jsonl, confusion.png, mistakes.png and, given true defects, pr_curves.png."""
        import matplotlib

        from . import plots

        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "metrics.json").write_text(json.dumps(self.to_dict(), indent=2) + "\n")
        with (folder / "boards.jsonl").open("w") as file:
            for outcome in self.outcomes:
                matches = [asdict(match) for match in outcome.matches]
                print(json.dumps({"name": outcome.name, **outcome.result.to_dict(), "matches": matches}), file=file)
        with matplotlib.rc_context({"text.parse_math": False}):  # a name with dollar signs is not a formula
            plots.confusion_matrix(self.counts.confusion, self.labels, self.name).savefig(folder / "confusion.png")
            plots.gallery(self.mistakes, self.name).savefig(folder / "mistakes.png")
            if self.coco:
                plots.pr_curves(self.coco, self.name).savefig(folder / "pr_curves.png")

    def _precision_lines(self) -> list[str]:
        if not self.coco:
            return []
        width = max(map(len, [*self.labels, "Ultralytics' metric"]))
        lines = ["", f"{'':{width}}  defects   found   named    AP50  AP50:95"]
        for label in self.labels:
            row = self.counts.confusion[label]
            total = sum(row.values())
            shares = 1 - row.get(NOTHING, 0) / total, row.get(label, 0) / total
            figures = map(_percent, (*shares, self.coco.ap50[label], self.coco.ap50_95[label]))
            lines.append(f"{label:{width}}  {total:7}  " + "  ".join(figures))
        for name, precision in (("mAP, COCO metric", self.coco), ("mAP, Ultralytics'", self.ultralytics)):
            if precision is None:
                lines.append(f"{name} {needs_extra('train')}")
                continue
            best = (
                ""
                if precision.best_f1 is None
                else f"   F1 {_percent(precision.best_f1).strip()} at its best threshold"
            )
            lines.append(f"{name:{width + 25}}  {_percent(precision.map50)}  {_percent(precision.map50_95)}{best}")
        return lines


def _percent(share: float | None) -> str:
    return "     -" if share is None else f"{100 * share:6.2f}"
