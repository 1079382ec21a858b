import threading
import unicodedata
from os.path import relpath
from pathlib import Path

import pytest

from pcb_inspection import Reason
from pcb_inspection.errors import CaptureError, InputError
from pcb_inspection.files import find_captures, open_sources, read_ahead


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def touch(*names):
        for path in map(Path, names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    return touch


def found(*paths, **options):
    return [(str(files.color), relpath(files.depth)) for files in find_captures(paths, **options)]


@pytest.mark.parametrize(
    ("color", "depth"),
    [
        ("a.png", "a_depth.tiff"),
        ("Board.JPG", "board_DEPTH.PNG"),
        ("a.1.png", "a.1.depth.tif"),
        ("a_color.png", "a_depth.png"),
        ("a-rgb.bmp", "a-xyz.tiff"),
        ("a.png", "a.ply"),
        ("a.png", "a_cloud.pcd"),
        ("color_007.png", "depth_007.png"),
        ("7/color.png", "7/depth.tiff"),
        ("rgb/7.png", "depth/7.png"),
        ("é.png", unicodedata.normalize("NFD", "é_depth.tiff")),
    ],
)
def test_colour_pairs_with_its_depth(color, depth, make):
    make(color, depth)
    assert found(".") == found(color) == [(color, depth)]


def test_a_folder_lists_in_natural_order_without_clutter(make):
    make("b10.png", "b2.png", "B1.png", "._b1.png", ".DS_Store", "notes.txt", "Thumbs.db", "old/b0.png")
    assert [files.name for files in find_captures(["."])] == ["B1", "b2", "b10"]


def test_a_folder_of_folders_stands_for_them(make):
    make("day2/b.png", "day1/a.png", "day3/unit9/color.png")
    assert [files.name for files in find_captures(["."])] == ["a", "b", "unit9"]


def test_a_shell_pattern_gives_each_board_once(make):
    make("a.png", "a_depth.png", "labels.json")
    assert found("a.png", "a_depth.png", "labels.json", ".") == [("a.png", "a_depth.png")]


def test_depth_may_be_named(make):
    make("a.png", "b.png", "z/a.png", "z/b_depth.tiff", "other.tiff")
    assert found("a.png", "b.png", depth="z") == [("a.png", "z/a.png"), ("b.png", "z/b_depth.tiff")]
    assert found("a.png", depth="other.tiff") == [("a.png", "other.tiff")]
    with pytest.raises(InputError, match="cannot serve 2 images"):
        found("a.png", "b.png", depth="other.tiff")
    with pytest.raises(InputError, match="absent: no such"):
        found("a.png", depth="absent")


def test_no_board_is_left_out_without_a_word(make):
    make("a.png", "b_depth.tiff")
    Path("c.webp").write_bytes(b"RIFF")
    _, lone_depth, webp = find_captures(["."])
    with pytest.raises(CaptureError, match="no colour image") as caught:
        lone_depth.read()
    assert caught.value.reason == Reason.COLOR_MISSING
    with pytest.raises(CaptureError, match="not a PNG"):
        webp.read()


@pytest.mark.parametrize(
    ("path", "cause"), [("absent", "no such file"), ("empty", "holds no"), ("empty/a.txt", "no images among")]
)
def test_a_path_without_boards_is_refused_at_once(path, cause, make):
    make("empty/a.txt")
    with pytest.raises(InputError, match=cause):
        open_sources([path])


def test_reading_runs_a_little_ahead_and_keeps_the_order():
    started = [threading.Event() for _ in range(20)]

    def read(index):
        started[index].set()
        return 1 / index

    items = read_ahead(range(20), read)
    _, first = next(items)
    assert started[1].wait(30)
    assert not started[5].is_set()
    assert isinstance(first.exception(), ZeroDivisionError)
    assert [(index, value.result()) for index, value in items] == [(index, 1 / index) for index in range(1, 20)]


def test_abandoned_reading_waits_for_no_thread_and_leaves_none():
    abandoned, threads = threading.Event(), []

    def read(_):
        threads.append(threading.current_thread())
        return abandoned.wait(10)

    items = read_ahead(range(20), read)
    _, first = next(items)
    items.close()
    assert not first.done()
    abandoned.set()
    assert first.result()
    threads[0].join(30)
    assert not threads[0].is_alive()
