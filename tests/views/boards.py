"""A 2×2 panel that takes four views of the small camera."""

from functools import cache

from pcb_inspection.cad.design import Cad
from pcb_inspection.simulation import CAMERAS, Simulator
from pcb_inspection.simulation.chance import Chance
from pcb_inspection.simulation.designs import panel_of, seeded_design
from pcb_inspection.simulation.shapes import Group, Pose, disc
from pcb_inspection.teaching.panel import Panel
from pcb_inspection.views.teaching import teach_views

SIM = Simulator(0, CAMERAS["small"], design=panel_of(seeded_design(23 + 18j, Chance("unit")), 2, 2))


def views(seed, alter=None):
    return [board.capture for board in SIM.views(seed, alter=alter)]


@cache
def panel_recipe():
    good = [views(100 + seed) for seed in range(5)]
    mark = SIM.design.marks[0] + SIM.design.size / 2
    panel, cad = Panel(2, 2, mark_mm=(mark.real, mark.imag)), Cad(SIM.design.placements())
    return teach_views(
        lambda i: [board[i] for board in good], SIM.view_centers_mm, SIM.mm_per_px, name="p", panel=panel, cad=cad
    )


def dirt_at(*places):
    return lambda assembly: assembly.extras.extend(
        Group([disc(0j, 0.6, (0.1, 0.9, 0.9, 0.2), 0.03)], Pose(p)) for p in places
    )


def scrapping(*units):
    """They are marked with ink, and get no parts."""

    def alter(assembly):
        count = len(assembly.mounted) // 4
        for unit in units:
            assembly.extras.append(Group([disc(SIM.design.marks[unit - 1], 1.6, "plastic", 0.02)]))
            for item in assembly.mounted[(unit - 1) * count : unit * count]:
                item.present = False

    return alter
