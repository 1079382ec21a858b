"""Boards through a real station, without ROS."""

from pcb_inspection.cameras.recording import boards_in
from pcb_inspection.cell.recipes import Changeover, RecipeSettings
from pcb_inspection.cell.station import Station

from ..cameras.messages import image


def board_of(capture):
    (board,) = boards_in([("color", 1, image(capture.color, "bgr8")), ("depth", 1, image(capture.depth_m, "32FC1"))])
    return board


def work_through(station, *boards):
    station.active = True
    for board in boards:
        station.submit(board)
    station.load_recipe("").exception()  # returns when everything before it is done
    station.close(60)


def inspected(recipe_folder, *captures):
    delivered = []
    station = Station(Changeover(RecipeSettings(recipe=str(recipe_folder))), delivered.append)
    work_through(station, *map(board_of, captures))
    return delivered
