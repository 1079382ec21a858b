import sqlite3
from contextlib import closing

import numpy as np
import pytest

from pcb_inspection import Reason
from pcb_inspection.cameras.settings import CameraSettings
from pcb_inspection.errors import CaptureError, InputError
from pcb_inspection.files import open_sources

from ..cameras.messages import TYPES, cloud, compressed, image
from .recording import frames, write_bag


@pytest.fixture
def three_boards(bgr, depth_m):
    return [message for index in range(3) for message in frames(bgr // (index + 1), depth_m, 1.0 + index)]


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("named", ["folder", "file", "folder without metadata"])
def test_a_bag_gives_its_boards_exactly(storage, named, three_boards, bgr, depth_m, tmp_path):
    bag = write_bag(tmp_path / "läuf", three_boards, storage)
    if named != "folder":
        (bag / "metadata.yaml").unlink()
    sources = list(open_sources(bag.iterdir() if named == "file" else [bag]))
    assert [source.name for source in sources] == ["läuf_0001", "läuf_0002", "läuf_0003"]
    for index, source in enumerate(sources):
        np.testing.assert_array_equal(source.read().color, bgr // (index + 1))
        np.testing.assert_array_equal(source.read().depth_m, depth_m)


def test_a_recording_of_the_whole_line_yields_the_camera_frames_under_their_ids(bgr, depth_m, tmp_path):
    messages = [
        ("/pcb_inspection/board_id", 0.9, TYPES["String"]("SN-17")),
        *frames(bgr, depth_m, 1.0),
        ("/camera/color/image_raw/compressed", 1.1, compressed(bgr // 2, ".jpg")),
        ("/camera/depth/points", 1.1, cloud(np.ones((20, 20, 3)))),
        ("/camera/snr/image", 1.1, image(depth_m * 9, "32FC1")),
        ("/pcb_inspection/annotated", 1.2, image(bgr // 3, "bgr8")),
    ]
    (source,) = open_sources([write_bag(tmp_path / "bag", messages)])
    assert source.name == "SN-17"
    np.testing.assert_array_equal(source.read().color, bgr)
    np.testing.assert_array_equal(source.read().depth_m, depth_m)


def test_two_cameras_need_a_choice(bgr, tmp_path):
    bag = write_bag(tmp_path / "bag", [("/top/image", 1, image(bgr, "bgr8")), ("/side/image", 1, image(~bgr, "bgr8"))])
    with pytest.raises(InputError, match="/top/image, /side/image with --color-topic"):
        open_sources([bag])
    with pytest.raises(InputError, match="no images or clouds on /left"):
        open_sources([bag], color_topic="/left")
    (source,) = open_sources([bag], color_topic="side/image")
    np.testing.assert_array_equal(source.read().color, ~bgr)


def test_camera_settings_and_the_depth_scale_apply(bgr, tmp_path):
    late_depth = image(np.full((40, 56), 30_000, np.uint16), "16UC1", stamp_s=1.4)
    bag = write_bag(tmp_path / "bag", [("/color", 1, image(bgr, "bgr8")), ("/depth", 1.4, late_depth)])
    (source,) = open_sources([bag], depth_scale=1e-5, camera=CameraSettings(pair_tolerance_s=0.5))
    np.testing.assert_allclose(source.read().depth_m, 0.3)
    (source,) = open_sources([bag], with_depth=False)
    assert source.read().depth_m is None


def test_a_board_without_its_depth_does_not_take_another_board_s(three_boards, tmp_path):
    del three_boards[3]
    first, second, third = open_sources([write_bag(tmp_path / "bag", three_boards)])
    with pytest.raises(CaptureError) as caught:
        second.read()
    assert caught.value.reason in (Reason.DEPTH_MISSING, Reason.DEPTH_STALE)
    assert first.read().depth_m is not None
    assert third.read().depth_m is not None


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("DELETE FROM messages WHERE id > 4", "4 messages were read, but the bag's metadata lists 6"),
        ("UPDATE messages SET data = x'0001' WHERE id = 5", "damaged after 4 messages"),
    ],
)
def test_a_bag_that_ends_early_ends_with_an_error(damage, cause, three_boards, tmp_path):
    bag = write_bag(tmp_path / "bag", three_boards, "SQLITE3")
    with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database, database:
        database.execute(damage)
    *whole, last = open_sources([bag])
    assert [source.read().color.shape for source in whole] == [(80, 112, 3)] * 2
    with pytest.raises(CaptureError, match=cause):
        last.read()


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_bag_cut_short_is_refused(storage, three_boards, tmp_path):
    bag = write_bag(tmp_path / "bag", three_boards, storage)
    file = next(bag.glob("bag*"))
    file.write_bytes(file.read_bytes()[:50_000])
    with pytest.raises(InputError, match="damaged or was not closed"):
        open_sources([bag])


def test_a_bag_without_colour_lists_its_topics(depth_m, tmp_path):
    with pytest.raises(InputError, match=r"no colour images.*: /depth"):
        open_sources([write_bag(tmp_path / "bag", [("/depth", 1, image(depth_m, "32FC1"))])])
