"""The `golly` module and `glife`. `test_program.py` runs all this again under `glidefield script`."""

import random

import golly as g
import numpy
import pytest

# isort: split
import glife

GLIDER = [1, 0, 2, 1, 0, 2, 1, 2, 2, 2]


@pytest.fixture(autouse=True)
def blank():
    g.new("test")
    g.setrule("B3/S23")


def board():
    return g.getcells(g.getrect())


def test_counts_are_strings_and_empty_things_are_empty_lists():
    assert (g.getrect(), g.getselrect(), g.getcells([]), g.empty(), g.getpop()) == ([], [], [], True, "0")
    g.putcells(GLIDER)
    g.run(4000)
    assert (g.getpop(), g.getgen(), g.getgen(","), g.getrect()) == ("5", "4000", "4,000", [1000, 1000, 3, 3])
    g.setgen("-1,000")
    assert g.getgen() == "3000"
    g.reset()
    assert (g.getgen(), board()) == ("0", GLIDER)
    g.setbase(2)
    g.setstep(102)
    g.step()
    assert g.getrect() == [2**100, 2**100, 3, 3]


def test_cell_lists():
    assert g.parse("bo$2bo$3o!") == g.parse("\n.*\n..*\n***") == GLIDER
    assert g.parse("2A$.pB!", 10, 0) == [10, 0, 1, 11, 0, 1, 11, 1, 26]
    assert g.parse("A.B") == [0, 0, 1, 2, 0, 2, 0] and g.parse("3.!") == []
    assert g.transform([1, 2, 3, 4, 5, 6, 0], 10, 20, 0, -1, 1, 0) == [8, 21, 3, 5, 24, 6, 0]
    assert (g.join([1, 2], [3, 4]), g.join([1, 2], [3, 4, 5]), g.join([], [0])) == (
        [1, 2, 3, 4],
        [1, 2, 1, 3, 4, 5, 0],
        [],
    )
    assert g.evolve(GLIDER, 4) == g.transform(GLIDER, 1, 1) and g.empty()


@pytest.mark.parametrize(
    ("mode", "states"),
    [("or", [1, 2, 1, 2]), ("copy", [0, 2, 1, 2]), ("xor", [1, 3, 0, 2]), ("and", [0, 0, 1, 0]), ("not", [3, 1, 2, 1])],
)
def test_putcells_modes(mode, states):
    g.setrule("//4")
    g.putcells([0, 0, 1, 0, 2, 0])
    g.putcells([0, 0, 0, 1, 0, 2, 2, 0, 1, 3, 0, 2, 0], 0, 0, 1, 0, 0, 1, mode)
    assert [g.getcell(x, 0) for x in range(4)] == states


def test_what_is_remembered_never_goes_stale():
    dice, model = random.Random(1), {}
    for _ in range(3000):
        x, y, turn = dice.randint(-40, 40), dice.randint(-3, 3), dice.random()
        if turn < 0.5:
            model[x, y] = dice.randint(0, 1)
            g.setcell(x, y, model[x, y])
        elif turn < 0.55:
            model[x, y] = 1 - model.get((x, y), 0)
            g.putcells([0, 0], x, y, 1, 0, 0, 1, "xor")
        elif turn < 0.6:
            assert int(g.getpop()) == sum(model.values())
        else:
            assert g.getcell(x, y) == model.get((x, y), 0)


@pytest.mark.parametrize("rule", ["B3/S23", "LifeHistory"])
def test_hash_is_gollys(rule):
    g.setrule(rule)
    g.putcells(GLIDER, -5, 9)
    expected = 31415962
    for x, y in zip(GLIDER[0::2], GLIDER[1::2]):
        for number in (y + 1, x + 2, 1)[: 2 if rule == "B3/S23" else 3]:
            expected = (expected * 1000003 ^ number) % 2**32
    assert g.hash([-7, 8, 9, 9]) == (expected + 2**31) % 2**32 - 2**31


def test_rules():
    g.setrule("LifeHistory")
    g.putcells(g.parse("AB20.C!"))
    assert (g.numstates(), g.getrule()) == (7, "LifeHistory")
    g.setrule("b2-a/s12:T10,8")
    assert (board(), g.getrule(), g.getwidth(), g.getheight()) == ([0, 0, 1, 0], "B2-a/S12:T10,8", 10, 8)
    g.setrule("23/3")
    assert (g.getrule(), g.getwidth()) == ("B3/S23", 0)


def test_a_rule_that_a_script_writes_is_found_and_read_again(tmp_path):
    g.setdir("rules", str(tmp_path))
    for state in (1, 2):
        table = f"n_states:3\nneighborhood:vonNeumann\nsymmetries:rotate4\n0,1,0,0,0,{state}\n"
        with open(g.getdir("rules") + "Grow.rule", "w") as file:
            file.write(f"@RULE Grow\n@TABLE\n{table}")
        g.setrule("Grow")
        assert g.evolve([0, 0], 1)[:3] == [0, -1, state]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: g.setrule("B3/S2x"),
        lambda: g.setrule("B1k/S"),
        lambda: g.setcell(0, 0, 2),
        lambda: g.putcells([0, 0, 2]),
        lambda: g.select([0, 0, 0, 1]),
        lambda: g.clear(0),
        lambda: g.open("none.rle"),
        lambda: g.setlayer(5),
        lambda: g.dellayer(),
        lambda: g.setoption("none", 1),
        lambda: (g.setrule("B3/S23:P4,4"), g.putcells([2, 0])),
    ],
)
def test_a_mistake_is_raised_where_it_is_made(mistake):
    with pytest.raises(RuntimeError, match=" error: "):
        mistake()
    assert g.getpop() == "0"


