import pytest
from click.testing import CliRunner

from pcb_inspection.cli.main import main
from pcb_inspection.review.server import create_app
from pcb_inspection.review.users import Users

from ..cli.running import run

OWN = {"Origin": "http://localhost"}


def test_it_does_not_start_on_another_address_without_a_login(tmp_path):
    (tmp_path / "nobody.json").write_text("{}")
    for options in ((), ("--users", tmp_path / "nobody.json"), ("--users", tmp_path / "missing.json")):
        result = run("review", "--records", tmp_path, "--host", "0.0.0.0", *options)
        assert (result.exit_code, "--add-user" in result.stderr) == (2, True)


@pytest.mark.slow
def test_a_rebound_name_or_another_origin_is_refused(shift):
    client, url = create_app(shift.folder).test_client(), f"/review/{shift.ids['STAIN']}/0"
    decision = {"seen": 0, "decision": "confirmed"}
    assert client.get("/boards.csv", headers={"Host": "rebound.example"}).status_code == 403
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://localhost:8000"}):
        assert client.post(url, json=decision, headers=headers).status_code == 403
    assert client.post(url, json=decision, headers=OWN).status_code == 200


@pytest.mark.slow
def test_with_users_every_address_needs_a_login_that_still_holds(shift, tmp_path):
    path = tmp_path / "users.json"
    CliRunner().invoke(main, ["review", "--users", str(path), "--add-user", "night"], input="long enough\n" * 2)
    assert (path.stat().st_mode & 0o077, "long enough" in path.read_text()) == (0, False)
    app = create_app(shift.folder, users=Users(path))
    client = app.test_client()
    for rule in app.url_map.iter_rules():
        if rule.endpoint not in ("static", "log_in"):
            url = rule.build(dict.fromkeys(rule.arguments, 1) | {"table": "boards"})[1]
            assert client.open(url, method="GET" if "GET" in rule.methods else "POST", headers=OWN).status_code == 401
    for name, password, status in (("day", "long enough", 401), ("night", "wrong", 401), ("night", "long enough", 302)):
        assert client.post("/login", data={"name": name, "password": password}, headers=OWN).status_code == status
    assert client.get("/boards.csv").status_code == 200
    Users(path).add("night", "another one")
    assert client.get("/boards.csv").status_code == 401


@pytest.mark.parametrize(
    "url",
    ["/", "/review", "/improve", "/trends", "/search?serial=%00", "/report.html", "/parts.csv", "/trends?hours=-5"],
)
def test_every_tab_works_before_the_first_board(tmp_path, url):
    assert create_app(tmp_path).test_client().get(url).status_code == 200


@pytest.mark.parametrize("url", ["/trends?since=soon", "/trends?hours=1e99", "/review/0", "/evidence/0/0/golden"])
def test_a_wrong_address_gets_a_message(tmp_path, url):
    response = create_app(tmp_path).test_client().get(url)
    assert (response.status_code in (400, 404), bool(response.json["message"])) == (True, True)
