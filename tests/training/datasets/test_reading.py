import pickle
import shutil
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcb_inspection.errors import InputError
from pcb_inspection.training.datasets import read_dataset

from .layouts import BOARDS, CLASSES, HEIGHT, LEVELS, WIDTH, coco, deeppcb, put, voc, voc_xml, yolo

LAYOUTS = {
    "deeppcb": deeppcb,
    "voc": voc,
    "voc beside the images": partial(voc, images=".", labels="."),
    "yolo": yolo,
    "yolo by part": partial(yolo, images="valid/images", labels="valid/labels", data="val: ../valid/images\n"),
    "yolo moved": partial(yolo, data="path: /gone\ntest: images/test\ndownload: raise SystemExit\n"),
    "yolo without parts": partial(yolo, images="images", labels="labels", data=""),
    "coco": coco,
    "coco 2017": partial(coco, images="val2017", file="annotations/instances_val2017.json"),
    "coco by part": partial(coco, images="test", file="test/_annotations.coco.json"),
}


def assert_holds(dataset, boards=BOARDS):
    assert [pair.name.removesuffix("_test") for pair in dataset.pairs] == list(boards)
    for pair, (name, boxes) in zip(dataset.pairs, boards.items(), strict=True):
        assert pair.labels == tuple(label for label, *_ in boxes)
        np.testing.assert_allclose(pair.boxes_xyxy, np.reshape([box for _, *box in boxes], (-1, 4)), atol=1e-4)
        assert pair.size_wh == (WIDTH, HEIGHT)
        assert (pair.capture().color[0, 0], pair.golden().color[0, 0]) == (LEVELS[name], LEVELS["golden"])


def problem(root, *arguments, **options):
    with pytest.raises(InputError) as caught:
        read_dataset(root, *arguments, **options)
    return str(caught.value).replace(f"{root}/", "")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_boards(layout, tmp_path):
    LAYOUTS[layout](tmp_path)
    dataset = read_dataset(tmp_path)
    assert dataset.kind == "bare"
    assert_holds(pickle.loads(pickle.dumps(dataset)))  # as training's worker processes get it


@pytest.mark.parametrize("write", [deeppcb, voc, yolo, coco])
def test_text_as_windows_saves_it_reads_the_same(write, tmp_path):
    write(tmp_path)
    for path in tmp_path.rglob("*"):
        if path.suffix in (".txt", ".xml", ".yaml", ".json"):
            path.write_text(path.read_text() + "\n\n", encoding="utf-8-sig", newline="\r\n")
    assert_holds(read_dataset(tmp_path))


def spans(size):
    return st.lists(st.integers(0, size), min_size=2, max_size=2, unique=True).map(sorted)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(CLASSES), spans(WIDTH), spans(HEIGHT)), min_size=1, max_size=4))
def test_any_boxes_survive_each_format(tmp_path_factory, drawn):
    boards = {"a": [(label, x1, y1, x2, y2) for label, (x1, x2), (y1, y2) in drawn]}
    for write in (deeppcb, voc, yolo, coco):
        root = tmp_path_factory.mktemp("set")
        write(root, boards)
        assert_holds(read_dataset(root), boards)


def test_the_label_file_may_be_named_instead_of_the_folder(tmp_path):
    yolo(tmp_path / "y")
    LAYOUTS["coco 2017"](tmp_path / "c")
    assert_holds(read_dataset(tmp_path / "y/data.yaml"))
    assert_holds(read_dataset(tmp_path / "c/annotations/instances_val2017.json"))


def test_a_yolo_polygon_gives_its_box(tmp_path):
    yolo(tmp_path)
    put(tmp_path / "labels/test/b.txt", "0 0 0.025 0.05 0 0.02 0.05")
    assert_holds(read_dataset(tmp_path))


