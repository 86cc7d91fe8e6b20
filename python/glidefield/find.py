"""Searches for parents, still lifes, oscillators, spaceships and placements, as `glidefield find` makes them.

Each function takes a `Board`, or anything that a `Board` can be made from, and works on a copy of its cells.
`limit` is the most solutions, or 0 for all. `seconds` is the most time, and `threads` the most threads.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from json import loads
from typing import Any, Union

from numpy.typing import ArrayLike

from . import _native
from ._board import Board, Path, count

__all__ = ["Progress", "Search", "Solution", "parent", "periodic", "placements", "ships", "still_life", "unstable"]

Cells = Union[Board, ArrayLike, Path]


@dataclass(frozen=True)
class Solution:
    """One answer, which has been checked on the reference engine."""

    #: The whole starting pattern, in the coordinates of the board that was searched from.
    board: Board
    #: Its line of `glidefield find --json`.
    facts: dict[str, Any]


@dataclass(frozen=True)
class Progress:
    """How far a search has got."""

    #: The placements, or the choices of cells, that have been tried.
    tried: int
    #: The share of the space that has been searched, or `None` if that cannot be told.
    share: float | None
    #: The longest partial oscillator or spaceship, or the smallest parent or still life so far.
    partial: Board | None


class Search:
    """A search that runs in the background. Iterating over it gives all its solutions, and waits for each.

    Ctrl-C ends only the wait: the search goes on until `stop()`, or until nothing refers to it.
    A problem that cannot be searched raises `ValueError` from the iteration.
    """

    def __init__(self, own: _native.Search) -> None:
        self._own = own
        self._has_ended = False
        #: The solutions that have been waited for so far.
        self.solutions: list[Solution] = []
        #: Whether the search has ended, and has given every solution that there is.
        self.exhausted = False

    def _wait(self) -> None:
        try:
            news = self._own.news()
        except Exception:
            self._has_ended = True
            raise
        if news is None:
            return
        line, board = news
        if board is None:
            self._has_ended = True
            self.exhausted = loads(line)["exhausted"]
        else:
            self.solutions.append(Solution(Board._holding(board), loads(line)))

    def __iter__(self) -> Iterator[Solution]:
        given = 0
        while given < len(self.solutions) or not self._has_ended:
            if given < len(self.solutions):
                yield self.solutions[given]
                given += 1
            else:
                self._wait()

    def first(self) -> Board | None:
        """Waits for the first solution, and returns its board, or `None` if the search ends with none."""
        return next((solution.board for solution in self), None)

    def stop(self) -> list[Solution]:
        """Ends the search, and returns all that it has found."""
        self._own.stop()
        return list(self)

    @property
    def progress(self) -> Progress:
        tried, share, partial = self._own.progress()
        return Progress(tried, share, None if partial is None else Board._holding(partial))


def _board(cells: Cells | None, rule: str | None = None) -> Board:
    """`cells` as a board under `rule`. A History board stays one under a rule of two states, to keep its marks."""
    board = cells if isinstance(cells, Board) else Board(cells)
    return board if rule is None else Board._holding(board._own.under(rule))


def _limits(limit: int, seconds: float | None, threads: int | None) -> tuple[int, float | None, int | None]:
    return count("limit", limit), seconds, threads and count("threads", threads)


def parent(
    cells: Cells,
    generations: int = 1,
    *,
    margin: int = 2,
    rule: str | None = None,
    limit: int = 1,
    seconds: float | None = None,
    threads: int | None = None,
) -> Search:
    """Patterns within `margin` of the bounding box of `cells` that turn into exactly them, the smallest found first."""
    board = _board(cells, rule)
    limits = _limits(limit, seconds, threads)
    own = _native.Search.parent(board._own, count("generations", generations), count("margin", margin), limits)
    return Search(own)


def still_life(
    cells: Cells,
    *,
    margin: int = 4,
    rule: str | None = None,
    limit: int = 1,
    seconds: float | None = None,
    threads: int | None = None,
) -> Search:
    """Still lifes that keep the live `cells`, the smallest found first. Under History, only state 2 is free."""
    board = _board(cells, rule)
    limits = _limits(limit, seconds, threads)
    return Search(_native.Search.still_life(board._own, count("margin", margin), limits))


def periodic(
    size: tuple[int, int],
    period: int,
    displacement: tuple[int, int] = (0, 0),
    *,
    symmetry: str = "C1",
    known: Cells | None = None,
    at: tuple[int, int] | None = None,
    rule: str | None = None,
    limit: int = 1,
    seconds: float | None = None,
    threads: int | None = None,
) -> Search:
    """Oscillators or spaceships of exactly `period`, whose phases fit in a box of `size`, a width and a height."""
    board = _board(known, rule)
    sides = (count("a width", size[0]), count("a height", size[1]))
    limits = _limits(limit, seconds, threads)
    own = _native.Search.periodic(board._own, sides, at, count("period", period), displacement, symmetry, limits)
    return Search(own)


def placements(
    cells: Cells,
    piece: Cells | Sequence[Cells],
    goal: str,
    generations: int = 256,
    *,
    contact_by: int | None = None,
    distinct: bool = False,
    outcomes: bool = False,
    rule: str | None = None,
    limit: int = 1,
    seconds: float | None = None,
    threads: int | None = None,
) -> Search:
    """The ways to add `piece` to `cells` so that the two react, and meet `goal` at `generations`.

    A piece may also be a name such as "eater", or "catalysts" or "gliders". Of a list of boards, paths or texts, each
    is tried alone. The goals are "survives", "recovers", "clears", "spaceship", "reacts", or the object to be left.
    """

    def native(one: Any) -> _native.Board | str:
        is_name = isinstance(one, str) and not os.path.isfile(one) and _native.names_piece(one)
        return str(one) if is_name else _board(one)._own

    board = _board(cells, rule)
    pieces: list[Any] = [piece]
    if isinstance(piece, (list, tuple)) and all(isinstance(one, (Board, str, os.PathLike)) for one in piece):
        pieces = list(piece)
    own = _native.Search.placements(
        board._own,
        [native(one) for one in pieces],
        goal,
        count("generations", generations),
        contact_by and count("contact_by", contact_by),
        {"distinct": bool(distinct), "outcomes": bool(outcomes)},
        _limits(limit, seconds, threads),
    )
    return Search(own)


def ships(cells: Cells, generations: int = 1024, *, rule: str | None = None) -> list[dict[str, Any]]:
    """The direction, lane and timing of each spaceship that goes into a reaction, or has come out by `generations`."""
    found: list[dict[str, Any]] = loads(_native.ships(_board(cells, rule)._own, count("generations", generations)))
    return found


def unstable(cells: Cells, *, rule: str | None = None) -> list[tuple[int, int]]:
    """The x and y of each cell that is born or dies in the next generation."""
    return _native.unstable_cells(_board(cells, rule)._own)
