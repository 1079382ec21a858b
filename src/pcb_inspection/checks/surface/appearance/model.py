"""What good boards look like, and how a board is scored against that."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ....errors import InputError
from ....models.backbone import Backbone
from .bank import Bank
from .features import FEATURES, describe, grid_size_wh
from .limits import Tolerance

FORMAT_VERSION = 1
_BACKBONE = "backbone."


@dataclass(frozen=True, eq=False)
class Appearance:
    """`teaching_scores` has each teaching board's highest heat when judged by the others: above 1, it would fail."""

    shape: tuple[int, ...]  # height and width of the images
    backbone: Backbone
    whitening: np.ndarray
    bank: Bank
    tolerance: Tolerance
    teaching_scores: np.ndarray
    outvoted: Mapping[int, tuple] = field(
        default_factory=dict
    )  # a cell by board, where its look is not learnt; not stored

    def score(self, image: np.ndarray) -> np.ndarray:
        """A float32 heat map over a registered uint8 image, with a value for each 8×8 pixels.

        1 is the taught limit; places outside the taught region are 0. Raises InputError for an image of another size.
        """
        check_image(image, self.shape)
        features = describe(image, self.backbone) @ self.whitening
        return self.tolerance.heat(self.bank.distances(features).min(0))

    def accepting(self, image: np.ndarray, cells: np.ndarray) -> "Appearance":
        """With this registered image's look as a further good one at the bool `cells`. No tolerance changes."""
        features = (describe(image, self.backbone) @ self.whitening).astype(np.float16)
        return self._with_layers(np.where(cells[..., None], features, self.bank.features[..., 0])[..., None])

    def with_variants_of(self, earlier: "Appearance", boards: int) -> "Appearance":
        """With the looks that `earlier` accepts beyond those of its teaching boards."""
        ours_from_earlier = np.linalg.inv(earlier.whitening) @ self.whitening
        return self._with_layers((ours_from_earlier.T @ earlier.bank.features[..., boards:]).astype(np.float16))

    def _with_layers(self, layers: np.ndarray) -> "Appearance":
        scores = np.pad(self.teaching_scores, (0, layers.shape[-1]))
        return replace(self, bank=Bank(np.concatenate([self.bank.features, layers], -1)), teaching_scores=scores)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """All that scoring needs, the backbone's weights included."""
        return {
            "format_version": np.array([FORMAT_VERSION]),
            "shape": np.array(self.shape),
            "whitening": self.whitening,
            "bank": self.bank.features.astype(np.float16),
            "usual": self.tolerance.usual,
            "allowed": self.tolerance.allowed,
            "teaching_scores": self.teaching_scores,
            **{_BACKBONE + name: weights for name, weights in self.backbone.weights.items()},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Appearance":
        """Raises InputError where the arrays are of another format, or damaged in a way that could pass a board."""
        if _array(arrays, "format_version", (1,))[0] != FORMAT_VERSION:
            raise InputError(
                f"the recipe's appearance has format {arrays['format_version'][0]}, and this version reads "
                f"{FORMAT_VERSION}: teach it again"
            )
        shape = tuple(int(side) for side in _array(arrays, "shape", (2,), positive=True))
        grid = grid_size_wh(shape)[::-1]
        boards = np.size(arrays.get("teaching_scores", 0))
        weights = {name.removeprefix(_BACKBONE): arrays[name] for name in arrays if name.startswith(_BACKBONE)}
        return cls(
            shape,
            Backbone(weights),
            _array(arrays, "whitening", (FEATURES, FEATURES)),
            Bank(_array(arrays, "bank", (*grid, FEATURES, boards))),
            Tolerance(_array(arrays, "usual", grid), _array(arrays, "allowed", grid, positive=True)),
            _array(arrays, "teaching_scores", (boards,)),
        )


def check_image(image: np.ndarray, shape: tuple[int, ...]) -> None:
    if image.dtype != np.uint8 or image.shape not in (shape, (*shape, 3)):
        raise InputError(f"expected a BGR or grey uint8 image of shape {shape}, not {image.dtype} {image.shape}")


def _array(arrays: Mapping[str, np.ndarray], name: str, shape: tuple[int, ...], positive: bool = False) -> np.ndarray:
    # A NaN would make every heat NaN, which exceeds no limit.
    array = arrays.get(name)
    if array is None or array.shape != shape or not (array > 0 if positive else np.isfinite(array)).all():
        raise InputError(f"the recipe's appearance is damaged: {name} is missing or invalid")
    return array
