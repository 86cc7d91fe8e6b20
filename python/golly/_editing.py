"""Reading and changing cells, and the selection."""

from __future__ import annotations

from collections.abc import Sequence
from operator import index

from ._cells import plain
from ._state import changed, counts, grid, has_edges, known, link, of_view, rectangle, tiles, view_replies, viewed

MODES = ("or", "copy", "xor", "and", "not")
#: `setcell` buffers three numbers a cell, and sends them once there are more than this.
MOST_BUFFERED = 3 << 14
#: The cache of tiles is emptied once it holds more than this.
MOST_TILES = 1 << 16
cells_set = link.cells


def edit(name: str, numbers: Sequence[int] = (), *texts: str) -> None:
    """Makes a request that changes cells, and waits for it. It may have changed some even if it fails."""
    try:
        link.call(name, numbers, *texts)
    finally:
        changed()


def new(title: str) -> None:
    """Empties the layer, and gives it a name unless that is empty."""
    link.send("new", (), title)
    viewed()
    changed()


def setcell(x: int, y: int, state: int) -> None:
    x, y = index(x), index(y)
    states, left, top, right, bottom = known.grid or grid()
    if not (0 <= state < states and left <= x <= right and top <= y <= bottom):
        # The host words the error.
        return edit("setcell", (x, y, state))
    # A cached tile of 32 × 32 cells is kept up to date, so that `getcell` still needs no request.
    tile = tiles.get((x >> 5, y >> 5))
    if tile is not None:
        tile[(y & 31) << 5 | x & 31] = state
    cells_set.extend((x, y, state | 0))
    known.counts = None
    if len(cells_set) > MOST_BUFFERED:
        link.send("_sync")
        link.flush()


def getcell(x: int, y: int) -> int:
    x, y = index(x), index(y)
    if known.has_edges:
        _, left, top, right, bottom = known.grid or grid()
        if not (left <= x <= right and top <= y <= bottom):
            # The host words the error.
            return int(link.call("getcell", (x, y)))
    tile = tiles.get((x >> 5, y >> 5))
    if tile is None:
        if len(tiles) > MOST_TILES:
            tiles.clear()
        tile = tiles[x >> 5, y >> 5] = link.call("_tile", (x & ~31, y & ~31, 32))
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
    states = grid()[0]
    if len(cell_list) % 2:
        has_good_states = all(0 <= state < states for state in set(plain(cell_list)[2::3]))
    else:
        has_good_states = states == 2 or mode != "xor"
    numbers = [len(cell_list), *cell_list, x0, y0, axx, axy, ayx, ayy]
    # What may fail is waited for, so that the error is raised here.
    if known.has_edges or mode not in MODES or not has_good_states:
        return edit("putcells", numbers, mode)
    link.send("putcells", numbers, mode)
    changed()


def getcells(rect_list: Sequence[int]) -> list[int]:
    return link.call("getcells", rectangle(rect_list)) if len(rect_list) else []


def hash(rect_list: Sequence[int]) -> int:
    """A number that is the same for the same cells, wherever they are."""
    return int(link.call("hash", rectangle(rect_list)))


def getrect() -> list[int]:
    return list(map(int, counts()[2:]))


def select(rect_list: Sequence[int]) -> None:
    _, *rect = numbers = rectangle(rect_list)
    is_sure = not rect or len(rect) == 4 and min(rect[2:]) > 0 and not has_edges()
    request = link.send if is_sure else link.call
    request("select", numbers)
    view_replies["getselrect"] = rect


def getselrect() -> list[int]:
    return list(of_view("getselrect"))


def clear(where: int) -> None:
    """Empties the selection (0), or all outside it (1)."""
    request = link.send if of_view("getselrect") else link.call
    request("clear", (where,))
    changed()


def shrink(remove_if_empty: bool = False) -> None:
    link.call("shrink", (remove_if_empty,))
    viewed()


def randfill(percentage: int) -> None:
    edit("randfill", (percentage,))


def copy() -> None:
    link.call("copy")


def cut() -> None:
    edit("cut")


def getclip() -> list[int]:
    """The width and the height of the pattern on the clipboard, and then its cells."""
    return list(link.call("getclip"))


def paste(x: int, y: int, mode: str) -> None:
    """Pastes the clipboard with its corner at x, y, in the mode `or`, `copy`, `xor` or `and`."""
    edit("paste", (x, y), mode)


def flip(direction: int) -> None:
    """Mirrors the selection left to right (0), or top to bottom (1)."""
    edit("flip", (direction,))


def rotate(direction: int) -> None:
    """Turns the selection clockwise (0) or anticlockwise (1), about its middle."""
    edit("rotate", (direction,))
    viewed()


def evolve(cell_list: Sequence[int], numgens: int) -> list[int]:
    """The cells after so many generations under the layer's rule."""
    cells: list[int] = link.call("evolve", [len(cell_list), *cell_list], f"{index(numgens):d}")
    return cells


def advance(where: int, numgens: int) -> None:
    """Steps what is inside the selection (0) or outside it (1), and leaves the generation as it is."""
    edit("advance", (where, numgens))


def setcursor(string: str) -> str:
    """Chooses a tool, and returns the one before."""
    viewed()
    return str(link.call("setcursor", (), string))


def getcursor() -> str:
    return str(of_view("getcursor"))
