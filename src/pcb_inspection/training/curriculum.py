"""From labelled data to all that a run needs: the model's description and the windows to learn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..models import Architecture, ModelSpec
from ..result import ASSEMBLED_LABELS, BARE_LABELS
from ..simulation import training_window
from .bilevel import painted, with_etching
from .box_convention import BoxConvention, fit_box_convention
from .cutting import SceneWindows
from .datasets import Dataset
from .optics import with_optics
from .scenes import Scene, load_scenes
from .settings import VARIANTS, TrainSettings
from .windows import LabelledWindow, WindowSource, mixture

SIMULATED_MM_PER_PX = 0.035
SIMULATED_EPOCH = 1600  # about the size of the CM-YOLO paper's training set
ZOOM_RANGE = (0.6, 2.2)
BILEVEL_ZOOM_RANGE = (0.7, 1.6)
PAINTED_ZOOM_RANGE = (0.45, 1.3)


@dataclass(frozen=True)
class TrainingData:
    """Data sets as (training, validation) pairs, and whether to add the simulator's windows."""

    datasets: Sequence[tuple[Dataset, Dataset]] = ()
    simulated: bool = False
    backgrounds: Sequence[np.ndarray] = ()  # BGR pictures of bare boards, for the simulator to build on

    @property
    def pair_count(self) -> int:
        return sum(len(part.pairs) for parts in self.datasets for part in parts)


@dataclass(frozen=True)
class Curriculum:
    spec: ModelSpec
    training: WindowSource
    validation: WindowSource | None
    relit_share: float
    epoch_windows: int


def plan(
    data: TrainingData,
    name: str,
    settings: TrainSettings,
    base: ModelSpec | None = None,
    on_pair: Callable[[str | None], object] = lambda _: None,
) -> Curriculum:
    """Reads all the data. The model takes its shape from `base`, else from the settings, else to suit the data.

    Raises InputError where the data cannot be trained on.
    """
    window_px = (base or settings).window_px
    shape = base.architecture.model_dump() if base else settings.architecture
    draft = ModelSpec(name=name, labels=_labels(data), window_px=window_px, mm_per_px=_nominal_scale(data, base))
    sets = [[load_scenes(part, draft, on_pair) for part in parts] for parts in data.datasets]
    pairs = [scene.pair for scenes, _ in sets for scene in scenes]
    has_height = data.simulated or any(pair.height_mm is not None for pair in pairs)
    has_color = data.simulated or any(pair.color.ndim == 3 for pair in pairs)
    channels = base.color_channels if base else 3 if has_color else 1
    architecture = Architecture(**VARIANTS["cm-yolo" if has_height else "plain"] | shape)
    if architecture.streams == "height" and not has_height:
        raise InputError("a depth-only model needs data with depth")

    bilevel = [all(scene.pair.bilevel for scene in scenes) for scenes, _ in sets]
    all_bilevel = all(bilevel) and not data.simulated and channels == 1
    conventions = [fit_box_convention(scene.pair for scene in scenes) for scenes, _ in sets]

    def source(index: int, scenes: list[Scene], varied: bool) -> WindowSource:
        if not bilevel[index]:
            return SceneWindows(scenes, window_px, conventions[index], ZOOM_RANGE, varied)
        zoom_range = BILEVEL_ZOOM_RANGE if all_bilevel else PAINTED_ZOOM_RANGE
        scans: WindowSource = SceneWindows(scenes, window_px, conventions[index], zoom_range, varied)
        if varied:
            scans = with_etching(scans, data.datasets[index][0].labels)
        return scans if all_bilevel else painted(scans)

    training = [source(index, scenes, True) for index, (scenes, _) in enumerate(sets)]
    validation = [source(index, scenes, False) for index, (_, scenes) in enumerate(sets) if scenes]
    if data.simulated:
        training.append(_simulated(window_px, data.backgrounds))
        validation = validation or training[-1:]

    convention = conventions[0] if len(training) == 1 and conventions else BoxConvention()
    fitted = {"box_margin_px": convention.margin_px, "box_offset_px": convention.offset_px}
    fitted |= {"min_score": base.min_score} if base else {}
    return Curriculum(
        draft.model_copy(update={"color_channels": channels, "architecture": architecture, **fitted}),
        with_optics(mixture(training), 0.08 if all_bilevel else 0.25),
        mixture(validation) if validation else None,
        relit_share=0.15 if all_bilevel else 0.9,
        epoch_windows=sum(len(part.pairs) for part, _ in data.datasets) + SIMULATED_EPOCH * data.simulated,
    )


def _labels(data: TrainingData) -> tuple[str, ...]:
    """The product's own labels in their usual order, then the user's."""
    if not data.simulated and not data.datasets:
        raise InputError("there is no data to train on")
    for part, _ in data.datasets:
        if not any(pair.labels for pair in part.pairs):
            raise InputError("a data set has no labelled defect in its training split")
    used = [label for part, _ in data.datasets for label in part.labels] + list(ASSEMBLED_LABELS) * data.simulated
    return tuple(dict.fromkeys([label for label in BARE_LABELS + ASSEMBLED_LABELS if label in used] + used))


def _nominal_scale(data: TrainingData, base: ModelSpec | None) -> float | None:
    """The scale that every board is brought to, here and on the line. None where some board's scale is unknown."""
    scales = [part.mm_per_px for part, _ in data.datasets]
    if None in scales:
        return None
    return (base and base.mm_per_px) or (SIMULATED_MM_PER_PX if data.simulated else scales[0])


def _simulated(window_px: int, backgrounds: Sequence[np.ndarray]) -> WindowSource:
    def draw(rng: np.random.Generator) -> LabelledWindow:
        made = training_window(rng, window_px, backgrounds)
        heights = made.height_mm, made.golden_height_mm
        return LabelledWindow(made.color, made.golden, *heights, made.boxes_xyxy, made.labels)

    return draw
