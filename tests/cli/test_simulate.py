import json
import shlex

import numpy as np
import pytest
from click.testing import CliRunner

from pcb_inspection.cli.main import main
from pcb_inspection.result import ASSEMBLED_LABELS
from pcb_inspection.simulation import CAMERAS, HARD_CASES, STYLES
from pcb_inspection.training.datasets import read_dataset

pytestmark = pytest.mark.slow


def simulate(out, *options):
    return CliRunner().invoke(main, ["simulate", str(out), "--camera", "small", "--good", "2", "-n", "2", *options])


def test_it_writes_a_set_that_reads_back_with_the_printed_labels(tmp_path):
    result = simulate(tmp_path / "Prüfung 1", "--json", "--defects", "dirt, lifted_pin")
    assert result.exit_code == 0, result.output
    *boards, summary = map(json.loads, result.stdout.splitlines())
    assert [[defect["label"] for defect in board["defects"]] for board in boards] == [
        [],
        [],
        ["dirt", "lifted_pin"],
        [],
    ]

    dataset = read_dataset(summary["out"])
    defective, good = dataset.pairs
    assert (dataset.kind, dataset.mm_per_px) == ("assembled", summary["mm_per_px"])
    assert (defective.labels, good.labels) == (("dirt", "lifted_pin"), ())
    np.testing.assert_allclose(defective.boxes_xyxy, [defect["box_xyxy"] for defect in boards[2]["defects"]], atol=0.02)
    for capture in (good.capture(), good.golden()):
        assert capture.simulated
        assert np.nanmedian(capture.depth_m) == pytest.approx(0.2, abs=0.001)
    assert len({file.read_bytes() for file in tmp_path.rglob("*.png")}) == 4


def test_the_printed_commands_work(tmp_path):
    result = simulate(tmp_path / "my boards", "--good", "4")
    teach, inspect, _ = (shlex.split(line)[1:] for line in result.stdout.splitlines()[-3:])
    taught = CliRunner().invoke(main, teach)
    assert taught.exit_code == 0, taught.output
    assert "0.04 mm/px" in taught.output
    inspected = CliRunner().invoke(main, inspect)
    assert inspected.exit_code == 1, inspected.output


@pytest.mark.parametrize("existing", ["out", "out/notes.txt"])
def test_nothing_is_overwritten(tmp_path, existing):
    file = tmp_path / existing
    file.parent.mkdir(exist_ok=True)
    file.write_text("mine")
    result = simulate(tmp_path / "out")
    assert result.exit_code == 2
    assert "is in use" in result.output
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [file]
    assert file.read_text() == "mine"


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    result = simulate(tmp_path / "file" / "out")
    assert result.exit_code == 2
    assert "cannot write to" in result.output


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--camera", "huge", "no camera 'huge'"),
        ("--style", "pink", "no style 'pink'"),
        ("--defects", "scratch", "no defect 'scratch'"),
        ("--defects", "101", "0 to 100"),
        ("--defects", "missing_qfp,missing_qfp", "no room"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(tmp_path, option, value, message):
    result = simulate(tmp_path / "out", option, value)
    assert result.exit_code == 2
    assert message in result.output
    assert not (tmp_path / "out").exists()


def test_the_help_names_every_choice():
    text = CliRunner().invoke(main, ["simulate", "--help"]).output
    assert [name for name in (*CAMERAS, *STYLES, *HARD_CASES, *ASSEMBLED_LABELS) if name not in text] == []
