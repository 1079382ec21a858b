import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcb_inspection.cad.placements import read_placements
from pcb_inspection.errors import InputError

from ..cli.running import json_lines, run

PARTS = [("C1", 25.4, -12.7, 90, "top"), ("U2", 2.54, 38.1, -45, "bottom")]
FORMS = {
    "kicad.pos": "## Unit = mm, Angle = deg.\n# Ref Val Package PosX PosY Rot Side\n"
    "C1   C_0603  25.4000 -12.7000 90.0 top\nU2 LM 317 SOT 2.54 38.1 -45 bottom\n## End\n",
    "inches.pos": "## Unit = inches\n# Ref Val PosX PosY Rot Side\nC1 1u 1.0 -0.5 90 top\nU2 x 0.1 1.5 -45 bottom",
    "altium.txt": "Units used: mil\n\nDesignator Comment Layer Center-X(mil) Center-Y(mil) Rotation Description\n"
    'C1 "1 µF" TopLayer 1000.000 -500.000 90 ""\nU2 LM317 BottomLayer 100.000 1500.000 -45 "a, b; c"\n',
    "old_altium.txt": "Designator Footprint Mid X Mid Y Ref X Ref Y TB Rotation Comment\n"
    "C1 0603 1000mil -500mil 0mil 0mil T 90.00 1 uF\nU2 SOT 100mil 1500mil 0mil 0mil B -45.00 LM317\n",
    "easyeda.csv": '"Designator","Ref X","Ref Y","Mid X","Mid Y","Layer","Rotation","Name"\n'
    '"C1","0mm","0mm","25.4mm","-12.7mm","T","90","a"\n"U2","0mm","0mm","2.54mm","38.1mm","B","-45","b"\n',
    "german.csv": "sep=;\nNetzteil, Stück 2;;\n\nDesignator;X [mm];Y [mm];Rotation;Side\n"
    "C1;25,4;\u221212,7;90°;TOP\n;;;;\nU2; 2,54;38,1;-45;Bottom\n",
    "thousands.csv": 'RefDes,X (mil),Y (mil),Angle,Layer\nC1,"1,000.0",-500.0,90,F.Cu\nU2,100.0,"1,500.0",-45,B.Cu\n',
    "units.csv": "Ref,X,Y,Rot,Side\n,mil,mil,deg,\nC1,1000,-500,90,top\nU2,100,1500,-45,bottom\nTotal,1100,1000,45,\n",
    "tabs.tsv": "Ref\tMid X\tMid Y\tRot\tSide\nC1\t25,4 mm\t-12,7 mm\t90\ttop\nU2\t0,1 in\t1,5 in\t-45\tbottom\n",
}


def read(tmp_path, name, text, encoding="utf-8", unit=None):
    (tmp_path / name).write_bytes(text.encode(encoding, "replace"))
    return [tuple(vars(part).values())[:5] for part in read_placements(tmp_path / name, unit)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_parts(tmp_path, name, encoding):
    text = FORMS[name].replace("\u2212", "-") if encoding == "cp1252" else FORMS[name]
    assert read(tmp_path, name, text.replace("\n", "\r\n"), encoding) == PARTS


def test_eagles_files_have_no_headings_and_their_side_is_in_the_name(tmp_path):
    assert read(tmp_path, "a.mnb", "U2  2.54 38.10 315 PTR1B1,27 B1,27\n") == [("U2", 2.54, 38.1, 315, "bottom")]


def test_an_ambiguous_unit_is_asked_for(tmp_path):
    text = "Designator,X,Y,Rotation\nC1,100,50,0\nC2,300,250,0\n"
    with pytest.raises(InputError, match="--unit mm, --unit mil"):
        read(tmp_path, "a.csv", text)
    assert read(tmp_path, "a.csv", text, unit="mil")[0] == ("C1", 2.54, 1.27, 0, "top")
    with pytest.raises(InputError, match="says that it is in mm"):
        read(tmp_path, "a.pos", FORMS["kicad.pos"], unit="mil")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sets(st.tuples(st.integers(0, 60), st.integers(0, 40)), min_size=8), st.sampled_from([1, 0.0254, 25.4]))
def test_a_file_without_a_unit_is_never_misread(tmp_path_factory, places, mm_in_unit):
    rows = [f"R{x}_{y},{1.5 * x / mm_in_unit:.4f},{1.5 * y / mm_in_unit:.4f}" for x, y in sorted(places)]
    try:
        parts = read(tmp_path_factory.mktemp("units"), "a.csv", "\n".join(["Ref,X,Y", *rows]))
    except InputError:
        return
    assert [part[1:3] for part in parts] == [(1.5 * x, 1.5 * y) for x, y in sorted(places)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("C2,1,5,2,5,0,top", "more cells than headings"),
        ("C2,,2.5,0,top", "x is '', not a number"),
        ("C2,nan,2.5,0,top", "not a number"),
        ('C2,"1,5",2.5,0,top', "decimal point"),
        ("C2,1.5,2.5,0,left", "neither top nor bottom"),
        ("C2", "not a number"),
        ('"C2,1.5,2.5,0,top', "quotation mark"),
    ],
)
def test_a_wrong_row_is_named_by_its_line(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"a.csv:3: .*{cause}"):
        read(tmp_path, "a.csv", f"Ref,X (mm),Y (mm),Rot,Side\nC1,1.5,2.5,0,top\n{row}\nC3,5.5,5.5,0,top\n")


@pytest.mark.parametrize(
    ("path", "count", "first"),
    [
        ("altium_wulpus_adapter/Pick Place for PCB1.txt", 16, ("R8", -3, 8.75, 180, "top")),
        ("eagle_snappergps/snappergps_1_0_0.mnt", 63, ("C1", 23.24, 26.29, 0, "top")),
        ("eagle_snappergps/snappergps_1_0_0.mnb", 5, ("GND", 25.65, 19.3, 0, "bottom")),
        ("easyeda_usb_kvm/PickAndPlace.csv", 75, ("D3", 9.017, 18.161, 90, "top")),
        ("kicad_pslab_mini/JLCPCB_SMT_CPL.csv", 158, ("ANT1", 81.1, -84.45, 90, "top")),
        ("kicad_pslab_pos/PSLab-top.pos", 125, ("C1", 2.35, 31.63, 0, "top")),
        ("kicad_pslab_pos/PSLab-bottom.pos", 1, ("U15", 8.54, 24.83, 90, "bottom")),
        ("kicad_pslab_v6/PositionFile.csv", 184, ("C1", 162.6, -87.872, 0, "top")),
    ],
)
def test_real_files_load_as_their_tools_wrote_them(data_folder, path, count, first):
    parts = json_lines(run("placements", data_folder / "cad" / path, "--json"))
    names = ("designator", "x_mm", "y_mm", "rotation_deg", "side")
    assert (len(parts), tuple(parts[0][name] for name in names)) == (count, pytest.approx(first, abs=1e-4))
