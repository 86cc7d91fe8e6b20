"""`glidefield.find`."""

import json
import os
import subprocess

import pytest
from glidefield import Board, find

GLIDER = "bo$2bo$3o!"
BEEHIVE = "b2o$o2bo$b2o!"


def test_a_parent_turns_into_its_child():
    child = Board([[1, 1, 1, 1]], origin=(-9, 4), rule="B36/S23")
    parent = find.parent(child, 2).first()
    assert parent.rule == "B36/S23"
    assert parent.advance(2).bounds == child.bounds and parent.population == 4


def test_the_solutions_are_those_of_the_program():
    search = find.placements(BEEHIVE, ["glider", Board("2o$2o!")], "clears", 60, limit=0, distinct=True, outcomes=True)
    facts = [solution.facts for solution in search]
    options = "--piece glider --piece block --goal clears -g 60 --limit 0 --distinct --outcomes --json"
    command = [os.environ["GLIDEFIELD_PROGRAM"], "find", "placements", "-", *options.split()]
    lines = subprocess.run(command, input=BEEHIVE, capture_output=True, text=True, check=True).stdout.splitlines()
    assert facts and [*facts, {"found": len(facts), "exhausted": search.exhausted}] == list(map(json.loads, lines))
    assert all(solution.board.advance(60).population == 0 for solution in search.solutions)


def test_unknown_cells_are_kept_under_another_rule():
    search = find.still_life(Board([[0, 1, 2, 0], [1, 0, 0, 2], [0, 2, 2, 0]], "LifeHistory"), rule="B36/S23", limit=0)
    assert [(solution.board.rule, solution.board.population) for solution in search] == [("B36/S23", 6)]
    assert search.exhausted


def test_a_search_can_be_watched_and_stopped():
    assert find.periodic((4, 4), 4, (1, 1)).first().identify()["apgcode"] == "xq4_153"
    search = find.periodic((40, 40), 19)
    while search.progress.tried == 0:
        pass
    assert search.progress.partial is not None
    assert search.stop() == [] and not search.exhausted


def test_ships_and_unstable_cells():
    assert [ship["direction"] for ship in find.ships(GLIDER)] == ["south-east"]
    assert find.unstable("2o$o!") == [(1, 1)]


def test_what_cannot_be_searched_is_a_value_error():
    for search in [
        lambda: find.parent(GLIDER, rule="WireWorld"),
        lambda: find.periodic((9999, 9999), 3),
        lambda: find.periodic((5, 5), 3, symmetry="D3"),
        lambda: find.placements(GLIDER, "eater", "win"),
        lambda: find.still_life(GLIDER, seconds=-1),
    ]:
        with pytest.raises(ValueError):
            search().first()
