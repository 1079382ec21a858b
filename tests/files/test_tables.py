import pytest

from pcb_inspection.errors import InputError
from pcb_inspection.files.tables import read_table


@pytest.mark.parametrize("cell", ["#N/A", "#REF!", "#DIV/0!", "#NAME?", '"#WERT!"'])
def test_a_spreadsheets_error_is_no_comment(tmp_path, cell):
    (path := tmp_path / "points.csv").write_text(f"u,v\n# touched on Monday\n#5,6\n1,2\n{cell},4\n")
    good, bad = read_table(path, ("u", "v"))
    assert good.number("u") == 1
    with pytest.raises(InputError, match=r"points.csv:5: u is '#"):
        bad.number("u")
