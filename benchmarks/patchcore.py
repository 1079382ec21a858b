"""Time a whole inspection of a photo beside anomalib's PatchCore at its defaults, both taught from the good photos.

    pip install anomalib==2.9.0   # in an environment of its own, beside this package
    python benchmarks/patchcore.py FOLDER [--folds 5]

FOLDER holds good/ and defective/. Both times run from a decoded photo to its score and heat map. PatchCore is called
directly, without Lightning's loop, and downloads WideResNet-50-2 from Hugging Face.
"""

import ctypes
import os
import time
from contextlib import contextmanager

import click
import cv2
import numpy as np
from photos import auroc, photos_argument, read_photos, splits

from pcb_inspection import Inspector, teach

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # glibc's mallopt parameters


@contextmanager
def large_blocks_mapped():
    """Each of the coreset's 2,000 steps frees a large block and keeps a tiny one, which can fragment many gigabytes."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_THRESHOLD, 8 << 20)
    yield
    # The highest values that glibc chooses by itself, so that the timed calls lose nothing.
    mallopt(M_MMAP_THRESHOLD, 32 << 20)
    mallopt(M_TRIM_THRESHOLD, 64 << 20)


def teach_ours(captures):
    inspector = Inspector(teach(captures, "assembled"), device="cpu")
    return lambda capture: inspector.inspect(capture).anomaly_score


def teach_patchcore(captures):
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import torch
    from anomalib.models import Patchcore

    patchcore = Patchcore()
    resize, normalize = patchcore.pre_processor.transform.transforms

    @torch.inference_mode()
    def run(capture):
        # Resizing before the conversion to float is the peer's quickest way.
        pixels = torch.from_numpy(cv2.cvtColor(capture.color, cv2.COLOR_BGR2RGB)).permute(2, 0, 1)[None]
        return patchcore.model(normalize(resize(pixels) / 255))

    patchcore.model.train()
    for capture in captures:
        run(capture)
    with large_blocks_mapped():
        patchcore.fit()
    patchcore.model.eval()
    return lambda capture: float(run(capture).pred_score)


def elapsed_ms(score, capture):
    start = time.perf_counter()
    score(capture)
    return 1000 * (time.perf_counter() - start)


@click.command(help=__doc__)
@photos_argument
@click.option("--folds", type=click.IntRange(2), help="Also cross-validate both, which takes minutes.")
def main(folder, folds):
    good, defective = read_photos(folder)
    teachers = {"pcb_inspection": teach_ours, "PatchCore": teach_patchcore}
    medians_ms = {}
    for name, teacher in teachers.items():
        start = time.perf_counter()
        score = teacher(list(good.values()))
        print(f"{name}: taught from {len(good)} in {time.perf_counter() - start:.1f} s")
        for part, captures in (("good", good), ("defective", defective)):
            times_ms = [elapsed_ms(score, capture) for capture in [*captures.values()] * 3][len(captures) :]
            medians_ms[name, part], worst_ms = np.percentile(times_ms, [50, 99])
            print(f"{name}: {part} photos, p50 {medians_ms[name, part]:.0f} ms, p99 {worst_ms:.0f} ms")
        if folds:
            good_scores, defective_scores = [], []
            for teaching, held_out in splits(list(good), folds):
                score = teacher([good[photo] for photo in teaching])
                good_scores += [score(good[photo]) for photo in held_out]
                defective_scores += map(score, defective.values())
            print(f"{name}: image AUROC {auroc(good_scores, defective_scores):.3f} over {folds} folds")
    for part in ("good", "defective"):
        print(f"{part} photos: {medians_ms['PatchCore', part] / medians_ms['pcb_inspection', part]:.1f}× as fast")


if __name__ == "__main__":
    main()
