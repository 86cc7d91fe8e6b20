"""The package's own API."""

import _thread
import copy
import re
import subprocess
import sys
import threading
from pathlib import Path

import glidefield
import numpy as np
import pytest
from glidefield import Board

ROOT = Path(__file__).parents[2]
R_PENTOMINO = np.array([[0, 1, 1], [1, 1, 0], [0, 1, 0]], dtype=np.uint8)
GLIDER = "bo$2bo$3o!"


def test_an_array_goes_in_and_comes_out():
    board = Board(R_PENTOMINO, rule="B3/S23")
    board.advance(1103)
    assert (board.population, board.generation, board.to_numpy().sum()) == (116, 1103, 116)
    assert board.to_numpy().shape == board.bounds[:1:-1]


@pytest.mark.parametrize("engine", ["auto", "simd", "hashlife", "gpu", "reference"])
def test_life_on_a_torus_is_what_numpy_makes_of_it(engine):
    cells = np.random.default_rng(1).random((64, 128)) < 0.4
    board = Board(cells, board="torus" if engine != "hashlife" else None, engine=engine).advance(5)
    cells = cells if engine != "hashlife" else np.pad(cells, 6)
    for _ in range(5):
        total = sum(np.roll(cells, (y, x), (0, 1)).astype(int) for y in (-1, 0, 1) for x in (-1, 0, 1))
        cells = (total == 3) | (cells & (total == 4))
    assert np.array_equal(board[:, :] if engine != "hashlife" else board[-6:70, -6:134], cells)


@pytest.mark.parametrize("rule", ["B2-a/S12", "345/2/4", "//256", "LifeHistory", "WireWorld", "R3,C5,S4-9,B5-7"])
@pytest.mark.filterwarnings("ignore:Golly opens a pattern under a range rule")
@pytest.mark.parametrize("shape", [(1, 1), (65, 63), (70, 131)])
def test_states_survive_any_family_shape_and_layout(rule, shape, tmp_path):
    cells = np.random.default_rng(2).integers(Board(rule=rule).states, size=shape[::-1]).T
    board = Board(cells, rule, origin=(-7, 2**40))
    assert np.array_equal(board[2**40 : 2**40 + shape[0], -7 : shape[1] - 7], cells)
    board.save(tmp_path / "board.mc")
    again = Board(tmp_path / "board.mc", engine="reference")
    assert np.array_equal(board.advance(3), again.advance(3)) and board.state_counts == again.state_counts


def test_counts_and_places_are_integers_of_any_size():
    board = Board(GLIDER).advance(2**102)
    assert (board.generation, board.bounds, board.engine) == (2**102, (2**100, 2**100, 3, 3), "hashlife")
    assert board[2**100, 2**100 + 1] == 1 and np.array_equal(board, Board(GLIDER))


def test_slices_are_coordinates():
    board = Board(rule="//3")
    board[-2:0, 5:8] = [[1, 0, 2], [0, 1, 0]]
    board[3, 4] = 2
    board[-1, 6:7] = 0
    assert (board.bounds, board[-2, 5:8].tolist(), board[:, 4].tolist()) == ((4, -2, 4, 6), [1, 0, 2], [0] * 5 + [2])
    assert board[0:0, :].shape == (0, 4) and Board().to_numpy().shape == (0, 0)


def test_a_slice_may_be_vast_or_cross_64_bits():
    board = Board(GLIDER)
    board[-(10**6) : 10**6, 0 : 10**6] = 0
    board[0, 2**63 - 2 : 2**63 + 2] = 1
    assert (board.population, board.bounds) == (4, (2**63 - 2, 0, 4, 1))


def test_a_live_background_shows_as_it_is():
    board = Board([[1]], "B0/S").advance(1)
    board[9, 9] = 0
    assert (board.population, board.background, board.differing) == (None, 1, 10)
    assert (board[0, 0], board[9, 9], board[5, 5]) == (0, 0, 1)


def test_names_rules_and_copies():
    board = Board(str(ROOT / "assets/patterns/glider.rle"))
    twin = copy.deepcopy(board)
    twin.name, twin.comments, twin.rule = "Twin", "one\ntwo", "B36/S23:T20,20"
    assert twin.advance(80).to_rle().count("#N Twin\n#C one\n#C two\n") == 1 and twin.bounds == board.bounds
    assert (board.name, repr(board)) == ("Glider", "<Board B3/S23, generation 0, population 5>")


