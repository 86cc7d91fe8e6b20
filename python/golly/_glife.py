"""The core of `glife`, Golly's package of aids for scripts.

It is imported as `glife` only if no other is found, through the finder at the foot of `golly/__init__.py`.
"""

from __future__ import annotations

import re
import sys  # noqa: F401 - Scripts get `sys` and `time` by `from glife import *`.
import time  # noqa: F401
from collections.abc import Sequence
from typing import Any

import golly

Matrix = tuple[int, int, int, int]

inside, outside = 0, 1
left_right, top_bottom, up_down = 0, 1, 1
clockwise, anticlockwise = 0, 1
draw, pick, select, move, zoomin, zoomout = "Draw", "Pick", "Select", "Move", "Zoom In", "Zoom Out"

identity: Matrix = (1, 0, 0, 1)
flip: Matrix = (-1, 0, 0, -1)
flip_x: Matrix = (-1, 0, 0, 1)
flip_y: Matrix = (1, 0, 0, -1)
swap_xy: Matrix = (0, 1, 1, 0)
swap_xy_flip: Matrix = (0, -1, -1, 0)
rcw: Matrix = (0, -1, 1, 0)
rccw: Matrix = (0, 1, -1, 0)


class rect(list[int]):
    """A rectangle list whose parts have names."""

    def __init__(self, R: Sequence[int] = ()) -> None:
        super().__init__(R)
        self.empty = not self
        if self.empty:
            return
        if len(self) != 4:
            raise TypeError("a rectangle is [] or [x, y, width, height]")
        self.x, self.y, self.wd, self.ht = self.left, self.top, self.width, self.height = self
        if self.wd < 1 or self.ht < 1:
            raise ValueError("the width and the height of a rectangle must be at least 1")
        self.right, self.bottom = self.x + self.wd - 1, self.y + self.ht - 1

    def visible(self) -> bool:
        return bool(golly.visrect([self.x, self.y, self.wd, self.ht]))


class pattern(list[int]):
    """A cell list. `p + q` joins, `p[n]` is n generations on, and `p(x, y, A)` is turned by A and then moved."""

    def __init__(self, P: str | Sequence[int] = (), x0: int = 0, y0: int = 0, A: Matrix = identity) -> None:
        super().__init__(golly.parse(P, x0, y0, *A) if isinstance(P, str) else P)
        self._phases: dict[int, pattern] = {}

    def __add__(self, q: Sequence[int]) -> pattern:  # type: ignore[override]
        return pattern(golly.join(self, q))

    def __getitem__(self, N: Any) -> Any:
        return list.__getitem__(self, N) if isinstance(N, slice) else self.evolve(N)

    def __call__(self, x: int, y: int, A: Matrix = identity) -> pattern:
        return pattern(golly.transform(self, x, y, *A))

    def translate(self, x: int, y: int) -> pattern:
        return self(x, y)

    def apply(self, A: Matrix) -> pattern:
        return self(0, 0, A)

    def evolve(self, N: int) -> pattern:
        """The pattern N generations on. Each answer is kept, and later ones start from it."""
        if N < 0:
            raise ValueError("a pattern cannot be evolved backwards")
        if N and N not in self._phases:
            start = max((known for known in self._phases if known < N), default=0)
            self._phases[N] = pattern(golly.evolve(self._phases.get(start, self), N - start))
        return self._phases.get(N, self)

    def put(self, x: int = 0, y: int = 0, A: Matrix = identity) -> None:
        golly.putcells(self, x, y, *A)

    def display(self, title: str = "untitled", x: int = 0, y: int = 0, A: Matrix = identity) -> None:
        """Makes it the whole of the layer, and shows it."""
        golly.new(title)
        self.put(x, y, A)
        golly.fit()
        golly.setcursor(zoomin)

    def save(self, fn: str, desc: str | None = None) -> None:
        golly.store(self, fn, desc or "")


def rule(s: str = "B3/S23") -> None:
    golly.setrule(s)


def description(s: str) -> None:
    for line in s.split("\n"):
        print("#D", line)


def compose(S: tuple[int, int, Matrix], T: tuple[int, int, Matrix]) -> tuple[int, int, Matrix]:
    """The move (x, y, A) that does S and then T."""
    (x, y, (a, b, c, d)), (dx, dy, (e, f, g, h)) = S, T
    return dx + e * x + f * y, dy + g * x + h * y, (e * a + f * c, e * b + f * d, g * a + h * c, g * b + h * d)


def load(fn: str) -> pattern:
    return pattern(golly.load(fn))


def getminbox(patt: Sequence[int]) -> rect:
    """The smallest rectangle around a cell list."""
    numbers = list(patt)
    step = 2 + len(numbers) % 2
    ys = numbers[1::step]
    xs = numbers[0::step][: len(ys)]
    return rect([min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1] if ys else [])


def validint(s: str) -> bool:
    """Whether the text is an integer, with or without commas."""
    return re.fullmatch(r"[+-]?[0-9]+", s.replace(",", "")) is not None


def getposint() -> tuple[int, int]:
    x, y = golly.getpos()
    return int(x), int(y)


def setposint(x: int, y: int) -> None:
    golly.setpos(str(x), str(y))


def getstring(prompt: str) -> str:
    return golly.getstring(prompt)
