"""A cache of what is known of the layers, so that most questions need no request.

Whatever changes a board must update the cache, or call `changed` or `replaced` to drop the answers that it spoils.
"""

from __future__ import annotations

from collections.abc import Sequence

from ._link import connect

link = connect()
#: Squares of 32 × 32 cells that have been read, by `(x >> 5, y >> 5)`. Each holds a byte a cell, a row at a time.
tiles: dict[tuple[int, int], bytearray] = {}


class Layer:
    """What only scripts know of a layer."""

    def __init__(self) -> None:
        self.algo = "QuickLife"
        self.cursor = "Draw"
        self.base: int | None = None
        self.exponent = 0
        #: The x and y of the centre, the magnification, the step, and the viewport's width and height, once asked for.
        self.outlook: list[int] | None = None


class Known:
    """The last answers about the current layer. An answer that is `None` must be asked for again."""

    #: The population, the generation, and then any rectangle.
    counts: list[int] | None = None
    #: The states, the least and greatest x and y, and the width and height, which are 0 without an edge.
    grid: list[int] | None = None
    selection: list[int] | None = None
    current = 0
    updates_itself = False


known = Known()
known.current, _count = link.call("layers")[0]
layers = [Layer() for _ in range(_count)]


def layer() -> Layer:
    return layers[known.current]


def counts() -> list[int]:
    if known.counts is None:
        known.counts = link.integers("counts")
    return known.counts


def grid() -> list[int]:
    if known.grid is None:
        known.grid = link.call("grid")[0]
    return known.grid


def changed() -> None:
    """Notes that cells have changed."""
    known.counts = None
    tiles.clear()
    if known.updates_itself:
        link.call("update")


def replaced() -> None:
    """Notes that the rule, the grid and the selection may have changed, as well as the cells."""
    known.grid = known.selection = None
    changed()


def fail(name: str, why: str) -> RuntimeError:
    """The error that the function `name` should raise."""
    return RuntimeError(f"{name} error: {why}")


def checked_rect(name: str, rect: Sequence[int]) -> list[int]:
    """The rectangle as a list, if it lies within the grid. `name` is the function to blame otherwise."""
    if len(rect) != 4:
        raise fail(name, "a rectangle is [] or [x, y, width, height]")
    x, y, width, height = rect = list(rect)
    if width < 1 or height < 1:
        raise fail(name, "the width and the height must be at least 1")
    _, left, top, right, bottom, _, _ = grid()
    if x < left or y < top or x + width - 1 > right or y + height - 1 > bottom:
        raise fail(name, "the rectangle is outside the grid")
    return rect


def grouped(number: int, separator: str) -> str:
    """The number in decimal, with any separator between its thousands."""
    return str(number) if separator in ("", "\0") else f"{number:,}".replace(",", separator[0])


def integer(name: str, text: str) -> int:
    """A number with any punctuation in it."""
    if not isinstance(text, str):
        raise TypeError(f"{name} takes its numbers as strings, not {type(text).__name__}")
    digits = "".join(letter for letter in text if letter.isdigit())
    if not digits or any(letter.isalpha() for letter in text):
        raise fail(name, f"{text!r} is not a number")
    return -int(digits) if text.strip().startswith("-") else int(digits)
