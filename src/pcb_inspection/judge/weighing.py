"""Evidence past its limit ends in a defect, or under the rule that allows it. There is no third way."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..checks.evidence import COVERED, Evidence
from ..geometry import as_boxes, overlaps, shares_within
from ..result import ANOMALY, Defect

SAME_PLACE = 0.4  # of the smaller box, for a measurement and a difference to be one defect


def weigh(evidence: Sequence[Evidence]) -> tuple[list[Defect], list[Defect]]:
    """The defects of one view, likeliest first and then those that were only measured, and what is tolerated."""
    rules = [each for each in evidence if not each.is_past_limit]
    standing, used = [], set()
    for each in (each for each in evidence if each.is_past_limit):
        box = as_boxes([each.defect.box_xyxy])
        allowing = [index for index, rule in enumerate(rules) if rule.allowed(box, each.shows)[0]]
        used |= set(allowing[:1])
        standing += [each] * (not allowing)
    tolerated = [rule.defect for index, rule in enumerate(rules) if index in used or not rule.is_ordinary]
    return _one_each(standing), tolerated


def _one_each(standing: list[Evidence]) -> list[Defect]:
    """Several checks may have seen one defect. Only what stands can take the place of anything else."""
    seen = [each for each in standing if each.shows]
    zones = as_boxes(each.zone_xyxy for each in seen if each.zone_xyxy and each.defect.label != ANOMALY)
    covered = shares_within(as_boxes(each.defect.box_xyxy for each in seen), zones).sum(1) >= COVERED
    defects = [
        each.defect for each, part in zip(seen, covered, strict=True) if not (part and each.defect.label == ANOMALY)
    ]
    defects.sort(key=lambda defect: -defect.score)
    for measured in (each.defect for each in standing if not each.shows):
        _add_measured(defects, measured)
    return defects


def _add_measured(defects: list[Defect], measured: Defect) -> None:
    """It gives its words to the defect that was seen there, or else stands as one of its own."""
    shares = overlaps(as_boxes([measured.golden_box_xyxy]), as_boxes(defect.golden_box_xyxy for defect in defects))[0]
    here = [index for index in np.argsort(-shares) if shares[index] > SAME_PLACE and not defects[index].note]
    is_of_whole_board = not measured.designator and measured.loss_percent is None
    labels = () if is_of_whole_board else (measured.label, ANOMALY)
    same = next((index for label in labels for index in here if defects[index].label == label), None)
    if same is None:
        defects.append(measured)
    else:
        words = {name: getattr(measured, name) for name in ("label", "designator", "pin", "note", "loss_percent")}
        defects[same] = replace(defects[same], **words)
