"""The main flows, in headless Chromium."""

import pytest
from flask import Flask

from pcb_inspection import Inspector, Recipe
from pcb_inspection.review.listing import reviewed
from pcb_inspection.review.server import create_app
from pcb_inspection.review.users import Users
from pcb_inspection.store.record import Record
from pcb_inspection.training.datasets import read_dataset

from .conftest import HOSTILE, dotted

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

pytestmark = pytest.mark.slow


def press(page, *keys):
    page.wait_for_load_state()
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_selector("body[aria-busy=false]")


def words_on(shift, serial):
    (board,) = reviewed(shift.records, [shift.records.get(shift.ids[serial])])
    return [board.word_on(number) for number in range(len(board.record.defects))]


def test_live_follows_the_line_and_shows_a_serial_as_text(new_page, site, shift):
    page = new_page()
    page.goto(site)
    expect(page.locator(".verdict")).to_contain_text(f"✕ FAIL {HOSTILE}")
    expect(page.locator("main .alarm")).to_contain_text("The line is not running")
    expect(page.locator(".figure", has_text="first-pass yield")).to_contain_text("50.00%")
    shift.records.add(Record(station="line", serial="NEXT", verdict="error", reason="too_dark"))
    expect(page.locator(".verdict")).to_contain_text("! ERROR NEXT")
    expect(page.locator("main")).to_contain_text("Check the lamps")
    page.context.set_offline(True)
    expect(page.locator("#offline")).to_be_visible()


def test_one_key_decides_and_undo_goes_back_across_boards(new_page, site, shift):
    page = new_page()
    page.goto(f"{site}/review")
    page.fill("#operator", "Früh 1")
    page.keyboard.press("Enter")
    page.wait_for_function("[...document.querySelectorAll('.defect:not([hidden]) img')].every(i => i.naturalWidth)")
    assert page.locator(".defect:visible img").count() == 4
    press(page, "+", "b")
    expect(page.locator(".defect:visible .captured img[src$=golden]")).to_be_visible()
    assert page.locator(".defect:visible .zoomed").first.evaluate("e => e.style.transform") == "scale(1.5)"
    machine = words_on(shift, HOSTILE)
    press(page, "c", "5")
    assert words_on(shift, HOSTILE) == [("confirmed", machine[0][1]), ("confirmed", "dirt")]
    expect(page.locator("article h1")).to_contain_text("STAIN")
    press(page, "f", "z", "z")
    assert (words_on(shift, "STAIN")[0][0], words_on(shift, HOSTILE)[1]) == ("open", machine[1])
    expect(page.locator(".defect:visible dl")).to_contain_text("Früh 1")
    assert [d.label for d in shift.records.get(shift.ids[HOSTILE]).defects] == [label for _, label in machine]


def test_two_operators_do_not_overwrite_each_other(new_page, site, shift):
    first, second = new_page(), new_page()
    for page in (first, second):
        page.goto(f"{site}/review/{shift.ids['STAIN']}")
    press(first, "c")
    press(second, "f")
    expect(second.locator("#toast")).to_contain_text("has meanwhile marked this defect confirmed")
    assert words_on(shift, "STAIN")[0][0] == "confirmed"


def test_a_false_call_becomes_a_variant_but_not_a_region_that_hides_a_defect(new_page, site, shift, sim):
    page = new_page()
    for serial, key in (("STAIN", "c"), ("DOT-1", "f")):
        page.goto(f"{site}/review/{shift.ids[serial]}")
        press(page, key)
    page.click("text=Improve")
    page.click(".thumbnails a")
    spot = page.locator(".spot rect").bounding_box()
    drawn = page.input_value("[name=box_xyxy]")
    page.mouse.move(spot["x"] - 15, spot["y"] - 15)
    page.mouse.down()
    page.mouse.move(spot["x"] + spot["width"] + 15, spot["y"] + spot["height"] + 15)
    page.mouse.up()
    assert page.input_value("[name=box_xyxy]") != drawn
    page.check("[value=ignore]")
    page.click("text=Replay the stored boards")
    expect(page.locator("main .alarm")).to_contain_text("Refused: it would let a confirmed defect through STAIN")
    assert page.request.post(f"{page.url}/accept", headers={"Origin": site}).status == 400

    page.goto(f"{site}/improve/{shift.ids['DOT-1']}/0")
    page.click("text=Replay the stored boards")
    expect(page.locator("main h1")).to_contain_text("2 of 9 stored boards would change")
    assert not (shift.recipe / "revisions" / "0002.json").exists()
    page.click("text=Save the revision")
    expect(page.locator("#toast")).to_contain_text("Saved as revision 2")
    inspector = Inspector(Recipe.load(shift.recipe))
    captures = dotted(sim.board(20)), dotted(sim.board(21), (200, 30, 220))
    assert [inspector.inspect(capture).verdict for capture in captures] == ["pass", "fail"]


