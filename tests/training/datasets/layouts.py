"""The same three boards in each layout. `c` is a good board."""

import json

import numpy as np

from pcb_inspection.files import write_image

WIDTH, HEIGHT = 100, 80
CLASSES = ("open", "mouse_bite")
BOARDS = {"a": [("open", 10, 20, 30, 40), ("mouse_bite", 50, 8, 100, 24)], "b": [("open", 0, 0, 5, 4)], "c": []}
LEVELS = {"a": 10, "b": 20, "c": 30, "golden": 200}


def put(path, content):
    """Text, or an image of one grey level."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    else:
        write_image(np.full((HEIGHT, WIDTH), content, np.uint8 if content < 256 else np.uint16), path)


def deeppcb(root, boards=BOARDS):
    put(root / "test.txt", "".join(f"g/1/{name}.jpg g/1_not/{name}.txt\n" for name in boards))
    for name, boxes in boards.items():
        put(root / f"g/1/{name}_test.png", LEVELS[name])
        put(root / f"g/1/{name}_temp.png", LEVELS["golden"])
        rows = (f"{x1} {y1} {x2} {y2} {1 if label == 'open' else 3}\n" for label, x1, y1, x2, y2 in boxes)
        put(root / f"g/1_not/{name}.txt", "".join(rows))


def voc_xml(boxes):
    objects = "".join(
        f"<object>\n<name>{label}</name>\n"
        f"<bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox>\n</object>\n"
        for label, x1, y1, x2, y2 in boxes
    )
    return f"<annotation>\n<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>\n{objects}</annotation>\n"


def voc(root, boards=BOARDS, images="JPEGImages", labels="Annotations"):
    put(root / "golden/board.png", LEVELS["golden"])
    for name, boxes in boards.items():
        put(root / images / f"{name}.png", LEVELS[name])
        put(root / labels / f"{name}.xml", voc_xml(boxes))


def yolo(root, boards=BOARDS, images="images/test", labels="labels/test", data="test: images/test\n"):
    put(root / "golden/board.png", LEVELS["golden"])
    put(root / "data.yaml", f"{data}names:\n  0: open\n  1: Mouse-Bite\n")
    for name, boxes in boards.items():
        put(root / images / f"{name}.png", LEVELS[name])
        rows = (
            f"{CLASSES.index(label)} {(x1 + x2) / 2 / WIDTH} {(y1 + y2) / 2 / HEIGHT} "
            f"{(x2 - x1) / WIDTH} {(y2 - y1) / HEIGHT}\n"
            for label, x1, y1, x2, y2 in boxes
        )
        put(root / labels / f"{name}.txt", "".join(rows))


def coco(root, boards=BOARDS, images="images", file="annotations.json"):
    put(root / "golden/board.png", LEVELS["golden"])
    content = {
        "images": [],
        "annotations": [],
        "categories": [{"id": 7, "name": "open"}, {"id": 3, "name": "mouse bite"}],
    }
    for image_id, (name, boxes) in enumerate(boards.items()):
        put(root / images / f"{name}.png", LEVELS[name])
        content["images"].append({"id": image_id, "file_name": f"{name}.png", "width": WIDTH, "height": HEIGHT})
        content["annotations"] += [
            {"image_id": image_id, "category_id": 7 if label == "open" else 3, "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for label, x1, y1, x2, y2 in boxes
        ]
    put(root / file, json.dumps(content, indent=1))
