"""Golly's cell lists, which are flat lists of integers.

A list of even length holds an x and a y for each cell. A list of odd length holds an x, a y and a state for each, and
ends in an extra 0 if its length would otherwise be even.

`transform` and `join` repeat those of `src/script/cell_list.rs`, because for the usual short list a request would take
ten times as long as the work.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

from ._state import link

#: `parse` remembers its results for texts shorter than this.
LONGEST_CACHED = 4096


def plain(cells: Sequence[int]) -> list[int]:
    """A list as it is stored, since a `glife.pattern` gives its own meaning to indexing."""
    return cells if type(cells) is list else list(cells)


def padded(triples: list[int]) -> list[int]:
    """Makes the length of a list with states odd, unless it is empty."""
    return [*triples, 0] if triples and len(triples) % 2 == 0 else triples


def each(cells: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """The x, y and state of each cell."""
    cells = plain(cells)
    if len(cells) % 2:
        return zip(cells[0::3], cells[1::3], cells[2::3])
    return ((x, y, 1) for x, y in zip(cells[0::2], cells[1::2]))


def transform(
    cell_list: Sequence[int], x0: int, y0: int, axx: int = 1, axy: int = 0, ayx: int = 0, ayy: int = 1
) -> list[int]:
    """The cells with each x, y moved to x0 + x·axx + y·axy, y0 + x·ayx + y·ayy."""
    cells = list(cell_list)
    step = 2 + len(cells) % 2
    del cells[len(cells) // step * step :]
    xs = cells[0::step]
    ys = cells[1::step]
    if (axx, axy, ayx, ayy) == (1, 0, 0, 1):
        cells[0::step] = [x0 + x for x in xs]
        cells[1::step] = [y0 + y for y in ys]
    else:
        cells[0::step] = [x0 + x * axx + y * axy for x, y in zip(xs, ys)]
        cells[1::step] = [y0 + x * ayx + y * ayy for x, y in zip(xs, ys)]
    return padded(cells) if step == 3 else cells


def join(cell_list1: Sequence[int], cell_list2: Sequence[int]) -> list[int]:
    """The cells of both. The result has states if either has."""
    if len(cell_list1) % 2 == 0 and len(cell_list2) % 2 == 0:
        return [*cell_list1, *cell_list2]
    return padded([number for cells in (cell_list1, cell_list2) for cell in each(cells) for number in cell])


@lru_cache(maxsize=256)
def parse_once(text: str) -> list[int]:
    cells: list[int] = link.call("parse", (), text)
    return cells


def parse(string: str, x0: int = 0, y0: int = 0, axx: int = 1, axy: int = 0, ayx: int = 0, ayy: int = 1) -> list[int]:
    """The cells of RLE with no header, or of a picture in `.` and `*`, transformed."""
    if len(string) < LONGEST_CACHED:
        return transform(parse_once(string), x0, y0, axx, axy, ayx, ayy)
    cells: list[int] = link.call("parse", (x0, y0, axx, axy, ayx, ayy), string)
    return cells