def test_teaching_and_exporting(new_page, site, shift, sim):
    page = new_page()
    page.goto(f"{site}/review")
    press(page, "c", "c", "5", "f")
    page.goto(f"{site}/improve")
    page.click("button:text('Export')")
    expect(page.locator("main h1")).to_contain_text("3 boards are exported")
    dataset = read_dataset(page.locator("code").first.inner_text(), "all")
    assert [sorted(pair.labels) for pair in dataset.pairs] == [[], ["dirt"], ["component_missing", "solder_bridging"]]
    assert Inspector(Recipe.load(shift.recipe)).inspect(dataset.pairs[0].golden()).verdict == "pass"

    page.goto(f"{site}/improve")
    page.fill("[name=name]", "../elsewhere")
    page.click("button:text('Teach')")
    expect(page.locator("#toast")).to_contain_text("name")
    page.fill("[name=name]", "small 2")
    page.click("button:text('Teach')")
    expect(page.locator("main h1")).to_contain_text("small 2 is taught")
    inspector = Inspector(Recipe.load(shift.recipe.with_name("small 2")))
    assert inspector.inspect(sim.board(20, ["component_missing"]).capture).verdict == "fail"


def test_trends_and_search(new_page, site):
    page = new_page()
    page.goto(f"{site}/review")
    press(page, "c", "c", "c", "f")
    page.click("text=Trends")
    page.select_option("[name=hours]", "8")
    page.wait_for_url("**hours=8**")
    expect(page.locator(".figure", has_text="false-call rate")).to_contain_text("12.50%")
    assert sum(map(int, page.locator(".heat rect title").all_text_contents())) == 4
    page.fill("[name=serial]", "dot-")
    page.keyboard.press("Enter")
    expect(page.locator("main tr")).to_have_count(2)


def test_another_site_can_neither_read_nor_change_anything(new_page, site, shift, serve):
    other = Flask("other")
    other.get("/")(lambda: "<body>")
    page, board = new_page(), shift.ids["STAIN"]
    page.goto(serve(other))
    script = """async ([site, board]) => {
        const body = JSON.stringify({seen: 0, decision: "false_call"});
        const image = Object.assign(new Image(), {src: `${site}/evidence/${board}/0/captured`});
        const tries = Promise.allSettled([fetch(`${site}/boards.csv`), image.decode()]);
        await fetch(`${site}/review/${board}/0`, {method: "POST", mode: "no-cors", body}).catch(() => {});
        return (await tries).map((outcome) => outcome.status);
    }"""
    assert page.evaluate(script, [site, board]) == ["rejected", "rejected"]
    assert words_on(shift, "STAIN")[0][0] == "open"


def test_logging_in(new_page, shift, serve, tmp_path):
    (users := Users(tmp_path / "users.json")).add("night", "long enough")
    page = new_page()
    page.goto(serve(create_app(shift.folder, users=users)) + "/review")
    page.fill("[name=name]", "night")
    page.fill("[name=password]", "long enough")
    page.keyboard.press("Enter")
    page.click("text=Review")
    page.wait_for_url("**/review")
    press(page, "c")
    assert reviewed(shift.records, [shift.records.get(shift.ids[HOSTILE])])[0].history[0].who == "night"
    page.click("text=Log out")
    expect(page.locator("[name=password]")).to_be_visible()