@pytest.mark.parametrize(
    ("write", "file", "old", "new", "message"),
    [
        (deeppcb, "g/1_not/a.txt", "24 3", "24 7", "g/1_not/a.txt:2: unknown class 7"),
        (deeppcb, "g/1_not/a.txt", "50 8", "50", "g/1_not/a.txt:2: expected `x1 y1 x2 y2 class`"),
        (deeppcb, "g/1_not/a.txt", "10 20 30", "30 20 10", "g/1_not/a.txt:1: the box 30 20 10 40 has no area"),
        (deeppcb, "test.txt", "b.jpg", "x.jpg", "test.txt:2: g/1/x_test.jpg: No such file"),
        (deeppcb, "test.txt", "b.txt", "x.txt", "test.txt:2: g/1_not/x.txt: No such file"),
        (voc, "Annotations/a.xml", "mouse_bite", "mouse_bit", "Annotations/a.xml:8: unknown class 'mouse_bit'"),
        (voc, "Annotations/a.xml", ">50<", ">5O<", "Annotations/a.xml:9: '5O' is not a number"),
        (voc, "Annotations/a.xml", "<ymin>8</ymin>", "", "Annotations/a.xml:7: this object has no bndbox/ymin"),
        (voc, "Annotations/a.xml", "</name>", "</nam>", "Annotations/a.xml:4: not valid XML"),
        (voc, "Annotations/a.xml", "<xmax>100", "<xmax>140", "a.xml:9: the box 50 8 140 24 lies outside the 100×80"),
        (voc, "Annotations/a.xml", "<width>100", "<width>200", "Annotations/a.xml: the labels are for 200×80 px"),
        (yolo, "labels/test/a.txt", "\n1 ", "\n2 ", "labels/test/a.txt:2: unknown class 2"),
        (yolo, "labels/test/a.txt", "\n1 ", "\n0.5 ", "labels/test/a.txt:2: unknown class 0.5"),
        (yolo, "labels/test/a.txt", "0.75", "75", "labels/test/a.txt:2: YOLO coordinates are shares"),
        (yolo, "labels/test/a.txt", "0.75", "nan", "labels/test/a.txt:2: 'nan' is not a number"),
        (yolo, "labels/test/a.txt", "0.75", "0,75", "labels/test/a.txt:2: '0,75' is not a number"),
        (yolo, "labels/test/a.txt", "0.25\n", "0.25 0.9\n", "labels/test/a.txt:1: expected `class x y width height`"),
        (yolo, "data.yaml", "0: open", "0: [open", "data.yaml:4: not valid YAML"),
        (yolo, "data.yaml", "1: Mouse", "2: Mouse", "data.yaml: `names` must list the classes"),
        (yolo, "data.yaml", "0: open", "0:", "data.yaml: `names` must list the classes"),
        (coco, "annotations.json", '"open"', '""', "annotations.json: categories[0].name"),
        (yolo, "data.yaml", "images/test", "images/tset", "data.yaml: test: images/tset does not exist"),
        (coco, "annotations.json", '"category_id": 3', '"category_id": 4', "annotations[1]: unknown class 4"),
        (coco, "annotations.json", '"image_id": 1', '"image_id": 9', "annotations[2]: no image has the id 9"),
        (coco, "annotations.json", '"bbox"', '"box"', "annotations.json: annotations[0].bbox: Field required"),
        (coco, "annotations.json", '"a.png",', '"a.png"', "annotations.json:6: not valid JSON"),
        (coco, "annotations.json", "b.png", "x.png", "annotations.json: images[1]: x.png: No such file"),
    ],
)
def test_a_bad_label_is_reported_with_its_place(write, file, old, new, message, tmp_path):
    write(tmp_path)
    edit(tmp_path / file, old, new)
    assert message in problem(tmp_path)


def test_all_problems_are_reported_together(tmp_path):
    yolo(tmp_path)
    edit(tmp_path / "labels/test/a.txt", "\n1 ", "\n2 ")
    (tmp_path / "images/test/b.png").unlink()
    (tmp_path / "images/test/c.png").write_bytes(b"")
    message = problem(tmp_path)
    assert "a.txt:2: unknown class" in message
    assert "b.txt: its image is missing" in message
    assert "c.png: the file is empty" in message


@pytest.mark.parametrize(("write", "file"), [(yolo, "labels/test/c.txt"), (voc, "Annotations/c.xml")])
def test_an_image_without_a_label_file_is_pointed_out(write, file, tmp_path):
    write(tmp_path)
    (tmp_path / file).unlink()
    (note,) = read_dataset(tmp_path).notes
    assert "c.png" in note


def test_a_set_s_own_classes_stay_as_written(tmp_path):
    voc(tmp_path, {"a": [("Lötperle", 1, 1, 9, 9), ("007", 1, 1, 9, 9)]})
    put(tmp_path / "classes.txt", "Lötperle\n007\n")
    assert "give --kind" in problem(tmp_path)
    assert read_dataset(tmp_path, kind="assembled").labels == ("Lötperle", "007")


def golden_levels(dataset):
    return [[read().color[0, 0] for read in (pair.golden, *pair.more_goldens)] for pair in dataset.pairs]


@pytest.mark.parametrize(
    ("goldens", "levels"),
    [
        ({"x.png": 1, "y.png": 2}, [[1, 2], [1, 2]]),
        ({"psu_1.bmp": 1, "psu_2_golden.png": 2}, [[1], [2]]),
        ({"PSU.png": 1, "psu_2.png": 2, "ps.png": 3}, [[1], [2]]),
        ({"psu/x.png": 1, "psu/y.png": 2, "fan/x.png": 3}, [[1, 2], [1, 2]]),
        ({"test/psu_1.png": 1, "test/psu_2.png": 2, "train/psu_1.png": 3}, [[1], [2]]),
    ],
)
def test_golden_boards_are_found_by_name(goldens, levels, tmp_path):
    put(tmp_path / "classes.txt", "open")
    for name in ("psu_1", "psu_2"):
        put(tmp_path / f"images/test/{name}.png", 0)
        put(tmp_path / f"labels/test/{name}.txt", "")
    for name, level in goldens.items():
        put(tmp_path / "golden" / name, level)
    assert golden_levels(read_dataset(tmp_path)) == levels


