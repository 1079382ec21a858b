import csv
import re

import pytest

from pcb_inspection.store.decisions import decide

from ..cli.running import run
from .conftest import HOSTILE

pytestmark = pytest.mark.slow


def report(shift, out, *options):
    assert run("report", "--records", shift.folder, "-o", out, *options).exit_code == 0
    return out.read_text("utf-8-sig")


def test_a_report_needs_nothing_else_and_keeps_a_serial_as_text(shift, tmp_path):
    for name, options, pictures in (("shift", ["--hours", 8], 5 * 4 + 1), ("board", [HOSTILE], 2 * 4 + 1)):
        text = report(shift, tmp_path / f"{name}.html", *options)
        assert [link[:11] for link in re.findall(r'(?:src|href)="([^"]*)"', text)] == ["data:image/"] * pictures
        assert ("&lt;img src=x" in text, "<img src=x" in text, "<script" in text) == (True, False, False)


def test_a_spreadsheet_has_both_verdicts_and_no_formula(shift, tmp_path):
    decide(shift.records.engine, shift.ids[HOSTILE], 0, 0, "confirmed", "dirt", "@night")
    boards = list(csv.DictReader(report(shift, tmp_path / "boards.csv").splitlines()))
    assert [row["serial"] for row in boards] == [*list(shift.ids)[:-1], "'" + HOSTILE]
    first, second = csv.DictReader(report(shift, tmp_path / "d.csv", HOSTILE, "--rows", "defects").splitlines())
    assert (first["decision"], first["operator_label"], first["operator"]) == ("confirmed", "dirt", "'@night")
    assert (first["label"] != "dirt", second["decision"]) == (True, "open")
    assert min(float(row["height_change_mm"]) for row in (first, second)) < 0
    assert len(report(shift, tmp_path / "none.csv", "--until", "2020-01-01").splitlines()) == 1


def test_nothing_is_overwritten_or_made_up(shift, tmp_path):
    report(shift, tmp_path / "a.html")
    for options, cause in (
        (["--records", shift.folder, "-o", tmp_path / "a.html"], "exists"),
        (["--records", shift.folder, "-o", tmp_path / "b.html", "NOBODY"], "no record of the board"),
        (["--records", tmp_path / "misspelt"], "holds no records"),
    ):
        assert cause in run("report", *options).stderr
