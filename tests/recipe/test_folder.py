import json
import shutil

import pytest

from pcb_inspection import Inspector, Recipe
from pcb_inspection.errors import InputError


@pytest.fixture
def folder(recipe_folder, tmp_path):
    return shutil.copytree(recipe_folder, tmp_path / "Prüfplan 基板")


def edit(folder, change):
    manifest = json.loads((folder / "recipe.json").read_text())
    change(manifest)
    (folder / "recipe.json").write_text(json.dumps(manifest))


def test_a_loaded_recipe_judges_as_the_taught_one_did(sim, recipe, inspector, folder):
    loaded, capture = Recipe.load(str(folder)), sim.board(3, defects=4).capture
    assert (loaded.id, loaded.boards, loaded.mm_per_px) == (recipe.id, recipe.boards, recipe.mm_per_px)
    assert Inspector(loaded).inspect(capture).defects == inspector.inspect(capture).defects
    assert {path.suffix for path in folder.rglob("?*.*")} == {".json", ".safetensors", ".jpg"}


def test_each_saved_change_is_a_revision_that_an_old_verdict_can_name(recipe, folder):
    edit(folder, lambda manifest: manifest["settings"].update(color_margin=20))
    edited = Recipe.load(folder)
    changed = edited.ignoring((100, 100, 200, 200))
    assert (changed.save(folder), changed.save(folder)) == (3, 3)
    ids = [recipe.id, edited.id, changed.id]
    assert [Recipe.load(folder, number).id for number in (1, 2, 3)] == ids
    assert [Recipe.load(folder, each).id for each in ids] == ids
    (folder / "recipe.json").write_text("{")
    Recipe.load(folder, 1).save(folder)
    assert Recipe.load(folder).id == recipe.id
    with pytest.raises(InputError, match="no revision 9"):
        Recipe.load(folder, 9)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_by_a_windows_editor_loads(recipe, folder, encoding):
    path = folder / "recipe.json"
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert Recipe.load(folder).id == recipe.id


def test_an_edited_setting_takes_effect_and_changes_the_identity(recipe, folder):
    edit(folder, lambda manifest: manifest["settings"].update(color_margin=20))
    loaded = Recipe.load(folder)
    assert loaded.settings.color_margin == 20
    assert loaded.id != recipe.id


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda manifest: manifest["settings"].update(colour_margin=12), "colour_margin"),
        (lambda manifest: manifest["settings"].update(height_margin_mm=40), "height_margin_mm"),
        (lambda manifest: manifest.update(format_version=3), "format_version is 3"),
        (lambda manifest: manifest.update(checksum="../../elsewhere"), "checksum"),
        (lambda manifest: manifest["taught"].update(depth=None), "damaged"),
    ],
)
def test_a_wrong_manifest_is_refused_by_name(folder, change, words):
    edit(folder, change)
    with pytest.raises(InputError, match=words):
        Recipe.load(folder)


@pytest.mark.parametrize("pattern", ["recipe.json", "*.safetensors"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:-9] + b"\x07" * 9, lambda _: b""]
)
def test_a_damaged_file_is_refused(folder, pattern, damage):
    (path,) = folder.glob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="Prüfplan"):
        Recipe.load(folder)


def test_saving_replaces_a_recipe_and_keeps_the_users_files(recipe, folder):
    (folder / "notes.txt").write_text("mine")
    changed = recipe.ignoring((300, 300, 340, 340))
    changed.save(folder)
    assert Recipe.load(folder).id == changed.id
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_folder_of_other_files_is_neither_written_to_nor_taken_for_a_recipe(recipe, tmp_path):
    (tmp_path / "preview.jpg").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        recipe.save(tmp_path)
    with pytest.raises(InputError, match="not a recipe"):
        Recipe.load(tmp_path)
    assert (tmp_path / "preview.jpg").read_text() == "mine"
