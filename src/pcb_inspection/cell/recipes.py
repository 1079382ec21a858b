"""Which recipe is on the line, and how it changes."""

import json
import re
from pathlib import Path

from pydantic import Field, field_validator

from ..errors import CaptureError, InputError
from ..inspector import Inspector
from ..recipe import Recipe
from ..recipe.folder import MANIFEST_FILE, Manifest
from ..result import Reason
from ..support.schema import Strict


class RecipeSettings(Strict):
    recipe: str = Field(default="", description="The recipe to start with: a folder, or a name in recipes")
    recipes: str = Field(default="", description="A folder of recipes, for changeover by name or barcode")
    barcode_pattern: str = Field(
        default="", description="A regular expression whose first group, found in a board id, names its recipe"
    )
    device: str = Field(default="auto", description="Where the networks run: auto, cpu or cuda")
    min_score: float = Field(default=0.0, ge=0, le=1, description="The least score to name a defect. 0: the model's")
    dense: bool = Field(default=False, description="Send every window to the network, not only those that differ")

    @field_validator("barcode_pattern")
    @classmethod
    def _has_a_group(cls, pattern: str) -> str:
        try:
            if pattern and not re.compile(pattern).groups:
                raise ValueError("needs a group in brackets, such as ^([^-]+)-")
        except re.error as error:
            raise ValueError(f"is not a regular expression: {error}") from error
        return pattern


class Changeover:
    """Holds the current Inspector. Whatever fails to load raises InputError and leaves the old one in place."""

    def __init__(self, settings: RecipeSettings) -> None:
        if settings.recipes and not Path(settings.recipes).expanduser().is_dir():
            raise InputError(f"recipes: {settings.recipes} is not a folder")
        if settings.barcode_pattern and not settings.recipes:
            raise InputError("barcode_pattern needs recipes, the folder in which it looks recipes up")
        self._settings = settings
        self.folder: Path | None = None
        self.inspector: Inspector | None = None
        if settings.recipe:
            self.load(settings.recipe)

    def folder_of(self, recipe: str) -> Path:
        if not recipe:
            raise InputError("the request names no recipe")
        return Path(self._settings.recipes).expanduser() / Path(recipe).expanduser()

    def load(self, recipe: str) -> Recipe:
        folder, settings = self.folder_of(recipe), self._settings
        self.inspector = Inspector(Recipe.load(folder), settings.min_score or None, settings.dense, settings.device)
        self.folder = folder
        return self.inspector.recipe

    def is_on(self, folder: Path) -> bool:
        return bool(self.folder and self.folder.resolve() == folder.resolve())

    def inspector_for(self, board_id: str) -> Inspector:
        """Changes over first if the id names another recipe. Raises CaptureError if the board has no recipe."""
        if self._settings.barcode_pattern:
            try:
                name = self._name_in(board_id)
                if self.folder_of(name) != self.folder:
                    self.load(name)
            except InputError as error:
                raise CaptureError(Reason.NOT_READY, f"no recipe for the board id {board_id!r}: {error}") from error
        if self.inspector is None:
            raise CaptureError(Reason.NOT_READY, "no recipe is loaded: set recipe, or call load_recipe or teach")
        return self.inspector

    def is_color_only(self, board_id: str) -> bool:
        """Whether the id names a recipe without depth. It reads only the manifest, so it can be asked while pairing."""
        try:
            folder = self.folder_of(self._name_in(board_id))
            manifest = next(folder.glob(f"view-01/{MANIFEST_FILE}"), folder / MANIFEST_FILE)
            return Manifest.model_validate(json.loads(manifest.read_bytes())).taught.depth is None
        except (OSError, ValueError):  # `inspector_for` will say what is wrong
            return False

    def _name_in(self, board_id: str) -> str:
        match = re.search(self._settings.barcode_pattern, board_id)
        # A barcode is whatever was printed on the board, so it may pick from the folder but never lead out of it.
        names = {folder.name for folder in Path(self._settings.recipes).expanduser().iterdir()}
        if not match or match[1] not in names:
            raise InputError(f"barcode_pattern finds no name in it of a recipe in {self._settings.recipes}")
        return match[1]
