"""What a line would see, at the default settings."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...result import Verdict
from .matching import F1_IOU, BoardOutcome

NOTHING = "(nothing)"


@dataclass(frozen=True)
class Counts:
    """Shares are None where there is nothing to divide by. The defects of a board with an error count as missed."""

    boards: int
    defects: int
    found: int
    named: int  # found, with the right label
    false_calls: int
    repeats: int
    found_share: float | None
    named_share: float | None
    escapes_per_board: float
    false_calls_per_board: float
    precision: float | None  # these three need the right label and an IoU of 0.5; every anomaly counts against them
    recall: float | None
    f1: float | None
    verdicts: dict[str, dict[str, int]]  # by "defective" and "good", then by verdict
    confusion: dict[str, dict[str, int]]  # by true label, then by the call's; NOTHING where there is none
    median_ms: float | None
    network_share: float | None  # the mean


def count(outcomes: list[BoardOutcome]) -> Counts:
    matches = [match for outcome in outcomes for match in outcome.matches]
    findings = Counter(match.finding for match in matches)
    found = findings["named"] + findings["misnamed"]
    defects = found + findings["missed"]
    calls = found + findings["false_call"] + findings["repeat"]
    exact = sum(match.finding == "named" and match.iou >= F1_IOU for match in matches)

    verdicts = {truth: {verdict.value: 0 for verdict in Verdict} for truth in ("defective", "good")}
    for outcome in outcomes:
        verdicts["defective" if outcome.labels else "good"][outcome.result.verdict.value] += 1
    confusion: dict[str, dict[str, int]] = {}
    for match in matches:
        if match.finding != "repeat":
            row = confusion.setdefault(match.true_label or NOTHING, {})
            called = match.call.label if match.call else NOTHING
            row[called] = row.get(called, 0) + 1

    judged = [outcome.result for outcome in outcomes if outcome.result.verdict != Verdict.ERROR]
    return Counts(
        boards=len(outcomes),
        defects=defects,
        found=found,
        named=findings["named"],
        false_calls=findings["false_call"],
        repeats=findings["repeat"],
        found_share=_share(found, defects),
        named_share=_share(findings["named"], defects),
        escapes_per_board=findings["missed"] / len(outcomes),
        false_calls_per_board=findings["false_call"] / len(outcomes),
        precision=_share(exact, calls),
        recall=_share(exact, defects),
        f1=_share(2 * exact, calls + defects),
        verdicts=verdicts,
        confusion=confusion,
        median_ms=float(np.median([result.timings_ms.get("total", 0) for result in judged])) if judged else None,
        network_share=_share(sum(result.network_share for result in judged), len(judged)),
    )


def _share(part: float, whole: int) -> float | None:
    return part / whole if whole else None
