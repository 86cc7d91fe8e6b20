"""The view, colours and options. With no window they are kept all the same, for a viewport of 1024 × 768."""

from __future__ import annotations

from collections.abc import Sequence

from ._state import counts, fail, grid, grouped, integer, known, layer, link

#: The greatest magnification, at which a cell is 32 pixels wide.
LARGEST_MAG = 5
OPTIONS = {
    **dict.fromkeys("autofit fullscreen hyperspeed mindelay showallstates showbuttons showexact".split(), 0),
    **dict.fromkeys("showhashinfo showicons showoverlay showtimeline smartscale stacklayers swapcolors".split(), 0),
    **dict.fromkeys("syncviews tilelayers showfiles showpatterns showscripts".split(), 0),
    **dict.fromkeys("drawingstate restoreview savexrle showboldlines showeditbar showgrid showlayerbar".split(), 1),
    **dict.fromkeys("showpopulation showprogress showscrollbars showstatusbar showtoolbar".split(), 1),
    **{"switchlayers": 1, "synccursors": 1, "boldspacing": 10, "maxdelay": 2000, "opacity": 80},
}
COLOURS = {
    **{"border": (128, 128, 128), "paste": (255, 0, 0), "select": (75, 175, 0)},
    **dict.fromkeys("QuickLife,HashLife,Generations,Larger than Life,JvN,RuleLoader,Super".split(","), (255, 255, 255)),
}


def outlook() -> list[int]:
    current = layer()
    if current.outlook is None:
        current.outlook = link.integers("outlook")
    return current.outlook


def push_outlook(centre: Sequence[int] | None = None, mag: int | None = None, step: int | None = None) -> None:
    """Changes the given parts of the view and the step, and tells the host."""
    view = outlook()
    x, y = centre or view[:2]
    mag = view[2] if mag is None else min(mag, LARGEST_MAG)
    view[:4] = x, y, mag, step or view[3]
    link.send("setoutlook", (), " ".join(map(str, view[:4])))
    if known.updates_itself:
        update()


def setpos(x: str, y: str) -> None:
    push_outlook(centre=(integer("setpos", x), integer("setpos", y)))


def getpos(sepchar: str = "\0") -> tuple[str, str]:
    return grouped(outlook()[0], sepchar), grouped(outlook()[1], sepchar)


def setmag(mag: int) -> None:
    """Makes a cell 2 to the power of `mag` pixels wide."""
    push_outlook(mag=mag | 0)


def getmag() -> int:
    return outlook()[2]


def getview(index: int = -1) -> tuple[int, int]:
    return outlook()[4], outlook()[5]


def cells_in_view(mag: int) -> tuple[int, int]:
    width, height = getview()
    return (width >> mag, height >> mag) if mag >= 0 else (width << -mag, height << -mag)


def show_rect(rect: Sequence[int]) -> None:
    """Centres the view on a rectangle, at the greatest magnification that leaves a margin around it."""
    x, y, width, height = rect
    mag = LARGEST_MAG
    while any(room < side + side // 8 + 2 for room, side in zip(cells_in_view(mag), (width, height))):
        mag -= 1
    push_outlook(centre=(x + width // 2, y + height // 2), mag=mag)


def fit() -> None:
    show_rect(counts()[2:] or (0, 0, 1, 1))


def fitsel() -> None:
    rect = link.integers("selection")
    if not rect:
        raise fail("fitsel", "there is no selection")
    show_rect(rect)


def visrect(rect_list: Sequence[int]) -> bool:
    """Whether all of a rectangle is in view."""
    x, y, width, height = rect_list
    axes = zip(outlook()[:2], cells_in_view(getmag()), (x, y), (width, height))
    return all(middle - room // 2 <= start and start + side <= middle + room // 2 for middle, room, start, side in axes)


def update() -> None:
    """Shows the layers as they are now."""
    link.send("update")
    link.flush()


def autoupdate(flag: bool) -> None:
    known.updates_itself = bool(flag)


def setoption(name: str, value: int) -> int:
    old = getoption(name)
    OPTIONS[name] = int(value)
    link.send("option", (OPTIONS[name],), name)
    return old


def getoption(name: str) -> int:
    if name not in OPTIONS:
        raise fail("getoption", f"{name!r} is not an option")
    return OPTIONS[name]


def setcolor(name: str, r: int, g: int, b: int) -> tuple[int, int, int]:
    old = getcolor(name)
    COLOURS[name] = (r, g, b)
    return old


def getcolor(name: str) -> tuple[int, int, int]:
    if name not in COLOURS:
        raise fail("getcolor", f"{name!r} is not a colour")
    return COLOURS[name]


def getcolors(state: int = -1) -> list[int]:
    """The state, red, green and blue of one state, or of each in turn."""
    if not -1 <= state < grid()[0]:
        raise fail("getcolors", "the state is out of range")
    colours = link.call("getcolors")[0]
    result: list[int] = []
    for listed in range(grid()[0]):
        if state in (-1, listed):
            result += (listed, *colours[3 * listed : 3 * listed + 3])
    return result


def gradient(first: list[int], last: list[int], states: int) -> list[int]:
    """Each live state and its colour, shading evenly from `first` to `last`."""
    steps = max(states - 2, 1)
    result = []
    for step in range(states - 1):
        result.append(step + 1)
        result.extend(start + (end - start) * step // steps for start, end in zip(first, last))
    return result


def setcolors(color_list: Sequence[int]) -> None:
    """Takes states and colours as `getcolors` gives them, with -1 for every live state; or a gradient's ends."""
    given = list(color_list)
    states = grid()[0]
    if len(given) == 6:
        given = gradient(given[:3], given[3:], states)
    if len(given) % 4 or not all(-1 <= state < states for state in given[::4]):
        raise fail("setcolors", "expected 6 numbers, or a state of the rule and its red, green and blue, in fours")
    if not all(0 <= channel < 256 for at, channel in enumerate(given) if at % 4):
        raise fail("setcolors", "red, green and blue are from 0 to 255")
    colours = getcolors() if given else []
    for at in range(0, len(given), 4):
        for state in range(1, states) if given[at] < 0 else [given[at]]:
            colours[4 * state + 1 : 4 * state + 4] = given[at + 1 : at + 4]
    link.send("setcolors", colours)
