import json

import pytest

from .running import json_lines, run

pytestmark = pytest.mark.slow


def test_the_simulator_is_scored_and_reported(tmp_path):
    result = run("evaluate", "simulator", "--camera", "small", "--limit", 5, "--condition", "darkened", "-o", tmp_path)
    assert result.exit_code == 0
    assert "5 simulated boards, 20 defects" in result.stdout
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["verdicts"]["defective"]["fail"] == 4
    assert metrics["found"] >= 18
    assert len((tmp_path / "boards.jsonl").read_text().splitlines()) == 5
    assert {path.name for path in tmp_path.glob("*.png")} == {"confusion.png", "mistakes.png", "pr_curves.png"}


def test_deeppcb_is_scored_as_released(deeppcb_sample):
    (metrics,) = json_lines(run("evaluate", deeppcb_sample, "--json"))
    assert (metrics["boards"], metrics["errors"], metrics["simulated"]) == (10, [], False)
    assert metrics["named_share"] > 0.9
    assert metrics["coco"]["map50"] == pytest.approx(metrics["ultralytics"]["map50"], abs=0.02)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent"], "no such file or folder"),
        (["simulator", "--condition", "dark"], "choose one of ordinary, darkened"),
        (["simulator", "--split", "val"], "--split does not apply"),
        ([".", "--camera", "small"], "--camera does not apply"),
    ],
)
def test_bad_usage_is_refused_before_any_work(arguments, cause):
    result = run("evaluate", *arguments)
    assert result.exit_code == 2
    assert cause in result.stderr
