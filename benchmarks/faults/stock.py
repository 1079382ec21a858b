"""The boards that the run draws from, and the recipes and model that judge them."""

import shutil

import numpy as np

from pcb_inspection import teach
from pcb_inspection.models.spec import model_folder
from pcb_inspection.simulation import CAMERAS, Simulator

KINDS = ([], ["component_missing"], [], ["solder_bridging"], [], ["component_shift"], [], ["lifted_pin"])


def write_stock(folder, seed, camera):
    """Returns which of the boards are defective."""
    simulator = Simulator(500 + seed, CAMERAS[camera])
    count = 4 if camera == "paper" else 24
    recipe = teach((simulator.board(1000 + n).capture for n in range(8)), "assembled", simulator.mm_per_px, name="line")
    model = shutil.copytree(model_folder("assembled"), folder / "model")
    recipe.with_model(model).save(folder / "recipe")
    captures = [simulator.board(number, KINDS[number % len(KINDS)]).capture for number in range(count)]
    np.savez(folder / "stock.npz", color=[c.color for c in captures], depth_m=[c.depth_m for c in captures])
    return [bool(KINDS[number % len(KINDS)]) for number in range(count)]