def test_a_missing_golden_is_never_replaced_by_another(tmp_path):
    voc(tmp_path)
    (tmp_path / "golden/board.png").rename(tmp_path / "golden/a.png")
    assert "golden has no golden board for b.png" in problem(tmp_path)
    (tmp_path / "golden").rename(tmp_path / "elsewhere")
    assert "no golden boards" in problem(tmp_path)
    assert_holds(read_dataset(tmp_path, golden=tmp_path / "elsewhere/a.png"))


@pytest.mark.parametrize("golden_depth", ["golden/board_depth.png", "golden_depth/board.png", "depth/board.png"])
def test_depth_keeps_its_16_bits(golden_depth, tmp_path):
    yolo(tmp_path)
    for index, name in enumerate(BOARDS):
        put(tmp_path / f"depth/test/{name}.png", 30_001 + index)
    assert "golden/board.png: it has no depth file" in problem(tmp_path)
    put(tmp_path / golden_depth, 30_000)
    pair = read_dataset(tmp_path, depth_scale=1e-5).pairs[1]
    assert (pair.capture().depth_m[0, 0], pair.golden().depth_m[0, 0]) == pytest.approx((0.30002, 0.3), abs=1e-7)


def test_a_golden_never_takes_the_depth_of_the_image_of_its_name(tmp_path):
    yolo(tmp_path)
    for name in BOARDS:
        put(tmp_path / f"golden/{name}.png", 0)
        put(tmp_path / f"depth/{name}.png", 30_000)
    assert "golden/a.png: it has no depth file" in problem(tmp_path)


def names(root, split, **options):
    return [pair.name for pair in read_dataset(root, split, **options).pairs]


def test_hripcb_splits_by_design(tmp_path):
    for design in ("01", "04", "09", "10", "12"):
        put(tmp_path / f"PCB_USED/{design}.JPG", 0)
        put(tmp_path / f"images/Open_circuit/{design}_open_circuit_01.jpg", 0)
        put(
            tmp_path / f"Annotations/Open_circuit/{design}_open_circuit_01.xml", voc_xml([("open_circuit", 1, 1, 9, 9)])
        )

    def designs(split, **options):
        return " ".join(pair.group for pair in read_dataset(tmp_path, split, **options).pairs)

    assert [designs(split) for split in ("train", "val", "trainval", None)] == ["01 04", "10", "01 04 10", "09 12"]
    assert [designs(split, val_group="01") for split in ("train", "val")] == ["04 10", "01"]
    assert "no training design is named '09'" in problem(tmp_path, "val", val_group="09")
    assert read_dataset(tmp_path).labels == ("open",)


def test_stated_parts_are_kept(tmp_path):
    voc(tmp_path)
    for part, name in (("train", "b"), ("val", "a"), ("test", "c")):
        put(tmp_path / f"ImageSets/Main/{part}.txt", name)
    assert [names(tmp_path, split) for split in ("train", "val", None)] == [["b"], ["a"], ["c"]]
    put(tmp_path / "ImageSets/Main/test.txt", "")
    assert "no boards in test" in problem(tmp_path)  # and never the training boards in their place


def test_a_set_without_parts_gives_some_boards_to_validation_and_none_to_test(tmp_path):
    coco(tmp_path)
    assert [names(tmp_path, split) for split in ("train", "val", None)] == [["a", "b"], ["c"], ["a", "b", "c"]]
    assert "has no boards in test" in problem(tmp_path, "test")
    assert [pair.name for pair in read_dataset(tmp_path).limited_to(2).pairs] == ["a", "b"]


def test_a_folder_without_labels_says_so(tmp_path):
    yolo(tmp_path)
    (tmp_path / "data.yaml").unlink()
    assert "need their class names" in problem(tmp_path)
    shutil.rmtree(tmp_path / "labels")
    assert "found no DeepPCB lists" in problem(tmp_path)


def test_deeppcb_as_released(deeppcb_sample):
    train, val, test = (names(deeppcb_sample, split) for split in ("train", "val", "test"))
    assert (len(train), len(val), len(test), len({*train, *val, *test})) == (18, 2, 10, 30)
    pair = read_dataset(deeppcb_sample.parent).pairs[0]
    assert pair.capture().color.shape == pair.golden().color.shape == (640, 640)
