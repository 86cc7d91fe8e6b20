"""Files and folders. A relative path counts from the working folder, which for a script is its own."""

from __future__ import annotations

import builtins
import os
import runpy
import sys
import tempfile
from collections.abc import Sequence
from functools import cache

from ._cells import plain
from ._control import setrule
from ._state import fail, layer, link, replaced
from ._user import show
from ._view import fit

#: The folders that a script has set.
folders: dict[str, str] = {}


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
    """Opens a pattern in this layer, changes to the rule of a `.rule` file, shows a text, or runs a script."""
    path = os.path.abspath(filename)
    extension = os.path.splitext(path)[1].lower()
    if extension == ".py":
        run_nested(path)
    elif extension == ".rule":
        setrule(path)
    elif extension in (".htm", ".html", ".doc") or "readme" in os.path.basename(path).lower():
        builtins.open(path, "rb").close()
        show(f"See {path}")
    else:
        link.call("open", (), path)
        layer().base = None
        layer().exponent = 0
        replaced()
        fit()


def save(filename: str, format: str, remember: bool = False) -> None:
    """Saves this layer as `rle`, `rle.gz`, `mc` or `mc.gz`."""
    link.call("save", (), f"{format.lower()}\0{os.path.abspath(filename)}")


def load(filename: str) -> list[int]:
    """The cells of a file, with their corner at 0, 0."""
    return link.call("load", (), os.path.abspath(filename))[0][2:]


def store(cell_list: Sequence[int], filename: str, description: str = "") -> None:
    """Saves cells as RLE. As in Golly, a description is ignored."""
    link.call("store", plain(cell_list), os.path.abspath(filename))


def getinfo() -> str:
    return link.text("getinfo")


def getpath() -> str:
    return link.text("getpath")


@cache
def temporary() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="glidefield-")


def golly_home() -> str | None:
    """Where Golly is installed, if it is."""
    places = (os.environ.get("GOLLY_HOME", ""), "/usr/share/golly", "/usr/local/share/golly")
    return next((place for place in places if os.path.isdir(place)), None)


def getdir(dirname: str) -> str:
    """A folder, with a separator at its end: `app`, `data`, `temp`, `rules`, `files` or `download`."""
    if dirname in folders:
        path = folders[dirname]
    elif dirname == "temp":
        path = temporary().name
    elif dirname in ("app", "files", "patterns", "scripts"):
        path = golly_home() or os.path.dirname(os.path.abspath(sys.argv[0]))
    elif dirname in ("rules", "data", "download"):
        rules = link.text("rulesdir") or os.path.join(temporary().name, "rules")
        data = os.path.dirname(rules)
        path = {"rules": rules, "data": data, "download": os.path.join(data, "downloads")}[dirname]
        os.makedirs(path, exist_ok=True)
    else:
        raise fail("getdir", f"{dirname!r} is not the name of a folder")
    return os.path.join(path, "")


def setdir(dirname: str, dirpath: str) -> None:
    """Changes the folder for `rules`, `files` or `download`, until the script ends."""
    if dirname not in ("rules", "files", "download") or not os.path.isdir(dirpath):
        raise fail("setdir", "expected rules, files or download, and a folder that exists")
    folders[dirname] = os.path.abspath(dirpath)
    if dirname == "rules":
        link.send("rulesin", (), folders[dirname])
