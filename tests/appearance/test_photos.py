"""The whole product on real photographs, with the pretrained backbone."""

import cv2
import huggingface_hub.constants
import numpy as np
import pytest

from pcb_inspection import Capture, Inspector, Recipe, teach
from pcb_inspection.errors import InputError
from pcb_inspection.files import read_capture
from pcb_inspection.geometry import crop, grow, map_boxes, pixel_box
from pcb_inspection.models.backbone import FOLDER_VARIABLE, load_backbone
from pcb_inspection.teaching import teach_more

from ..checks.test_surface import assert_local

TAUGHT = 15

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def photos(data_folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
        try:
            load_backbone()
        except InputError:
            pytest.skip("the backbone has not been downloaded; teach from these photos once, or set " + FOLDER_VARIABLE)
    folders = {part: data_folder / "assembled" / part for part in ("good", "defective")}
    return {part: [read_capture(path) for path in sorted(folder.glob("*.jpg"))] for part, folder in folders.items()}


@pytest.fixture(scope="module")
def photo_recipe(photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos") / "recipe"
    teach(photos["good"][:TAUGHT], "assembled").save(folder)
    return folder


@pytest.fixture
def line(photo_recipe, monkeypatch, tmp_path):
    """An inspector on a computer that cannot load the backbone."""
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    return Inspector(Recipe.load(photo_recipe))


def test_new_good_boards_pass_and_defective_ones_fail(line, photos):
    assert all(line.inspect(capture).verdict == "pass" for capture in photos["good"][TAUGHT:])
    verdicts = [line.inspect(capture).verdict for capture in photos["defective"]]
    assert verdicts.count("fail") >= 19


@pytest.mark.parametrize("gain", [0.75, 1.15])
def test_exposure_is_no_defect(line, photos, gain):
    for capture in photos["good"][TAUGHT : TAUGHT + 2]:
        assert line.inspect(Capture(cv2.convertScaleAbs(capture.color, alpha=gain))).verdict == "pass"


@pytest.mark.parametrize("turns", [0, 1, 2])
def test_a_blob_is_boxed_where_it_is(line, photos, turns):
    capture = photos["good"][TAUGHT]
    image_from_golden = np.linalg.inv(line.inspect(capture).golden_from_image)
    bare_xy = cv2.perspectiveTransform(np.array([[[1265.0, 640.0]]]), image_from_golden)[0, 0]
    blob = cv2.circle(np.zeros(capture.color.shape[:2], np.uint8), bare_xy.astype(int).tolist(), 16, 1, cv2.FILLED) > 0
    color = np.where(blob[..., None], np.uint8(200), capture.color)

    result = line.inspect(Capture(np.rot90(color, turns).copy()))
    middle_xy = np.argwhere(np.rot90(blob, turns)).mean(0)[::-1]
    assert result.verdict == "fail"
    assert result.heat_map.max() > 1
    for defect in result.defects:
        assert np.abs(np.reshape(defect.box_xyxy, (2, 2)).mean(0) - middle_xy).max() < 16


def test_a_rejected_board_can_be_taught_as_good_without_the_backbone(line, photos):
    rejected, other = photos["defective"][1], photos["defective"][18]
    assert line.inspect(rejected).verdict == "fail"
    inspector = Inspector(teach_more(line.recipe, [rejected], variant=True))
    assert [inspector.inspect(capture).verdict for capture in (rejected, other)] == ["pass", "fail"]


def test_a_look_that_is_accepted_in_a_box_changes_nothing_outside_it(line, photos):
    recoloured = photos["good"][TAUGHT].color.copy()
    golden_from_image = line.inspect(photos["good"][TAUGHT]).golden_from_image
    box_xyxy = (1100.0, 520.0, 1180.0, 600.0)
    piece = crop(
        recoloured,
        pixel_box(map_boxes(np.linalg.inv(golden_from_image), grow(np.array(box_xyxy), -10)), recoloured.shape),
    )
    piece[:] = 255 - piece
    other = Capture(recoloured)
    assert line.inspect(other).verdict == "fail"
    assert_local(line.recipe, photos["defective"][0], other, box_xyxy, 90)
    accepted = teach_more(line.recipe, [other], variant=box_xyxy)
    for recipe in (accepted, teach_more(accepted, photos["good"][-1:])):
        assert Inspector(recipe).inspect(other).verdict == "pass"


def test_a_part_that_two_of_eight_boards_lack_is_named_and_not_learnt(photo_recipe, photos):
    locator = Inspector(Recipe.load(photo_recipe))

    def without_part(capture):
        color, image_from_golden = capture.color.copy(), np.linalg.inv(locator.inspect(capture).golden_from_image)
        box = pixel_box(map_boxes(image_from_golden, np.array([880, 540, 1000, 640])), color.shape)
        crop(color, box)[:] = (150, 85, 15)
        return Capture(color)

    recipe = teach(without_part(each) if index in (2, 5) else each for index, each in enumerate(photos["good"][:8]))
    assert [note.split()[2] for note in recipe.notes if "left out" in note] == ["3", "6"]
    assert Inspector(recipe).inspect(without_part(photos["good"][TAUGHT])).verdict == "fail"


def test_two_photos_of_each_board_teach_as_well_as_one(photos):
    def placed_again(capture):
        return Capture(
            cv2.warpAffine(
                capture.color,
                cv2.getRotationMatrix2D((900, 700), 1.5, 1),
                (2000, 1334),
                borderMode=cv2.BORDER_REPLICATE,
            )
        )

    boards = photos["good"][:6]
    inspector = Inspector(teach([*boards, *map(placed_again, boards)], "assembled"))
    assert sum(inspector.inspect(capture).verdict == "pass" for capture in photos["good"][TAUGHT:]) >= 4
    assert inspector.inspect(photos["defective"][1]).verdict == "fail"
