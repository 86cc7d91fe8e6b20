"""A board, as Python sees it."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Sequence
from json import loads
from typing import Any, NoReturn, Union, overload

import numpy
from numpy.typing import ArrayLike

from . import _native
from ._planes import States, pack, states_of, unpack

Path = Union[str, "os.PathLike[str]"]
Area = tuple[int, int, int, int]
Index = Union[int, slice]

#: A line with one of these extensions is taken for a file's name, even if there is no such file.
FILE_NAME = re.compile(r"[^\n]*\.(rle|mc|cells|lif|life|mcl|points|png|txt|gz|zip)", re.IGNORECASE)


def count(name: str, value: float) -> int:
    """A whole number that is not negative. It may be written as a float, such as 1e6."""
    whole = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)  # type: ignore[arg-type]
    if whole < 0:
        raise ValueError(f"{name} cannot be negative")
    return whole


class Board:
    """Cells under a rule, on an engine. x grows to the right and y downward, and arrays have rows first.

    `cells` is an array of states, a file's path, a pattern as text, or nothing. The other arguments are as on the
    command line; `board="torus"` and `board="bounded"` take the array's size. An array's first cell goes on `origin`,
    or else on 0, 0, but on a finite board the array is centred.
    """

    __slots__ = ("_own",)

    def __init__(
        self,
        cells: ArrayLike | Path | None = None,
        rule: str | None = None,
        *,
        board: str | None = None,
        border: str | None = None,
        origin: tuple[int, int] | None = None,
        rules: Sequence[Path] = (),
        engine: str = "auto",
        memory: int | None = None,
        threads: int | None = None,
    ) -> None:
        if isinstance(cells, Board):
            raise TypeError("use copy() for the whole of another board, or to_numpy() for its cells alone")
        if isinstance(rules, (str, os.PathLike)):
            rules = [rules]
        memory = memory and count("memory", memory)
        threads = threads and count("threads", threads)
        if isinstance(cells, (str, os.PathLike)):
            if origin is not None:
                raise TypeError("only an array takes an origin")
            choices = (rule, board, border, rules, engine, memory, threads)
            if isinstance(cells, str) and not (FILE_NAME.fullmatch(cells) or os.path.isfile(cells)):
                self._own = _native.Board.from_text(cells, choices)
            else:
                self._own = _native.Board.from_file(cells, choices)
            return
        states = numpy.zeros((0, 0), numpy.uint8) if cells is None else states_of(cells)
        planes = pack(states)
        height, width = states.shape[:2]
        if board in ("torus", "bounded"):
            board = f"{'torus:' if board == 'torus' else ''}{width}x{height}"
        choices = (rule, board, border, rules, engine, memory, threads)
        self._own = _native.Board.from_planes(planes, width, height, origin, choices)

    def advance(self, generations: float = 1) -> Board:
        """Steps in place, and returns the board. After Ctrl-C it holds the generation that it had reached."""
        self._own.advance(count("generations", generations))
        return self

    def rewind(self, generations: float = 1) -> Board:
        """Steps backwards in place, even past generation 0, and returns the board. It needs a reversible rule."""
        self._own.rewind(count("generations", generations))
        return self

    @property
    def generation(self) -> int:
        return self._own.generation()

    @property
    def population(self) -> int | None:
        """The live cells, or `None` if there are infinitely many. Under History and Super, the odd states."""
        return self._own.population()

    @property
    def differing(self) -> int:
        """The cells that differ from the background. This is Golly's population."""
        return self._own.differing()

    @property
    def state_counts(self) -> dict[int, int]:
        """The number of cells in each state, of those that differ from the background."""
        return self._own.state_counts()

    @property
    def bounds(self) -> Area | None:
        """The x, y, width and height of the cells that differ from the background, or `None` if there are none."""
        return self._own.bounds()

    @property
    def background(self) -> int:
        """The state far away, which a rule with B0 can make 1."""
        return int(self._own.background())

    @property
    def states(self) -> int:
        """How many states the rule has."""
        return self._own.states()

    @property
    def engine(self) -> str:
        """The engine that holds the board now."""
        return self._own.engine_name()

    @property
    def rule(self) -> str:
        return self._own.rule()

    @rule.setter
    def rule(self, rule: str) -> None:
        self._own.set_rule(rule)

    @property
    def name(self) -> str | None:
        return self._own.name

    @name.setter
    def name(self, name: str | None) -> None:
        self._own.name = name

    @property
    def comments(self) -> tuple[str, ...]:
        return tuple(self._own.comments)

    @comments.setter
    def comments(self, comments: Sequence[str]) -> None:
        self._own.comments = comments.splitlines() if isinstance(comments, str) else list(comments)

    def to_numpy(self, area: Area | None = None) -> States:
        """A copy of the states within `bounds`, or within another x, y, width and height."""
        x, y, width, height = area or self.bounds or (0, 0, 0, 0)
        if count("a width", width) * count("a height", height) >= 1 << 62:
            raise MemoryError(f"{width} × {height} cells are too many for an array")
        states = unpack(self._own.read(x, y, width, height), width, height)
        return self._against_background(states)

    def _against_background(self, states: States) -> States:
        """Converts between true states and differences from the background, which are what the engine stores."""
        return states ^ numpy.uint8(1) if self._own.background() else states

    def _area(self, key: tuple[Index, Index]) -> Area:
        if not isinstance(key, tuple) or len(key) != 2:
            raise IndexError("a board takes a row and a column, as in board[y, x] or board[y0:y1, x0:x1]")
        is_open = any(isinstance(index, slice) and None in (index.start, index.stop) for index in key)
        whole = (self._own.extent() or self.bounds) if is_open else None
        left, top, whole_width, whole_height = whole or (0, 0, 0, 0)

        def span(index: Index, first: int, length: int) -> tuple[int, int]:
            if not isinstance(index, slice):
                return operator.index(index), 1
            if index.step not in (None, 1):
                raise IndexError("a slice of a board has no step")
            start = first if index.start is None else operator.index(index.start)
            stop = first + length if index.stop is None else operator.index(index.stop)
            return start, max(stop - start, 0)

        y, height = span(key[0], top, whole_height)
        x, width = span(key[1], left, whole_width)
        return x, y, width, height

    @overload
    def __getitem__(self, key: tuple[int, int]) -> int: ...
    @overload
    def __getitem__(self, key: tuple[slice, Index] | tuple[int, slice]) -> States: ...
    def __getitem__(self, key: tuple[Index, Index]) -> int | States:
        """`board[y, x]` or `board[y0:y1, x0:x1]`. Indices are coordinates, so -1 is left of 0, or above it.

        An open end is that of a finite board, or else of `bounds`.
        """
        part = self.to_numpy(self._area(key))[tuple(slice(None) if isinstance(index, slice) else 0 for index in key)]
        return part if part.ndim else int(part)

    def __setitem__(self, key: tuple[Index, Index], cells: ArrayLike) -> None:
        x, y, width, height = self._area(key)
        shape = tuple(side for side, index in zip((height, width), key) if isinstance(index, slice))
        states = self._against_background(states_of(cells))
        whole = numpy.broadcast_to(states, shape).reshape(height, width)
        if whole.size:
            # To empty an area takes no array of its size.
            self._own.write((x, y), pack(whole) if states.any() else b"", width, height)

    def __iter__(self) -> NoReturn:
        raise TypeError("a board has no first row; to_numpy() gives an array")

    def __reduce__(self) -> NoReturn:
        raise TypeError("a board cannot be pickled; pass its to_rle() or its to_numpy()")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.to_numpy().astype(dtype or numpy.uint8, copy=False)

    @staticmethod
    def _holding(own: _native.Board) -> Board:
        board = Board.__new__(Board)
        board._own = own
        return board

    def copy(self) -> Board:
        return Board._holding(self._own.copy())

    def __copy__(self) -> Board:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Board:
        return self.copy()

    def save(self, path: Path) -> None:
        """Saves in the format of the extension."""
        self._own.save(path)

    def to_rle(self) -> str:
        return self._own.rle()

    def identify(self, generations: int | None = None) -> dict[str, Any]:
        """What the pattern is, as `glidefield identify --json` tells it."""
        identity: dict[str, Any] = loads(self._own.identify(generations and count("generations", generations)))
        return identity

    def to_png(self, side: int = 480) -> bytes:
        """A picture of a finite board, or else of the pattern, of about `side` pixels at most."""
        x, y, width, height = self.bounds or (0, 0, 1, 1)
        return self._own.picture(self._own.extent() or (x - 1, y - 1, width + 2, height + 2), side)

    def _repr_png_(self) -> bytes:
        return self.to_png()

    def __repr__(self) -> str:
        population = "infinite" if self.population is None else self.population
        return f"<Board {self.rule}, generation {self.generation}, population {population}>"
