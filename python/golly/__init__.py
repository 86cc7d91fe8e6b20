"""Golly's scripting module, on glidefield's engines. Golly's own help describes each function.

Each function is a request, whose meaning is in `src/script`. This package only decides when to wait for a reply, and
which replies to remember.
"""

import sys as _sys
from importlib.machinery import ModuleSpec as _ModuleSpec
from importlib.util import spec_from_file_location as _spec_from_file_location
from pathlib import Path as _Path
from typing import TYPE_CHECKING

from ._analysis import find as find
from ._analysis import identify as identify
from ._cells import join, parse, transform
from ._control import (
    empty,
    getalgo,
    getbase,
    getgen,
    getheight,
    getpop,
    getrule,
    getstep,
    getwidth,
    numalgos,
    numstates,
    reset,
    run,
    setalgo,
    setbase,
    setgen,
    setrule,
    setstep,
    step,
)
from ._editing import (
    advance,
    clear,
    copy,
    cut,
    evolve,
    flip,
    getcell,
    getcells,
    getclip,
    getcursor,
    getrect,
    getselrect,
    hash,
    new,
    paste,
    putcells,
    randfill,
    rotate,
    select,
    setcell,
    setcursor,
    shrink,
)
from ._files import getdir, getinfo, getpath, load, open, save, setdir, store
from ._layers import (
    addlayer,
    clone,
    dellayer,
    duplicate,
    getlayer,
    getname,
    maxlayers,
    movelayer,
    numlayers,
    setlayer,
    setname,
)
from ._user import (
    check,
    doevent,
    dokey,
    error,
    exit,
    getclipstr,
    getevent,
    getkey,
    getstring,
    getxy,
    help,
    note,
    opendialog,
    os,
    query,
    savedialog,
    setclipstr,
    show,
    sound,
    warn,
)
from ._view import (
    autoupdate,
    fit,
    fitsel,
    getcolor,
    getcolors,
    getmag,
    getoption,
    getpos,
    getview,
    setcolor,
    setcolors,
    setmag,
    setoption,
    setpos,
    setview,
    update,
    visrect,
)

# `find` and `identify` are left out, so that `from golly import *` brings only Golly's own names.
# fmt: off
__all__ = [
    "addlayer", "advance", "appdir", "autoupdate", "check", "clear", "clone", "copy", "cut", "datadir", "dellayer",
    "doevent", "dokey", "duplicate", "empty", "error", "evolve", "exit", "fit", "fitsel", "flip", "getalgo", "getbase",
    "getcell", "getcells", "getclip", "getclipstr", "getcolor", "getcolors", "getcursor", "getdir", "getevent",
    "getgen", "getheight", "getinfo", "getkey", "getlayer", "getmag", "getname", "getoption", "getpath", "getpop",
    "getpos", "getrect", "getrule", "getselrect", "getstep", "getstring", "getview", "getwidth", "getxy", "hash",
    "help", "join", "load", "maxlayers", "movelayer", "new", "note", "numalgos", "numlayers", "numstates", "open",
    "opendialog", "os", "parse", "paste", "putcells", "query", "randfill", "reset", "rotate", "run", "save",
    "savedialog", "select", "setalgo", "setbase", "setcell", "setclipstr", "setcolor", "setcolors", "setcursor",
    "setdir", "setgen", "setlayer", "setmag", "setname", "setoption", "setpos", "setrule", "setstep", "setview", "show",
    "shrink", "sound", "step", "store", "transform", "update", "visrect", "warn",
]
# fmt: on


def appdir() -> str:
    return getdir("app")


def datadir() -> str:
    return getdir("data")


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise AttributeError(f"glidefield's golly module has no function {name!r}")


class _LastResort:
    """Finds our `glife` when no other is found. As a package of its own, ours would hide Golly's in Golly itself."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "_ModuleSpec | None":
        if name == "glife":
            spec = _spec_from_file_location(name, _Path(__file__).with_name("_glife.py"))
            if spec:
                # As a package with no folder, it sends the import of any part back here.
                spec.submodule_search_locations = []
            return spec
        if name.startswith("glife.") and path == []:
            raise ModuleNotFoundError(
                f"{name} comes with Golly: install one that has Scripts/Python/glife, and set GOLLY_HOME to its folder"
            )
        return None


_sys.meta_path.append(_LastResort)
