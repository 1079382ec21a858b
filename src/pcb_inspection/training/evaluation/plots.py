"""The pictures of an evaluation."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from .counts import NOTHING
from .gallery import TILE_PX, Mistake
from .precision import AveragePrecision

_TRUE_COLOR, _CALL_COLOR = "#00c853", "#ff1744"
_GALLERY_COLUMNS = 4


def pr_curves(precision: AveragePrecision, title: str) -> Figure:
    figure = Figure((7, 5), layout="constrained")
    axes = figure.subplots()
    for label, curve in precision.curves.items():
        axes.plot(np.linspace(0, 1, len(curve)), curve, label=f"{label}  {precision.ap50[label]:.1%}")
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.005), ylim=(0, 1.02), title=title)
    axes.legend(title="AP at IoU 0.5, COCO metric", loc="lower left")
    axes.grid(alpha=0.3)
    return figure


def confusion_matrix(confusion: dict[str, dict[str, int]], labels: list[str], title: str) -> Figure:
    other_calls = sorted({called for row in confusion.values() for called in row} - {*labels, NOTHING})
    rows, columns = [*labels, NOTHING], [*labels, *other_calls, NOTHING]
    table = np.array([[confusion.get(true, {}).get(called, 0) for called in columns] for true in rows])
    shade = np.log1p(table) / np.log1p(max(table.max(), 1))  # so that a few mistakes show beside many hits

    figure = Figure((3 + 0.6 * len(columns), 2.2 + 0.55 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shade, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(table):
        ink = "white" if shade[row, column] > 0.6 else "black"
        axes.text(column, row, str(table[row, column]), ha="center", va="center", color=ink)
    axes.set_xticks(range(len(columns)), [*columns[:-1], "missed"], rotation=35, ha="right")
    axes.set_yticks(range(len(rows)), [*labels, "false call"])
    axes.set(xlabel="called", ylabel="true", title=title)
    return figure


def gallery(mistakes: list[Mistake], title: str) -> Figure:
    rows = max(1, math.ceil(len(mistakes) / _GALLERY_COLUMNS))
    figure = Figure((3.6 * _GALLERY_COLUMNS, 0.7 + 2.25 * rows), layout="constrained")
    key = "Golden board on the left, capture on the right. Green is the label, red the call."
    figure.suptitle(f"{title}\n{key if mistakes else 'No mistakes.'}")
    for index, mistake in enumerate(mistakes, 1):
        axes = figure.add_subplot(rows, _GALLERY_COLUMNS, index)
        golden = np.full_like(mistake.color, 128) if mistake.golden is None else mistake.golden
        gap = np.full((TILE_PX, 4, 3), (255, 140, 60), np.uint8)  # blue, which shows on black and on white
        axes.imshow(np.hstack([golden, gap, mistake.color])[..., ::-1], extent=(-TILE_PX - 4, TILE_PX, TILE_PX, 0))
        for box, color in ((mistake.true_box_xyxy, _TRUE_COLOR), (mistake.called_box_xyxy, _CALL_COLOR)):
            if box is not None:
                x1, y1, x2, y2 = box.clip(0, TILE_PX)
                axes.add_patch(Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, edgecolor=color, linewidth=1.5))
        axes.set_title(f"{mistake.caption}\n{mistake.board[-40:]}", fontsize=9)
        axes.set(xticks=[], yticks=[])
    return figure