def test_identify_search_and_soup():
    assert Board(GLIDER).identify()["apgcode"] == "xq4_153"
    census = glidefield.search(soups=1, seed="k", engine="simd")
    assert census["objects"] == glidefield.soup("k0").identify()["objects"]
    assert glidefield.search("23/3/8", 1, "k")["objects"] == glidefield.soup("k0", "23/3/8").identify()["objects"]
    assert glidefield.Board("xq4_153").identify()["heat"] == 4
    census = glidefield.search(soups=1, seed="k", symmetry="C2_4")
    assert census["objects"] == glidefield.soup("k0", symmetry="C2_4").identify()["objects"]


@pytest.mark.parametrize("board", [Board(GLIDER), Board(R_PENTOMINO).advance(10**9), Board("AB!", "//3", engine="gpu")])
def test_a_notebook_gets_a_picture(board):
    picture = board._repr_png_()
    assert picture.startswith(b"\x89PNG") and 16 <= int.from_bytes(picture[16:20], "big") <= 500


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (lambda: Board("none.rle"), FileNotFoundError, "none.rle"),
        (lambda: Board("x = 1, y = 1\n3o?!"), ValueError, ":2:3: expected"),
        (lambda: Board(rule="B9/S"), ValueError, "B9/S"),
        (lambda: Board([[2]]), ValueError, "state 2"),
        (lambda: Board([[256]]), ValueError, "0 to 255"),
        (lambda: Board([[0.5]]), ValueError, "whole"),
        (lambda: Board([1, 0]), ValueError, "dimensions"),
        (lambda: Board([["o"]]), TypeError, "numbers"),
        (lambda: Board(np.ones((3, 3)), board="2x2"), ValueError, "fit"),
        (lambda: Board(engine="warp"), ValueError, "warp"),
        (lambda: Board(GLIDER).advance(-1), ValueError, "negative"),
        (lambda: Board(GLIDER).save("/none/a.rle"), FileNotFoundError, "a.rle"),
        (lambda: Board(GLIDER)[0], IndexError, "row and a column"),
        (lambda: Board(board="4x4").__setitem__((4, 0), 1), IndexError, "on the board"),
        (lambda: Board(R_PENTOMINO).advance(10**8).to_numpy(), MemoryError, ""),
        (lambda: Board("2o$o!", "B2/S", engine="simd", memory=1 << 20).advance(10**4), MemoryError, "cap"),
        (lambda: glidefield.search("B0/S"), ValueError, "B0"),
        (lambda: glidefield.search(symmetry="C3"), ValueError, "no symmetry"),
    ],
)
def test_mistakes_raise_real_exceptions(mistake, kind, words):
    with pytest.raises(kind, match=words or None):
        mistake()


def test_an_input_is_not_replaced_by_less(tmp_path):
    path, text = tmp_path / "a.rle", "x = 3, y = 2, rule = LifeHistory\n2AB$2AD!"
    path.write_text(text)
    with pytest.raises(ValueError, match="would lose the states"):
        Board(Board(path).to_numpy() % 2).save(path)
    assert path.read_text() == text


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("rule, states", [("B36/S23", 2), ("LifeHistory", 7), ("345/2/4", 4), ("WireWorld", 4)])
def test_whatever_is_saved_evolves_the_same_or_is_refused(tmp_path, rule, states):
    def evolved(path):
        cells = Board(path).advance(3)[-9:14, -9:14]
        return cells % 2 if "History" in rule else cells

    random, saved = np.random.default_rng(states), 0
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "WireWorld.rule").write_text(
        "@RULE WireWorld\n@TABLE\nn_states:4\nneighborhood:vonNeumann\nsymmetries:permute\n0,1,0,0,0,3\n"
    )
    for number in range(30):
        name = f"{number}.{random.choice(['rle', 'mc', 'cells', 'lif', 'points', 'png'])}"
        source, target = tmp_path / name, tmp_path / random.choice(["", "elsewhere"]) / name
        cells = random.integers(random.integers(2, states + 1), size=(5, 5))
        target.write_text(GLIDER)
        source.write_text(Board(cells, rule, rules=tmp_path).to_rle().split("@RULE")[0])
        expected, old = evolved(source), target.read_bytes()
        try:
            Board(source).save(target)
        except ValueError:
            assert target.read_bytes() == old
        else:
            assert (evolved(target) == expected).all()
            saved += 1
    assert saved >= 5


