"""The view, colours and options."""

from __future__ import annotations

from collections.abc import Sequence

from ._state import has_edges, link, of_view, rectangle, replaced, separator, viewed


def setpos(x: str, y: str) -> None:
    is_sure = "".join((x, y)).replace("-", "").isdigit() and not has_edges()
    request = link.send if is_sure else link.call
    request("setpos", (), x, y)
    viewed("getpos")


def getpos(sepchar: str | bytes = "") -> tuple[str, str]:
    x, y = link.call("getpos", (), separator(sepchar)) if sepchar else of_view("getpos")
    return x, y


def setmag(mag: int) -> None:
    """Makes a cell 2 to the power of `mag` pixels wide."""
    link.send("setmag", (mag,))
    viewed("getmag")


def getmag() -> int:
    return int(of_view("getmag"))


def setview(wd: int, ht: int) -> None:
    link.send("setview", (wd, ht))
    viewed()


def getview(index: int = -1) -> tuple[int, int]:
    width, height = of_view("getview")
    return width, height


def fit() -> None:
    link.send("fit")
    viewed("getpos", "getmag")


def fitsel() -> None:
    link.call("fitsel")
    viewed()


def visrect(rect_list: Sequence[int]) -> int:
    """1 if all of a rectangle is in view, and otherwise 0."""
    return int(link.call("visrect", rectangle(rect_list)))


def update() -> None:
    """Shows the layers as they are now."""
    link.send("update")
    link.flush()


def autoupdate(flag: bool) -> None:
    link.send("autoupdate", (flag,))


def setoption(name: str, value: int) -> int:
    """Returns the value as it was."""
    old = link.call("setoption", (value,), name)
    replaced()
    return int(old)


def getoption(name: str) -> int:
    return int(link.call("getoption", (), name))


def setcolor(name: str, r: int, g: int, b: int) -> tuple[int, int, int]:
    """Returns the colour as it was."""
    red, green, blue = link.call("setcolor", (r, g, b), name)
    return red, green, blue


def getcolor(name: str) -> tuple[int, int, int]:
    red, green, blue = link.call("getcolor", (), name)
    return red, green, blue


def getcolors(state: int = -1) -> list[int]:
    """The state, red, green and blue of one state, or of each in turn."""
    return list(link.call("getcolors", (state,)))


def setcolors(color_list: Sequence[int]) -> None:
    """Takes states and colours as `getcolors` gives them, with -1 for every live state; or a gradient's ends."""
    link.call("setcolors", (len(color_list), *color_list))
