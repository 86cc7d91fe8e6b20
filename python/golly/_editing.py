"""Reading and changing cells, and the selection."""

from __future__ import annotations

import random
from collections.abc import Sequence
from operator import index

from ._cells import each, padded, plain, to_rle, transform
from ._state import changed, checked_rect, counts, fail, grid, known, layer, link, tiles
from ._user import getclipstr, setclipstr

MODES = ("or", "copy", "xor", "and", "not")
#: `setcell` buffers three numbers a cell, and sends them once there are more than this.
MOST_BUFFERED = 3 << 14
#: The cache of tiles is emptied once it holds more than this.
MOST_TILES = 1 << 16
cells_set = link.cells
seeds = random.Random()


def new(title: str) -> None:
    """Empties the layer, and gives it a name unless that is empty."""
    link.send("new", (), title)
    current = layer()
    current.base = None
    current.exponent = 0
    known.selection = []
    if current.outlook is not None:
        current.outlook[:2] = 0, 0
    changed()


def setcell(x: int, y: int, state: int) -> None:
    x, y = index(x), index(y)
    states, left, top, right, bottom, _, _ = known.grid or grid()
    if not (0 <= state < states and left <= x <= right and top <= y <= bottom):
        raise fail("setcell", "the cell is outside the grid" if 0 <= state < states else "the state is out of range")
    # A cached tile of 32 × 32 cells is kept up to date, so that `getcell` still needs no request.
    tile = tiles.get((x >> 5, y >> 5))
    if tile is not None:
        tile[(y & 31) << 5 | x & 31] = state
    cells_set.extend((x, y, state | 0))
    known.counts = None
    if len(cells_set) > MOST_BUFFERED or known.updates_itself:
        link.send("update" if known.updates_itself else "sync")
        link.flush()


def getcell(x: int, y: int) -> int:
    x, y = index(x), index(y)
    tile = tiles.get((x >> 5, y >> 5))
    if tile is None:
        if len(tiles) > MOST_TILES:
            tiles.clear()
        tile = tiles[x >> 5, y >> 5] = bytearray(link.call("tile", (x & ~31, y & ~31, 32, 32))[1])
    return tile[(y & 31) << 5 | x & 31]


def putcells(
    cell_list: Sequence[int],
    x0: int = 0,
    y0: int = 0,
    axx: int = 1,
    axy: int = 0,
    ayx: int = 0,
    ayy: int = 1,
    mode: str = "or",
) -> None:
    """Puts cells on the board, transformed, in the mode `or`, `copy`, `xor`, `and` or `not`."""
    if mode.lower() not in MODES:
        raise fail("putcells", f"{mode!r} is not a mode")
    moves = (x0, y0, axx, axy, ayx, ayy) != (0, 0, 1, 0, 0, 1)
    cells = transform(cell_list, x0, y0, axx, axy, ayx, ayy) if moves else plain(cell_list)
    states, *_, width, height = grid()
    # What may fail is waited for, so that the error is raised here.
    may_fail = width or height or len(cells) % 2 and not all(0 <= state < states for state in set(cells[2::3]))
    request = link.call if may_fail else link.send
    request("putcells", cells, mode.lower())
    changed()


def getcells(rect_list: Sequence[int]) -> list[int]:
    return link.call("getcells", checked_rect("getcells", rect_list))[0] if len(rect_list) else []


def hash(rect_list: Sequence[int]) -> int:
    """A number that is the same for the same cells, wherever they are."""
    return link.call("hash", checked_rect("hash", rect_list))[0][0]


def getrect() -> list[int]:
    return counts()[2:]


def select(rect_list: Sequence[int]) -> None:
    rect = checked_rect("select", rect_list) if len(rect_list) else []
    link.send("select", rect)
    known.selection = rect


def getselrect() -> list[int]:
    if known.selection is None:
        known.selection = link.integers("selection")
    return known.selection[:]


def selected(name: str) -> list[int]:
    """The selection, without which the function `name` fails."""
    rect = getselrect()
    if not rect:
        raise fail(name, "there is no selection")
    return rect


def clear(where: int) -> None:
    """Empties the selection (0), or all outside it (1)."""
    link.send("crop" if where else "clear", selected("clear"))
    changed()


