"""Running, counting, and the rule."""

from __future__ import annotations

import operator
import re

from ._state import changed, counts, grid, known, link, of_layer, of_view, replaced, separator, viewed

#: A longer run is waited for, so that a script's own clock sees it.
SHORT_RUN = 1024

#: Hensel's letters for each count of neighbours.
LETTERS = ("", "ce", "aceikn", "aceijknqry", "aceijknqrtwyz", "aceijknqry", "aceikn", "ce", "")
#: The births or the survivals of a rule, as a regular expression.
CONDITIONS = "".join(
    f"(?:{count}(?:-?[{letters}]+)?)?" if letters else f"{count}?" for count, letters in enumerate(LETTERS)
)
#: Rules that are sure to be accepted, so that there is no need to wait and see.
PLAIN_RULE = re.compile(f"b{CONDITIONS}/s{CONDITIONS}", re.IGNORECASE | re.ASCII)


def run(numgens: int) -> None:
    numgens = operator.index(numgens)
    try:
        request = link.call if numgens > SHORT_RUN or link.is_direct else link.send_work
        request("run", (), f"{numgens:d}")
    finally:
        changed()


def step() -> None:
    """Runs by the base to the power of the step."""
    try:
        is_long = link.is_direct or of_view("_stepbits") >= SHORT_RUN.bit_length()
        request = link.call if is_long else link.send_work
        request("step")
    finally:
        changed()


def setstep(exp: int) -> None:
    link.send("setstep", (exp,))
    viewed()


def getstep() -> int:
    return int(of_view("getstep"))


def setbase(base: int) -> None:
    link.send("setbase", (base,))
    viewed()


def getbase() -> int:
    return int(of_view("getbase"))


def reset() -> None:
    """Returns to the layer as it was before it first ran."""
    link.send("reset")
    replaced()


def setgen(gen: str) -> None:
    """Sets the generation, or with a sign, changes it."""
    link.call("setgen", (), gen)
    changed()


def getgen(sepchar: str | bytes = "") -> str:
    return str(link.call("getgen", (), separator(sepchar)) if sepchar else counts()[1])


def getpop(sepchar: str | bytes = "") -> str:
    return str(link.call("getpop", (), separator(sepchar)) if sepchar else counts()[0])


def empty() -> int:
    return int(counts()[0] == "0")


def numstates() -> int:
    return grid()[0]


def getwidth() -> int:
    return int(of_layer("getwidth"))


def getheight() -> int:
    return int(of_layer("getheight"))


def setrule(string: str) -> None:
    if grid()[0] == 2 and not known.has_edges and PLAIN_RULE.fullmatch(string):
        link.send("setrule", (), string)
        viewed()
        changed()
    else:
        link.call("setrule", (), string)
        replaced()


def getrule() -> str:
    return str(of_view("getrule"))


def numalgos() -> int:
    return int(of_layer("numalgos"))


def setalgo(string: str) -> None:
    """Notes the algorithm, which brings its own step. The engine is still chosen by what the board needs."""
    if string != getalgo():
        link.call("setalgo", (), string)
        replaced()


def getalgo(index: int | None = None) -> str:
    """The algorithm that Golly would use, or the one of an index."""
    return str(of_view("getalgo") if index is None else link.call("getalgo", (index,)))
