"""Boxes stay on their defects through alignment, cutting and augmentation."""

import cv2
import numpy as np
import pytest
import torch

from pcb_inspection import Capture
from pcb_inspection.errors import InputError
from pcb_inspection.models import ModelSpec
from pcb_inspection.result import ASSEMBLED_LABELS, BARE_LABELS
from pcb_inspection.training.alignment import AlignedPair
from pcb_inspection.training.augment import augment, flip
from pcb_inspection.training.bilevel import painted, with_etching
from pcb_inspection.training.box_convention import BoxConvention, fit_box_convention
from pcb_inspection.training.cutting import SceneWindows
from pcb_inspection.training.datasets import Dataset, LabelledPair
from pcb_inspection.training.scenes import Scene, load_scenes
from pcb_inspection.training.windows import NO_BOX

SPEC = ModelSpec(name="test", labels=ASSEMBLED_LABELS, window_px=64)


def blot(margins=(10, 10, 9, 9)):
    """A black blot on a white scan, labelled as DeepPCB would."""
    golden = np.full((400, 400), 255, np.uint8)
    color = golden.copy()
    color[190:206, 180:204] = 0
    box = np.array([[180, 190, 204, 206]], np.float32) + np.multiply(margins, [-1, -1, 1, 1])
    return AlignedPair(color, golden, None, None, box, ("spurious_copper",))


def blot_windows(convention, margins=(10, 10, 9, 9)):
    return SceneWindows([Scene(blot(margins), np.array([[20.0, 20.0]]))], 96, convention, (0.6, 2.2), varied=True)


def extent(mask):
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask, np.uint8))
    return np.array([x, y, x + width, y + height])


def test_a_margin_is_fitted_only_where_boxes_keep_one():
    assert fit_box_convention([blot()] * 30) == BoxConvention(9.5, -0.5)
    loose = [blot(margins) for margins in np.random.default_rng(0).integers(2, 20, (30, 4))]
    assert fit_box_convention(loose) == BoxConvention()


def test_the_margin_is_the_same_at_every_zoom():
    source, rng = blot_windows(BoxConvention(9.5, -0.5)), np.random.default_rng(0)
    windows = [source(rng) for _ in range(200)]
    assert 30 < sum(not window.labels for window in windows) < 100
    for window in windows:
        if window.labels:
            expected = (extent(window.color < 128) + 9.5 * np.array([-1, -1, 1, 1])).clip(0, 96)
            np.testing.assert_allclose(window.boxes_xyxy[0], expected, atol=0.9)


def test_turned_boxes_stay_centred_on_their_defect():
    source, rng = blot_windows(BoxConvention(), (5, 5, 5, 5)), np.random.default_rng(0)
    whole = [
        w for w in (source(rng) for _ in range(200)) if w.labels and 0 < w.boxes_xyxy.min() < w.boxes_xyxy.max() < 96
    ]
    assert len(whole) > 50
    for window in whole:
        np.testing.assert_allclose(
            *(box.reshape(2, 2).mean(0) for box in (window.boxes_xyxy, extent(window.color < 128))), atol=1
        )


def test_swapping_copper_and_substrate_swaps_the_name_and_painted_copper_is_lighter():
    source = painted(with_etching(blot_windows(BoxConvention(9.5, -0.5)), BARE_LABELS[:6]))
    rng = np.random.default_rng(0)
    windows = [window for window in (source(rng) for _ in range(60)) if window.labels]
    assert {window.labels[0] for window in windows} == {"spurious_copper", "pin_hole"}
    for window in windows:
        assert (window.color.sum() > window.golden.sum()) == (window.labels[0] == "spurious_copper")


def test_flips_move_boxes_with_the_pixels():
    torch.manual_seed(0)
    images = torch.zeros(64, 32, 32)
    images[:, 2:7, 10:13] = 1
    (moved,), boxes = flip([images], torch.tensor([10.0, 2, 13, 7, 0]).expand(64, 1, 5))
    assert len(boxes.unique(dim=0)) == 8
    np.testing.assert_array_equal([extent(image) for image in moved.numpy()], boxes[:, 0, :4])


def test_each_side_gets_its_own_light_and_lifted_pins_go_with_the_depth():
    torch.manual_seed(0)
    color, height = torch.full((100, 64, 64, 3), 120, dtype=torch.uint8), torch.ones(100, 64, 64)
    boxes = torch.tensor([[1.0, 1, 9, 9, SPEC.labels.index(name)] for name in ("lifted_pin", "dirt")]).expand(100, 2, 5)
    (color, golden, height, golden_height), boxes = augment([color, color, height, height, boxes], SPEC, 1.0)
    assert (color.mean((1, 2, 3)) / golden.mean((1, 2, 3))).std() > 0.03
    no_depth = height.isnan().all((1, 2, 3))
    assert 5 < no_depth.sum() < 30
    assert torch.equal(golden_height.isnan().all((1, 2, 3)), no_depth)
    assert torch.equal(boxes[:, 0, 4] == NO_BOX, no_depth)
    assert (boxes[:, 1, 4] != NO_BOX).all()


def dataset_of(sim, golden, *boards):
    pairs = [
        LabelledPair(
            name, "one", "golden", np.array(boxes, np.float32), labels, (0, 0), lambda c=capture: c, lambda: golden
        )
        for name, capture, boxes, labels in boards
    ]
    return Dataset(ASSEMBLED_LABELS, "assembled", pairs, sim.mm_per_px, "set")


def test_a_posed_board_is_laid_over_its_golden_at_the_models_scale(sim, good_captures):
    board = sim.board(3, ["component_missing"], rotation_deg=4)
    dataset = dataset_of(
        sim, good_captures[0], ("a", board.capture, [board.defects[0].box_xyxy], ("component_missing",))
    )
    (scene,) = load_scenes(dataset, SPEC.model_copy(update={"mm_per_px": 2 * sim.mm_per_px}), lambda _: None)
    pair = scene.pair
    assert pair.golden.shape[0] == pair.height_mm.shape[0] == board.capture.color.shape[0] // 2
    assert np.median(cv2.absdiff(pair.color, pair.golden)) < 12
    drop_mm = pair.golden_height_mm - pair.height_mm
    x1, y1, x2, y2 = pair.boxes_xyxy[0].astype(int)
    assert np.nanmedian(np.abs(drop_mm)) < 0.03
    assert np.nanpercentile(drop_mm[y1:y2, x1:x2], 80) > 0.2


def test_a_board_that_cannot_be_aligned_is_left_out_and_many_are_an_error(sim, good_captures):
    golden = good_captures[0]
    good = ("good", good_captures[1], np.zeros((0, 4)), ())
    blank = ("blank", Capture(np.full_like(golden.color, 90), golden.depth_m), np.zeros((0, 4)), ())
    remarks = []
    assert len(load_scenes(dataset_of(sim, golden, good, good, good, blank), SPEC, remarks.append)) == 3
    assert remarks[3].startswith("blank is left out")
    with pytest.raises(InputError, match="too many boards"):
        load_scenes(dataset_of(sim, golden, good, blank), SPEC, remarks.append)