def shrink(remove_if_empty: bool = False) -> None:
    tight = link.integers("shrink", selected("shrink"))
    if tight or remove_if_empty:
        select(tight)


def randfill(percentage: int) -> None:
    if not 1 <= percentage <= 100:
        raise fail("randfill", "the percentage must be from 1 to 100")
    link.call("randfill", [*selected("randfill"), percentage, seeds.getrandbits(63)])
    changed()


def copy() -> None:
    rect = selected("copy")
    setclipstr(to_rle(getcells(rect), rect, link.text("getrule")))


def cut() -> None:
    copy()
    clear(0)


def getclip() -> list[int]:
    """The width and the height of the pattern on the clipboard, and then its cells."""
    text = getclipstr()
    if not text.strip():
        raise fail("getclip", "there is no pattern on the clipboard")
    return link.call("read", (), text)[0]


def within(cells: Sequence[int], rect: Sequence[int]) -> list[int]:
    """The cells that lie inside a rectangle."""
    x, y, width, height = rect
    inside = (cell for cell in each(cells) if x <= cell[0] < x + width and y <= cell[1] < y + height)
    return padded([number for cell in inside for number in cell])


def paste(x: int, y: int, mode: str) -> None:
    """Pastes the clipboard with its corner at x, y, in the mode `or`, `copy`, `xor` or `and`."""
    mode = mode.lower()
    if mode not in MODES[:4]:
        raise fail("paste", f"{mode!r} is not a mode")
    width, height, *clip = getclip()
    states, left, top, right, bottom, _, _ = grid()
    cells = [(x + dx, y + dy, min(state, states - 1)) for dx, dy, state in each(clip)]
    cells = [cell for cell in cells if left <= cell[0] <= right and top <= cell[1] <= bottom]
    if mode in ("copy", "and") and width:
        if mode == "and":
            cells = [cell for cell in cells if getcell(cell[0], cell[1]) == cell[2]]
        link.send("clear", (x, y, width, height))
    putcells(padded([number for cell in cells for number in cell]), mode="xor" if mode == "xor" else "or")


def flip(direction: int) -> None:
    """Mirrors the selection left to right (0), or top to bottom (1)."""
    x, y, width, height = rect = selected("flip")
    cells = getcells(rect)
    clear(0)
    if direction:
        putcells(cells, 0, 2 * y + height - 1, 1, 0, 0, -1)
    else:
        putcells(cells, 2 * x + width - 1, 0, -1, 0, 0, 1)


def rotate(direction: int) -> None:
    """Turns the selection clockwise (0) or anticlockwise (1), about its middle."""
    x, y, width, height = rect = selected("rotate")
    shift = (width - 1) // 2 - (height - 1) // 2
    left, top, _, _ = turned = checked_rect("rotate", [x + shift, y - shift, height, width])
    cells = getcells(rect)
    clear(0)
    select(turned)
    clear(0)
    if direction:
        putcells(cells, left - y, top + x + width - 1, 0, 1, -1, 0)
    else:
        putcells(cells, left + y + height - 1, top - x, 0, -1, 1, 0)


def evolve(cell_list: Sequence[int], numgens: int) -> list[int]:
    """The cells after so many generations under the layer's rule."""
    if numgens < 0:
        raise fail("evolve", "the number of generations is negative")
    return link.call("evolve", plain(cell_list), f"{numgens:d}")[0]


def advance(where: int, numgens: int) -> None:
    """Steps what is inside the selection (0) or outside it (1), and leaves the generation as it is."""
    rect = selected("advance")
    for _ in range(numgens):
        inside = getcells(rect)
        clear(0)
        if where:
            outside = evolve(getcells(getrect()), 1)
            clear(1)
            putcells(outside)
            clear(0)
        putcells(inside if where else within(evolve(inside, 1), rect))


def setcursor(string: str) -> str:
    if string not in ("Draw", "Pick", "Select", "Move", "Zoom In", "Zoom Out"):
        raise fail("setcursor", f"{string!r} is not a cursor")
    old = layer().cursor
    layer().cursor = string
    link.send("cursor", (), string)
    return old


def getcursor() -> str:
    return layer().cursor