def test_notices_of_the_golly_module_are_warnings(tmp_path):
    import golly

    (tmp_path / "two.rle").write_text("x = 3, y = 1\n3o!\n" * 2)
    with pytest.warns(UserWarning, match="another starts"):
        golly.load(str(tmp_path / "two.rle"))


def test_our_glife_is_a_last_resort(tmp_path):
    (tmp_path / "glife.py").write_text("rcw = 'theirs'")
    code = f"import golly, sys; sys.path.append({str(tmp_path)!r}); import glife; assert glife.rcw == 'theirs'"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert subprocess.run([sys.executable, "-c", "import glife"], capture_output=True, check=False).returncode == 1


def test_a_refused_slice_changes_nothing():
    board = Board(GLIDER)
    with pytest.raises(ValueError):
        board[:, :] = 2
    assert board.population == 5


@pytest.mark.parametrize("job", ["advance", "identify", "search"])
def test_other_threads_run_and_ctrl_c_is_heeded(job):
    board = Board(np.random.default_rng(3).random((512, 512)) < 0.5, "B34/S34", board="torus")
    endless = {
        "advance": lambda: board.advance(10**15),
        "identify": lambda: board.identify(2**26),
        "search": lambda: glidefield.search(soups=10**15, engine="simd"),
    }
    # The timer's thread could not do this while the job held the GIL.
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        endless[job]()
    assert board.population > 0


@pytest.mark.parametrize("engine", ["simd", "hashlife"])
def test_a_forked_process_steps_a_board_whose_threads_have_started(engine):
    code = f"""
import os, numpy, glidefield
board = glidefield.Board(numpy.random.default_rng(1).random((1024, 1024)) < 0.5, engine="{engine}")
board.advance(256)
child = os.fork()
board.advance(256)
os.write(1, b"%d " % board.population)  # One write, since both processes share the pipe.
child and os.wait()
"""
    counts = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, timeout=60).stdout.split()
    assert len(counts) == 2 and counts[0] == counts[1]


FORKING = """
import multiprocessing, warnings, numpy, glidefield
cells = numpy.random.default_rng(1).random((256, 256)) < 0.5
inherited, unused = (glidefield.Board(cells, engine="gpu").advance(100) for _ in range(2))
def work(_):
    global unused
    del unused
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        counts = [inherited.advance(100).population, glidefield.Board(cells, engine="gpu").advance(200).population]
        census = glidefield.search("B3/S23", 50, "a", engine="gpu")["objects"]
    return counts, census, all("forked" in str(notice.message) for notice in notices) and len(notices) >= 2
with multiprocessing.get_context("fork").Pool(1) as pool:
    [(counts, census, was_told)] = pool.map(work, [0])
assert counts == [inherited.advance(100).population] * 2 and was_told
assert census == glidefield.search("B3/S23", 50, "a", engine="simd")["objects"]
"""


def test_a_fork_of_a_process_that_has_the_gpu_goes_on_with_the_cpu():
    subprocess.run([sys.executable, "-c", FORKING], check=True, timeout=300)


def test_the_stubs_match_the_module(tmp_path):
    told = subprocess.run([sys.executable, "-m", "mypy.stubtest", "glidefield._native"], cwd=tmp_path, check=False)
    assert told.returncode == 0


def test_the_python_of_the_manual_works(tmp_path):
    manual = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in ["python.md", "find.md"])
    blocks = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert len(blocks) >= 3
    for code in [*blocks, (ROOT / "python/examples/densities.py").read_text(encoding="utf-8")]:
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_a_reversible_rule_is_rewound_past_generation_zero():
    board = Board(R_PENTOMINO, rule="M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0")
    assert board.advance(3).rewind(40).generation == -37
    assert board.advance(37).generation == 0 and np.array_equal(board.to_numpy(), R_PENTOMINO)
    with pytest.raises(ValueError, match="cannot run backwards"):
        Board(R_PENTOMINO).rewind()
