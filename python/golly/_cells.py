"""Golly's cell lists, which are flat lists of integers.

A list of even length holds an x and a y for each cell. A list of odd length holds an x, a y and a state for each, and
ends in an extra 0 if its length would otherwise be even.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

RUN = re.compile(r"(\d*)([p-y][A-X]|\D)")
HAS_STATES = re.compile(r"[.p-yA-X]")
#: The longest line of RLE that is written.
LINE_WIDTH = 70
#: RLE spells states as A to X, and higher ones with a prefix from p to y before those letters.
STATE_LETTERS = 24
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


def read_picture(text: str) -> list[int]:
    """The cells of rows of `.` and `*`."""
    rows = (row for row in (re.sub(r"[^.*]", "", line) for line in text.split("\n")) if row)
    return [number for y, row in enumerate(rows) for x, mark in enumerate(row) if mark == "*" for number in (x, y)]


def read_runs(text: str) -> list[int]:
    """The cells of RLE that has no header."""
    has_states = HAS_STATES.search(text) is not None
    x = 0
    y = 0
    cells: list[int] = []
    for digits, mark in RUN.findall(text.partition("!")[0]):
        count = int(digits or 1) or 1
        if mark == "$":
            x, y = 0, y + count
        elif mark in "b.":
            x += count
        elif mark == "o" or HAS_STATES.match(mark):
            high = ord(mark[0]) - ord("o") if len(mark) == 2 else 0
            state = STATE_LETTERS * high + ord(mark[-1]) - ord("@") if mark[-1].isupper() else 1
            for column in range(x, x + count):
                cells += (column, y, state) if has_states else (column, y)
            x += count
    return padded(cells) if has_states else cells


def read(text: str) -> list[int]:
    return read_picture(text) if "*" in text else read_runs(text)


read_cached = lru_cache(maxsize=256)(read)


def parse(string: str, x0: int = 0, y0: int = 0, axx: int = 1, axy: int = 0, ayx: int = 0, ayy: int = 1) -> list[int]:
    """The cells of RLE with no header, or of a picture in `.` and `*`, transformed."""
    return transform(read_cached(string) if len(string) < LONGEST_CACHED else read(string), x0, y0, axx, axy, ayx, ayy)


def to_rle(cells: Sequence[int], rect: Sequence[int], rule: str) -> str:
    """Cells that are in reading order, as RLE that keeps the empty margins of their rectangle."""
    left, top, width, height = rect
    has_states = len(cells) % 2 == 1
    x, y = left, top
    runs: list[tuple[str, int]] = []

    def add(mark: str, count: int) -> None:
        if not count:
            return
        if runs and runs[-1][0] == mark:
            count += runs.pop()[1]
        runs.append((mark, count))

    for column, row, state in each(cells):
        add("$", row - y)
        add("." if has_states else "b", column - (x if row == y else left))
        high, low = divmod(state - 1, STATE_LETTERS)
        add((chr(ord("o") + high) if high else "") + chr(ord("A") + low) if has_states else "o", 1)
        x, y = column + 1, row
    lines = [""]
    for word in [*(f"{count}{mark}" if count > 1 else mark for mark, count in runs), "!"]:
        if len(lines[-1]) + len(word) > LINE_WIDTH:
            lines.append("")
        lines[-1] += word
    return "\n".join([f"x = {width}, y = {height}, rule = {rule}", *lines, ""])
