"""Fixtures that many tests share. They last the whole session, so tests must not change them."""

import os
from pathlib import Path
from zipfile import ZipFile

import pytest

import pcb_inspection
from pcb_inspection.simulation import CAMERAS, Simulator

# Torch's threads spin while they wait for each other, which is ruinous whenever another process has a core.
os.environ["OMP_NUM_THREADS"] = "1"

TEACHING_SEEDS = range(1000, 1006)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests of the nodes are slow. They take turns on one worker, since two lines on two cores would miss deadlines."""
    for item in items:
        if {"_ros", "_namespaces"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group("nodes"))
        if {"start_line", "shared_line", "connect", "_namespaces"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def _own_records(tmp_path_factory):
    """So that no line that a test starts writes to the user's."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def sim():
    """One small design. Boards of seeds below 1000 are new to `recipe`."""
    return Simulator(1, CAMERAS["small"])


@pytest.fixture(scope="session")
def good_captures(sim):
    return [sim.board(seed).capture for seed in TEACHING_SEEDS]


@pytest.fixture(scope="session")
def recipe(sim, good_captures):
    return pcb_inspection.teach(good_captures, "assembled", sim.mm_per_px, name="small")


@pytest.fixture(scope="session")
def recipe_folder(recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes") / "small"
    recipe.save(folder)
    return folder


@pytest.fixture(scope="session")
def inspector(recipe):
    return pcb_inspection.Inspector(recipe)


@pytest.fixture(scope="session")
def data_folder():
    """The public data, which is not part of the project."""
    if not os.environ.get("PCB_INSPECTION_DATA"):
        pytest.skip("PCB_INSPECTION_DATA does not name the folder of public data")
    return Path(os.environ["PCB_INSPECTION_DATA"]).resolve()


@pytest.fixture(scope="session")
def deeppcb_sample(data_folder, tmp_path_factory):
    """Thirty DeepPCB pairs as released, in JPEG: 20 of trainval and 10 of test."""
    folder = tmp_path_factory.mktemp("deeppcb")
    with ZipFile(data_folder / "deeppcb" / "PCBData-sample.zip") as archive:
        archive.extractall(folder)
    return folder / "PCBData"
