"""A fast, exact simulator for cellular automata. `import golly` works beside it, for Golly's scripts."""

from __future__ import annotations

from json import loads
from typing import Any

from . import _native, find
from ._board import Board, count

__all__ = ["Board", "find", "search", "soup"]
__version__ = _native.VERSION


def search(
    rule: str = "B3/S23",
    soups: int = 10_000,
    seed: str = "glidefield",
    *,
    symmetry: str = "C1",
    engine: str = "auto",
    threads: int | None = None,
) -> dict[str, Any]:
    """Runs random soups until they settle, and returns their census as `glidefield search --json` does."""
    census: dict[str, Any] = loads(_native.search(rule, seed, symmetry, count("soups", soups), engine, threads))
    return census


def soup(text: str, rule: str = "B3/S23", *, symmetry: str = "C1") -> Board:
    """One of a search's soups, by the text that its finds give."""
    return Board(_native.soup(text, symmetry), rule)
