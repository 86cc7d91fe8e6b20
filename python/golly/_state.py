"""A cache of replies about the current layer, so that most questions need no request.

Whatever changes the layer must call `viewed`, `changed` or `replaced`, to drop the replies that it spoils.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ._link import connect

#: The least x and y and the greatest x and y on a grid that has no edge.
UNBOUNDED = (-(2**63), -(2**63), 2**63 - 1, 2**63 - 1)

link = connect()
#: Squares of 32 × 32 cells that have been read, by `(x >> 5, y >> 5)`. Each holds a byte a cell, a row at a time.
tiles: dict[tuple[int, int], bytearray] = {}
#: The replies of `of_view` and of `of_layer`, by the names of their requests.
view_replies: dict[str, Any] = {}
layer_replies: dict[str, Any] = {}


class Known:
    """The replies that the busiest functions need. One that is `None` must be asked for again."""

    def __init__(self) -> None:
        #: The population, the generation, and then any rectangle. They stay in decimal, which Python refuses to convert
        #: beyond 4,300 digits.
        self.counts: list[str] | None = None
        #: The states, and the least x and y and the greatest x and y of a cell.
        self.grid: tuple[int, ...] | None = None
        #: False only if the grid is known to be unbounded.
        self.has_edges = True


known = Known()


def counts() -> list[str]:
    if known.counts is None:
        known.counts = str(link.call("_counts")).split()
    return known.counts


def grid() -> tuple[int, ...]:
    if known.grid is None:
        reply: tuple[int, ...] = link.call("_grid")
        known.grid = reply
        known.has_edges = reply[1:] != UNBOUNDED
    return known.grid


def has_edges() -> bool:
    grid()
    return known.has_edges


def of_view(name: str) -> Any:
    """The reply to a request with no arguments, which holds until `viewed` is called."""
    if name not in view_replies:
        view_replies[name] = link.call(name)
    return view_replies[name]


def of_layer(name: str) -> Any:
    """The reply to a request with no arguments, which holds until `replaced` is called."""
    if name not in layer_replies:
        layer_replies[name] = link.call(name)
    return layer_replies[name]


def viewed(*spoilt: str) -> None:
    """Drops these replies of `of_view`, or all: they are about the view, the selection, the step and the rule."""
    for name in spoilt:
        view_replies.pop(name, None)
    if not spoilt:
        view_replies.clear()


def changed() -> None:
    """Notes that cells have changed."""
    known.counts = None
    tiles.clear()


def replaced() -> None:
    """Notes that anything may have changed."""
    known.grid = None
    known.has_edges = True
    layer_replies.clear()
    viewed()
    changed()


def rectangle(rect_list: Sequence[int]) -> list[int]:
    """A rectangle as a request holds it. Golly's own scripts give floats here, which it cut short up to Python 3.9."""
    return [len(rect_list), *map(int, rect_list)]


def separator(sepchar: str | bytes) -> str:
    """The character to put between thousands. Golly takes it as bytes, and its help shows a string."""
    return (sepchar.decode() if isinstance(sepchar, bytes) else sepchar).strip("\0")