def test_the_selection():
    g.putcells([*GLIDER, 9, 9])
    g.select([-1, 0, 5, 3])
    g.copy()
    assert g.getclip() == [5, 3, *g.transform(GLIDER, 1, 0)]
    g.rotate(0)
    assert (g.getselrect(), board()) == ([0, -1, 3, 5], [*g.parse("o$obo$2o!"), 9, 9])
    g.rotate(1)
    g.flip(0)
    g.flip(1)
    assert board() == [*g.parse("3o$o$bo!"), 9, 9]
    g.shrink()
    g.advance(0, 1)
    assert (board(), g.getgen()) == ([*g.parse("2o$obo!"), 9, 9], "0")
    g.advance(1, 1)
    assert board() == g.parse("2o$obo!")
    g.paste(-1, 0, "xor")
    assert board() == g.parse("o$o$3o!")
    g.paste(-1, 0, "and")
    assert board() == g.parse("2$3o!")
    g.paste(-1, 1, "copy")
    g.clear(1)
    assert board() == [1, 1, 2, 2]
    g.randfill(100)
    g.cut()
    assert g.empty() and g.getclipstr() == "x = 3, y = 3, rule = B3/S23\n3o$3o$3o!\n"


def test_files(tmp_path):
    g.putcells(GLIDER, 5, 6)
    g.save(str(tmp_path / "no extension"), "mc.gz")
    g.store([3, 3, 4, 4], str(tmp_path / "two.rle"))
    assert g.load(str(tmp_path / "two.rle")) == [0, 0, 1, 1]
    g.new("")
    g.open(str(tmp_path / "no extension"))
    assert (g.getrect(), g.getname(), g.getpath()) == ([5, 6, 3, 3], "no extension", str(tmp_path / "no extension"))


def test_layers():
    g.putcells(GLIDER)
    assert (g.duplicate(), g.getpop(), g.addlayer(), g.getpop(), g.numlayers()) == (1, "5", 2, "0", 3)
    g.setrule("//3")
    g.setname("last")
    g.movelayer(2, 0)
    assert (g.getlayer(), [g.getname(at) for at in range(3)]) == (0, ["last", "test", "test"])
    g.setlayer(2)
    g.dellayer()
    assert (g.getlayer(), g.numstates()) == (1, 2)
    g.setlayer(0)
    g.dellayer()
    assert board() == GLIDER


def test_the_view_and_colours():
    g.putcells([0, 0, 5000, 10])
    g.fit()
    assert (g.getpos(), g.getmag(), g.visrect(g.getrect())) == (("2500", "5"), -3, True)
    g.setpos("-1,000,000", "0")
    assert not g.visrect(g.getrect()) and glife.getposint() == (-1000000, 0)
    g.setrule("//4")
    g.setcolors([0, 0, 0, 200, 100, 0])
    g.setcolors([0, 9, 9, 9])
    assert g.getcolors() == [0, 9, 9, 9, 1, 0, 0, 0, 2, 100, 50, 0, 3, 200, 100, 0]


def test_glife():
    glider = glife.pattern("bo$2bo$3o!")
    assert glider[8] == glider(2, 2) and glider[0] is glider and len(glider + glider(9, 0)) == 20
    first, second = (1, 2, glife.rcw), (5, -3, glife.flip_x)
    assert glider(*first)(*second) == glider(*glife.compose(first, second))
    box = glife.getminbox(glider(4, 5, glife.swap_xy))
    assert (box, box.right, box.bottom, glife.rect([]).empty) == ([4, 5, 3, 3], 6, 7, True)
    glider.display("shown", 1, 1)
    assert (g.getname(), g.getrect()) == ("shown", [1, 1, 3, 3])
    assert [glife.validint(text) for text in ("-1,000", "", "1.5", "+")] == [True, False, False, False]


def test_a_rectangle_may_hold_floats():
    g.select([1.5, 2.0, 3, 4])
    assert g.getselrect() == [1, 2, 3, 4]


def test_separators_and_flags_have_gollys_types():
    g.setgen("1234")
    assert (g.getgen(b","), repr(g.empty()), repr(g.visrect([0, 0, 1, 1]))) == ("1,234", "1", "1")


def test_messages_go_to_standard_error(capfd):
    g.note("noted")
    g.show("shown")
    assert capfd.readouterr().err.endswith("shown\n") and g.getstring("Which?", "usual") == "usual"


def test_a_missing_function_is_named():
    with pytest.raises(AttributeError, match="overlay"):
        g.overlay("create 1 1")


def test_a_random_fill_has_every_live_state():
    g.setrule("/2/5")
    g.select([0, 0, 20, 20])
    g.randfill(100)
    assert set(board()[2::3]) == {1, 2, 3, 4} and g.getpop() == "400"


def test_small_integers_of_numpy_are_coordinates():
    assert g.getcell(0, 0) == 0
    g.setcell(numpy.uint8(20), numpy.uint8(20), 1)
    assert (g.getcell(20, 20), g.getcell(20, 4)) == (1, 0)


def test_a_script_that_is_opened_has_its_own_folder(tmp_path):
    (tmp_path / "beside.py").write_text("CELL = [7, 8]")
    (tmp_path / "main.py").write_text("import beside, golly\ngolly.putcells(beside.CELL)\nopen('beside.py').close()")
    g.open(str(tmp_path / "main.py"))
    assert board() == [7, 8]


def test_a_rule_brings_its_algorithm():
    g.setalgo("Generations")
    g.setrule("WireWorld")
    assert g.getalgo() == "RuleLoader"
