import cv2
import numpy as np
import pytest

from pcb_inspection import Capture, Inspector, Recipe, teach
from pcb_inspection.cad.artwork import framing
from pcb_inspection.cad.design import Cad
from pcb_inspection.checks.limits import PRESETS
from pcb_inspection.errors import InputError
from pcb_inspection.geometry import centers, grow, map_points, translation, turning
from pcb_inspection.simulation import CAMERAS, Camera, Simulator
from pcb_inspection.simulation.from_cad import cad_design
from pcb_inspection.teaching.cad_alignment import align
from pcb_inspection.teaching.from_cad import teach_from_gerbers
from pcb_inspection.teaching.golden_board import golden_from

from ..cli.running import json_lines, run

pytestmark = pytest.mark.slow


def miss_mm(cad, side, board, layout):
    """The most that a corner of the board lies off."""
    box = cad.artwork.outline.box_xyxy
    board_from_gerber = np.diag([1 if side == "top" else -1, -1, 1]) @ translation(*-centers(box))
    true_px = map_points(board.image_from_board @ board_from_gerber, box.reshape(2, 2))
    found_px = map_points(layout.transform @ np.linalg.inv(cad.gerber_from_cad(side)), box.reshape(2, 2))
    return np.abs(found_px - true_px).max() * layout.mm_per_px


def test_lands_find_their_parts_though_the_origins_differ(cad):
    assert cad.gerber_from_cad("top")[:2, 2] == pytest.approx((-100, 50), abs=0.02)
    lands = {
        part.designator: {land.pin: np.mean(land.corners_xy, 0) for land in part.lands} for part in cad.parts("top")
    }
    assert [len(own) for own in lands.values()] == [2] * 6 + [8]
    assert lands["U1"]["7"] == pytest.approx((111.365, -37.4), abs=0.02)


def test_copper_is_drawn_true_to_size(cad):
    copper = cad.artwork.layer("bottom", "copper").render(*framing(np.array([0, 0, 24, 18]), 0.01, 1e7))
    lengths = (6 + 5 + 4 + 3) + (5.5 + 4.5 + 3.5 + 2.5) + 7 + np.pi / 2
    assert copper.sum() / 255 * 0.01**2 == pytest.approx(0.4 * lengths + 9 * np.pi * 0.2**2, rel=0.02)


@pytest.mark.parametrize(("side", "turn", "scale"), [("top", 2, 0.04), ("top", 181, None), ("bottom", -88, 0.04)])
def test_the_cad_is_found_at_any_turn_and_on_either_side(cad, side, turn, scale):
    board = Simulator(1, CAMERAS["small"], design=cad_design(cad, side)).board(1, rotation_deg=turn)
    layout = align(cad, golden_from(board.capture, "assembled"), scale, side if side == "bottom" else None)
    assert layout.side == side
    assert miss_mm(cad, side, board, layout) < 0.1


def test_another_design_is_not_found_and_picked_points_are_checked(cad, recipe):
    with pytest.raises(InputError, match="--cad-point"):
        align(cad, recipe.view.golden, recipe.mm_per_px)
    picks = [("R1", (100.5, 500.5)), ("C1", (475.5, 475.5)), ((104.5, -36), (113, 225.5))]
    layout = align(cad, recipe.view.golden, recipe.mm_per_px, picks=picks)
    assert (layout.side, layout.mm_per_px) == ("top", pytest.approx(0.04))
    assert map_points(layout.transform, np.array([112.0, -40])) == pytest.approx((300, 325))
    with pytest.raises(InputError, match="do not agree"):
        align(cad, recipe.view.golden, recipe.mm_per_px, picks=[*picks[:2], ("U1", (500, 100))])


