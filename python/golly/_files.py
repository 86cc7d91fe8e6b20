"""Files and folders. A relative path counts from the working folder, which for a script is its own."""

from __future__ import annotations

import os
import runpy
import sys
from collections.abc import Sequence

from ._state import link, replaced


def run_nested(script: str) -> None:
    """Runs a script in its own folder, and comes back."""
    folder = os.path.dirname(script)
    back = os.getcwd()
    os.chdir(folder)
    sys.path.insert(0, folder)
    try:
        runpy.run_path(script, run_name="__main__")
    finally:
        os.chdir(back)
        if folder in sys.path:
            sys.path.remove(folder)


def open(filename: str, remember: bool = False) -> None:
    """Opens a pattern in this layer, changes to the rule of a `.rule` file, points to a text, or runs a script."""
    path = os.path.abspath(filename)
    if path.lower().endswith(".py") and os.path.isfile(path):
        return run_nested(path)
    try:
        link.call("open", (), path)
    finally:
        replaced()


def save(filename: str, format: str, remember: bool = False) -> None:
    """Saves this layer as `rle`, `rle.gz`, `mc` or `mc.gz`."""
    link.call("save", (), os.path.abspath(filename), format)


def load(filename: str) -> list[int]:
    """The cells of a file, with their corner at 0, 0."""
    cells: list[int] = link.call("load", (), os.path.abspath(filename))
    return cells


def store(cell_list: Sequence[int], filename: str, description: str = "") -> None:
    """Saves cells as RLE. As in Golly, a description is ignored."""
    link.call("store", [len(cell_list), *cell_list], os.path.abspath(filename))


def getinfo() -> str:
    return str(link.call("getinfo"))


def getpath() -> str:
    return str(link.call("getpath"))


def getdir(dirname: str) -> str:
    """A folder, with a separator at its end: `app`, `data`, `temp`, `rules`, `files` or `download`."""
    return str(link.call("getdir", (), dirname))


def setdir(dirname: str, dirpath: str) -> None:
    """Changes the folder for `rules`, `files` or `download`, until the script ends."""
    link.call("setdir", (), dirname, os.path.abspath(dirpath))
