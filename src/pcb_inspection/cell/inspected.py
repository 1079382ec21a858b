"""A board with its result."""

from dataclasses import dataclass, field

from ..cameras.board import Board
from ..cameras.lens import Lens
from ..capture import Capture
from ..recipe import Recipe
from ..result import Result
from ..store.record import Evidence


@dataclass(eq=False)
class Inspected:
    """The result's pixels are those of `capture`, which is undistorted. Of several views, that is the first."""

    board: Board
    result: Result
    recipe: Recipe | None = None
    capture: Capture | None = None
    lens: Lens | None = None
    timings_ms: dict[str, float] = field(default_factory=dict)  # of what is done outside the core
    evidence: list[Evidence] = field(default_factory=list)
    later_views: list[Capture] | None = field(default_factory=list)  # None if one was not seen, or too large to hold

    @property
    def has_several_views(self) -> bool:
        return bool(self.recipe and len(self.recipe.views) > 1)