def test_from_cad_alone_to_a_defect_with_its_designator_and_pin(files, cad, tmp_path):
    design = ["--placements", files[0], "--gerbers", files[1]]
    assert run("simulate", tmp_path, "--camera", "small", "--good", 5, "-n", 1, *design).exit_code == 0
    taught = run("teach", tmp_path / "golden", "-o", tmp_path / "recipe", *design)
    assert "top side has 7 parts, and 7 are measured" in taught.stdout
    assert (tmp_path / "recipe" / "cad_overlay.jpg").exists()

    def lift(assembly):
        item = assembly.mounted[-1]
        index = min(range(8), key=lambda i: abs(item.pose.apply(item.pins[i].center) - (11.365 - 12 - 3.6j)))
        item.pins[index] = item.pins[index]._replace(heights=tuple(h + 0.18 for h in item.pins[index].heights))

    board = Simulator(0, CAMERAS["small"], design=cad_design(cad)).board(7, alter=lift)
    result = Inspector(Recipe.load(tmp_path / "recipe")).inspect(board.capture)
    assert result.message in [f"U1 pin 7 lifted by {lift} mm, limit 0.10" for lift in (0.17, 0.18, 0.19)]
    (line,) = json_lines(run("inspect", tmp_path / "recipe", tmp_path / "images", "--json"))
    assert all(defect["designator"] for defect in line["defects"] if defect["label"] != "dirt")


@pytest.mark.parametrize("photographed", [False, True])
def test_a_bare_board_is_inspected_against_its_gerber_copper(cad, tmp_path, photographed):
    teach_from_gerbers(cad, 0.02).with_settings(limits=PRESETS["class2"]).save(tmp_path)
    inspector = Inspector(Recipe.load(tmp_path))
    upright, size = framing(grow(cad.artwork.outline.box_xyxy, 2), 0.02, 1e7)
    image_from_mm = translation(25, -30) @ turning(np.exp(0.03j)) @ upright
    whole = cv2.subtract(
        cad.artwork.layer("top", "copper").render(image_from_mm, size), cad.artwork.holes.render(image_from_mm, size)
    )

    def inspect(*blots):
        copper = whole.astype(float)
        for x, y, value in blots:  # of 0.2 mm radius; cv2.circle draws over half a pixel more
            center_xy = map_points(image_from_mm, np.array([x, y]))
            distance_px = np.hypot(*(np.indices(size).T - center_xy).T).T
            copper += (value - copper) * (10.5 - distance_px).clip(0, 1)
        copper = np.rint(copper).astype(np.uint8)
        if not photographed:
            return inspector.inspect(Capture(cv2.compare(copper, 128, cv2.CMP_LT)))
        board = cad.artwork.outline.render(image_from_mm, size)
        color = 25 + board[..., None] / 255 * [20, 55, 50] + copper[..., None] / 255 * [70, 80, 140]
        noise = np.random.default_rng(0).normal(0, 3, color.shape)
        return inspector.inspect(Capture(cv2.GaussianBlur(color + noise, (0, 0), 0.8).astype(np.uint8)))

    assert inspect().verdict == "pass"
    result = inspect((4, 7.4, 0), (16.2, 8, 255))
    assert [(d.label, d.loss_percent) for d in result.defects] == [("mouse_bite", pytest.approx(50, abs=8))]
    assert [(d.label, d.loss_percent) for d in result.tolerated] == [("spur", pytest.approx(100 * 0.2 / 1.1, abs=5))]


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("altium_wulpus_adapter", "Pick*"),
        ("eagle_snappergps", "*.mn?"),
        ("easyeda_usb_kvm", "Pick*"),
        ("kicad_pslab_mini", "*CPL*"),
        ("kicad_pslab_pos", "*.pos"),
        ("kicad_pslab_v6", "Pos*"),
    ],
)
def test_a_real_design_is_rendered_and_found_again(data_folder, name, pattern):
    folder = data_folder / "cad" / name
    cad = Cad.read(sorted(folder.glob(pattern)), [folder])
    design = cad_design(cad)
    mm_per_px = max(design.size.real, design.size.imag) / 900
    size = (1000, round(design.size.imag / mm_per_px) + 100)
    board = Simulator(0, Camera(size, size, mm_per_px), design=design).board(1, rotation_deg=181)
    layout = align(cad, teach([board.capture]).view.golden, mm_per_px)
    assert (layout.side, miss_mm(cad, "top", board, layout) < 0.15) == ("top", True)
    assert np.mean([len(part.lands) >= 2 for part in layout.parts]) > 0.7
