"""A small design in real Gerber, drill and placement files. The placements have another origin."""

import zipfile

import pytest

from pcb_inspection.cad.design import Cad

CHIPS = {
    "R1": (4, 3, 0),
    "R2": (9, 3.5, 90),
    "C1": (19, 4, 0),
    "C2": (4.5, 14, 90),
    "R3": (20, 14.5, 0),
    "C3": (15, 3, 0),
}


def at(x, y):
    return f"X{round(x * 1e6)}Y{round(y * 1e6)}"


def gerber(function, *commands):
    apertures = ["%ADD10R,0.9X0.95*%", "%ADD11R,0.95X0.9*%", "%ADD12R,0.6X1.5*%", "%ADD13C,0.4*%", "%ADD14C,0.1*%"]
    return "\n".join(
        [f"%TF.FileFunction,{function}*%", "%FSLAX46Y46*%", "%MOMM*%", *apertures, "G01*", *commands, "M02*"]
    )


def layers():
    pads, tracks = [], ["D13*"]
    for name, (x, y, turn) in CHIPS.items():
        for pin, side in ((1, -0.8), (2, 0.8)):
            place = at(x, y + side) if turn else at(x + side, y)
            pads.append(f"%TO.P,{name},{pin}*%\nD{11 if turn else 10}*\n{place}D03*\n%TD*%")
    for pin in range(8):
        x, y = (10.095 + 1.27 * pin, 7.4) if pin < 4 else (10.095 + 1.27 * (7 - pin), 12.6)
        pads.append(f"%TO.P,U1,{pin + 1}*%\nD12*\n{at(x, y)}D03*\n%TD*%")
    for line in range(4):
        tracks += [f"{at(1.5, 6 + 1.2 * line)}D02*", f"{at(7.5 - line, 6 + 1.2 * line)}D01*"]
        tracks += [f"{at(16 + 1.5 * line, 6.5)}D02*", f"{at(16 + 1.5 * line, 12 - line)}D01*"]
    tracks += [f"{at(8, 16)}D02*", f"{at(15, 16)}D01*", "G75*", f"G02{at(16, 15)}I0J-1000000D01*", "G01*"]
    edge = ["D14*", f"{at(0, 0)}D02*", *(f"{at(*corner)}D01*" for corner in ((24, 0), (24, 18), (0, 18), (0, 0)))]
    return {
        "a.gbr": gerber("Copper,L1,Top", *pads, *tracks),
        "b.gbr": gerber("Soldermask,Top", *pads),
        "c.gbr": gerber("Profile,NP", *edge),
        "d.gbr": gerber("Copper,L2,Bot", *tracks),
        "holes.drl": "M48\nMETRIC\nT1C1.000\n%\nG90\nG05\nT1\nX1.5Y1.5\nX22.0Y1.5G85X22.5Y1.5\nM30\n",
    }


@pytest.fixture(scope="package")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cad")
    with zipfile.ZipFile(folder / "gerber.zip", "w") as archive:
        for name, text in layers().items():
            archive.writestr(f"fab/{name}", text)
    rows = [f"{name},{x + 100},{y - 50},{turn},top" for name, (x, y, turn) in (CHIPS | {"U1": (12, 10, 0)}).items()]
    (folder / "parts.csv").write_text("\n".join(["Ref,X (mm),Y (mm),Rot,Side", *rows]))
    return folder / "parts.csv", folder / "gerber.zip"


@pytest.fixture(scope="package")
def cad(files):
    return Cad.read(files[:1], files[1:])
