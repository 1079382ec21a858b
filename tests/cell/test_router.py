import itertools

import pytest
import sqlalchemy as sql
from hypothesis import given, settings
from hypothesis import strategies as st

from pcb_inspection.cell.router import Bins, Router
from pcb_inspection.store.database import open_database
from pcb_inspection.store.journal import Journal, Ticket


@pytest.fixture
def journal(tmp_path):
    return Journal(open_database(tmp_path), "line")


def result(number, announced=True, **fields):
    fields = {"announced_ns": [number] * announced, "sequence": number + 1, **fields}
    return Ticket(serial=str(number), board_id=f"id{number}", seen_ns=number, verdict="pass", bin="pass", **fields)


def move_all(router):
    moved = []
    while (ticket := router.next()) and router.start():
        moved.append(ticket.serial)
        router.finish()
    return moved


def test_only_a_pass_goes_to_the_pass_bin():
    bins = Bins(pass_bin="out", fail_bin="scrap", error_bin="scrap")
    assert [bins.bin_for(verdict) for verdict in ("pass", "fail", "error", "PASS", "")] == ["out"] + ["scrap"] * 4
    with pytest.raises(ValueError, match="must differ"):
        Bins(error_bin="pass")


@settings(max_examples=25, deadline=None, derandomize=True)
@given(order=st.permutations(range(5)))
def test_boards_move_in_the_order_of_the_belt_whatever_the_order_of_their_results(tmp_path_factory, order):
    router, moved = Router(Journal(open_database(tmp_path_factory.mktemp("db")), "line"), True), []
    for number in range(5):
        router.announce(str(number), number)
    for number in order:
        router.add(result(number))
        moved += move_all(router)
    assert moved == list("01234")


def test_a_result_may_overtake_its_own_announcement(journal):
    router = Router(journal, True)
    router.add(result(1))
    router.announce("1", 1)
    assert (move_all(router), list(router.line)) == (["1"], [])


@pytest.mark.parametrize(("decision", "moved"), [("retry", ["1", "2"]), ("skip", ["2"]), ("clear", [])])
def test_a_move_that_a_restart_cut_short_waits_for_a_person(journal, decision, moved):
    router = Router(journal, True)
    router.add(result(1))
    router.add(result(2))
    assert router.start()
    router = Router(journal, True)
    assert (router.state, move_all(router)) == ("holding", [])
    assert "say where the first board is" in router.reset("")
    assert router.reset(decision) == ""
    assert move_all(router) == moved
    router.save()
    assert Router(journal, True).state == "idle"


def test_a_board_that_arrived_late_in_its_bin_is_not_moved_again(journal):
    router = Router(journal, True)
    router.add(result(1))
    router.start()
    router.hold("too slow")
    router.finish()
    assert router.state == "holding"
    router.reset("retry")
    assert (move_all(router), router.handled) == ([], 1)


def test_the_result_of_a_board_that_a_person_took_moves_nothing(journal):
    router = Router(journal, True)
    router.announce("1", 1)
    router.hold("jam")
    router.reset("clear")
    router.add(result(1))
    router.add(result(2))
    assert move_all(router) == ["2"]


def test_nothing_moves_while_the_journal_cannot_be_written(journal, tmp_path):
    router = Router(journal, True)
    router.add(result(1))
    with open_database(tmp_path).begin() as connection:
        connection.execute(sql.text("ALTER TABLE moves RENAME TO away"))
    assert (move_all(router), router.fault) == ([], "no such table: moves")
    with open_database(tmp_path).begin() as connection:
        connection.execute(sql.text("ALTER TABLE away RENAME TO moves"))
    assert (move_all(router), router.fault) == (["1"], "")


def test_without_ids_a_restart_of_the_inspector_puts_the_next_board_in_doubt(journal):
    router, numbers = Router(journal, True), itertools.count(1)
    for sequence in (1, 2, 1):
        router.add(result(next(numbers), announced=False, sequence=sequence))
    assert [bool(router.doubt_about(ticket)) for ticket in router.line] == [False, False, True]
