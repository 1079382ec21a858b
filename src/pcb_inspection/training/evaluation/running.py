"""Run the line's own pipeline over labelled boards."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from ...capture import Capture
from ...errors import CaptureError, InputError
from ...files import read_ahead
from ...inspector import Inspector
from ...models import load_spec
from ...recipe import Recipe
from ...result import Reason, Result, Verdict
from ...teaching import teach
from ..datasets import Dataset, LabelledPair
from .gallery import Gallery
from .matching import BoardOutcome
from .report import Evaluation

RANKING_MIN_SCORE = 0.01


def evaluate(
    dataset: Dataset,
    *,
    model: str | None = None,
    device: str = "auto",
    dense: bool = False,
    on_board: Callable[[BoardOutcome], None] = lambda outcome: None,
) -> Evaluation:
    """Teach a recipe from each pair's golden boards, and inspect its capture.

    Each board is inspected twice: at the default settings for the counts, and down to a low score for average
    precision. A board that cannot be read, or whose recipe cannot be taught, gets an `error` verdict and stays in the
    figures. Raises InputError for a model or device that cannot be used.
    """
    if not dataset.pairs:
        raise InputError("the data set has no boards")
    if model is not None:
        load_spec(model)  # a wrong name fails now, not as an error on every board
    outcomes, gallery, known_labels = [], Gallery(), set()
    pairs = sorted(dataset.pairs, key=lambda pair: pair.golden_key)
    for _, design in groupby(read_ahead(pairs, lambda pair: pair.capture()), lambda item: item[0].golden_key):
        line = None
        for pair, capture in design:
            line = line or _Line(pair, dataset, model, device, dense)
            try:
                outcome = line.inspect(pair, capture.result())
                gallery.add(outcome, capture.result().color, line.recipe.golden if line.recipe else None)
            except CaptureError as error:
                outcome = _failed(pair, error.reason, str(error))
            outcomes.append(outcome)
            on_board(outcome)
            known_labels |= set(line.labels)

    unknown = sorted({label for pair in pairs for label in pair.labels} - known_labels) if known_labels else []
    notes = [f"The model has no class {', '.join(unknown)}: it can find such defects, not name them"] if unknown else []
    return Evaluation(dataset.name, dataset.labels, outcomes, gallery.mistakes, (*dataset.notes, *notes))


class _Line:
    """The recipe and inspectors for all pairs that share their golden boards."""

    def __init__(self, pair: LabelledPair, dataset: Dataset, model: str | None, device: str, dense: bool) -> None:
        self.recipe: Recipe | None = None
        self.labels: tuple[str, ...] = ()
        goldens = (read() for read in (pair.golden, *pair.more_goldens))
        try:
            self.recipe = teach(goldens, dataset.kind, dataset.mm_per_px, model=model, name=pair.group)
        except InputError as error:
            self._teaching_error = error
            return
        self._default = Inspector(self.recipe, dense=dense, device=device)
        self._ranking = Inspector(self.recipe, min_score=RANKING_MIN_SCORE, dense=dense, device=device)
        self.labels = load_spec(self.recipe.settings.model).labels

    def inspect(self, pair: LabelledPair, capture: Capture) -> BoardOutcome:
        if self.recipe is None:
            return _failed(pair, Reason.NOT_READY, f"no recipe could be taught: {self._teaching_error}")
        result = replace(self._default.inspect(capture), heat_map=None)
        return BoardOutcome(pair.name, pair.boxes_xyxy, pair.labels, result, self._ranking.inspect(capture).defects)


def _failed(pair: LabelledPair, reason: Reason, message: str) -> BoardOutcome:
    return BoardOutcome(pair.name, pair.boxes_xyxy, pair.labels, Result(Verdict.ERROR, reason, message), [])
