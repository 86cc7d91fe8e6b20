"""Running, counting, and the rule."""

from __future__ import annotations

import operator
import re

from ._state import changed, counts, fail, grid, grouped, integer, known, layer, link, replaced
from ._view import push_outlook

ALGOS = ("QuickLife", "HashLife", "Generations", "Larger than Life", "JvN", "RuleLoader", "Super")
TWO_STATE_ALGOS = ("QuickLife", "HashLife")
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
    if numgens > 0:
        try:
            request = link.call if numgens > SHORT_RUN or link.is_direct else link.send_work
            request("run", (), f"{numgens:d}")
        finally:
            changed()


def step() -> None:
    """Runs by the base to the power of the step."""
    run(getbase() ** max(layer().exponent, 0))


def setstep(exp: int) -> None:
    layer().exponent = exp | 0  # The `|` refuses a float.
    push_outlook(step=getbase() ** max(exp, 0))


def getstep() -> int:
    return layer().exponent


def setbase(base: int) -> None:
    layer().base = min(max(base | 0, 2), 2_000_000_000)
    setstep(getstep())


def getbase() -> int:
    return layer().base or (10 if getalgo() == "QuickLife" else 8)


def reset() -> None:
    """Returns to the board as it was before it first ran."""
    link.send("reset")
    replaced()


def setgen(gen: str) -> None:
    """Sets the generation, or with a sign, changes it."""
    start = counts()[1] if str(gen).strip().startswith(("+", "-")) else 0
    link.call("setgen", (), str(max(start + integer("setgen", gen), min(start, 0))))
    changed()


def getgen(sepchar: str = "\0") -> str:
    return grouped(counts()[1], sepchar)


def getpop(sepchar: str = "\0") -> str:
    return grouped(counts()[0], sepchar)


def empty() -> bool:
    return counts()[0] == 0


def numstates() -> int:
    return grid()[0]


def getwidth() -> int:
    return grid()[5]


def getheight() -> int:
    return grid()[6]


def setrule(string: str) -> None:
    states, *_, width, height = grid()
    if states == 2 and not (width or height) and PLAIN_RULE.fullmatch(string):
        link.send("setrule", (), string)
    else:
        link.call("setrule", (), string.strip() or "B3/S23")
        known.grid = None
        if layer().algo not in TWO_STATE_ALGOS:
            layer().algo = "QuickLife"
    changed()


def getrule() -> str:
    return link.text("getrule")


def numalgos() -> int:
    return len(ALGOS)


def setalgo(string: str) -> None:
    """Notes the algorithm, which sets the usual base. The engine is still chosen by what the board needs."""
    names = {name.lower(): name for name in ALGOS} | {"ruletable": "RuleLoader", "ruletree": "RuleLoader"}
    if string.lower() not in names:
        raise fail("setalgo", f"{string!r} is not an algorithm")
    current = layer()
    if current.algo != names[string.lower()]:
        current.algo = names[string.lower()]
        current.base = None
        current.exponent = 0


def getalgo(index: int | None = None) -> str:
    """The algorithm that Golly would use, or the one of an index."""
    if index is not None:
        if not 0 <= index < len(ALGOS):
            raise fail("getalgo", "there is no algorithm of that index")
        return ALGOS[index]
    if numstates() == 2 or layer().algo not in TWO_STATE_ALGOS:
        return layer().algo
    rule = getrule().partition(":")[0]
    if re.match(r"R\d+,", rule):
        return "Larger than Life"
    if rule.count("/") == 2:
        return "Generations"
    if rule.endswith(("History", "Super")):
        return "Super"
    return "RuleLoader"
