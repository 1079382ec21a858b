"""Cross-validate teaching and inspection on photographs, at default settings.

    python benchmarks/photos.py FOLDER [--boards 5] [--repeats 3] [--pictures OUT]

FOLDER holds good/ and defective/. Each fold teaches from good boards alone, then inspects the good boards that it
left out and every defective one. A good board that gets `error` counts as rejected; a defective one, as not failed.
"""

from pathlib import Path

import click
import cv2
import numpy as np

from pcb_inspection import Inspector, teach
from pcb_inspection.annotate import annotate
from pcb_inspection.files import find_captures, write_image

photos_argument = click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))


def read_photos(folder):
    """The good captures and the defective ones, each by name."""
    return [{files.name: files.read() for files in find_captures([folder / part])} for part in ("good", "defective")]


def splits(names, folds, repeats=1):
    """Pairs of teaching and held-out names. Each is in random order, so the golden board changes too."""
    rng = np.random.default_rng(0)
    for _ in range(repeats):
        for held_out in np.array_split(rng.permutation(names), folds):
            yield [name for name in rng.permutation(names) if name not in held_out], held_out


def auroc(good_scores, defective_scores):
    return (1 + np.sign(np.subtract.outer(defective_scores, good_scores)).mean()) / 2


def picture(capture, result, recipe):
    """The annotated photo, tinted by its heat map."""
    color = capture.color
    if result.heat_map is not None:
        heat = cv2.resize(result.heat_map, recipe.golden.shape[1::-1])
        heat = cv2.warpPerspective(heat, result.golden_from_image, color.shape[1::-1], flags=cv2.WARP_INVERSE_MAP)
        tint = 0.5 * (2 * heat - 1).clip(0, 1)[..., None]
        color = (np.atleast_3d(color) * (1 - tint) + tint * (0, 0, 255)).astype(np.uint8)
    return annotate(color, result)


@click.command(help=__doc__)
@photos_argument
@click.option("--folds", type=click.IntRange(2), default=10, show_default=True)
@click.option("--repeats", type=click.IntRange(1), default=1, help="Draw the folds this many times.")
@click.option("--boards", type=click.IntRange(1), help="Teach from only this many of each fold's boards.")
@click.option("--pictures", type=click.Path(path_type=Path), help="Write each photo with its boxes and heat here.")
def main(folder, folds, repeats, boards, pictures):
    good, defective = read_photos(folder)
    verdicts, scores = {"good": [], "defective": []}, {"good": [], "defective": []}
    for fold, (teaching, held_out) in enumerate(splits(list(good), folds, repeats), 1):
        recipe = teach((good[name] for name in teaching[:boards]), "assembled")
        inspector = Inspector(recipe)
        for part, captures, right in (
            ("good", {n: good[n] for n in held_out}, "pass"),
            ("defective", defective, "fail"),
        ):
            for name, capture in captures.items():
                result = inspector.inspect(capture)
                score = np.inf if result.anomaly_score is None else result.anomaly_score
                verdicts[part].append(result.verdict.value)
                scores[part].append(score)
                if result.verdict != right:
                    print(
                        f"fold {fold}: {part}/{name} {result.verdict.value}, {result.reason.value}, score {score:.2f}"
                    )
                if pictures:
                    (pictures / part).mkdir(parents=True, exist_ok=True)
                    write_image(picture(capture, result, recipe), pictures / part / f"{name}.png")

    failed, rejected = np.equal(verdicts["defective"], "fail"), np.not_equal(verdicts["good"], "pass")
    print(f"taught from       {len(teaching[:boards])} boards, {fold} times")
    print(f"image AUROC       {auroc(scores['good'], scores['defective']):.3f}")
    print(f"defective failed  {failed.mean():.1%} ({failed.sum()} of {failed.size})")
    print(f"good rejected     {rejected.mean():.1%} ({rejected.sum()} of {rejected.size})")


if __name__ == "__main__":
    main()
