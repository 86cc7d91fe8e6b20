"""Layers, which the window shows as tabs."""

from __future__ import annotations

import copy

from ._state import fail, known, layer, layers, link, replaced


def maxlayers() -> int:
    return max(10, len(layers))


def numlayers() -> int:
    return len(layers)


def getlayer() -> int:
    return known.current


def rearrange(name: str, *indices: int) -> int:
    """Makes a request that changes which layer is current, and returns the index of that layer."""
    known.current = link.call(name, indices)[0][0]
    replaced()
    return known.current


def add(name: str) -> int:
    if len(layers) >= maxlayers():
        raise fail(name, "no more layers can be added")
    new_layer = copy.deepcopy(layer())
    if name == "addlayer":
        new_layer.exponent = 0
    layers.insert(rearrange(name), new_layer)
    return known.current


def addlayer() -> int:
    """Goes to a new, empty layer after this one, and returns its index."""
    return add("addlayer")


def duplicate() -> int:
    """Goes to a copy of this layer, and returns its index."""
    return add("duplicate")


def dellayer() -> None:
    index = known.current
    rearrange("dellayer")
    del layers[index]


def movelayer(fromindex: int, toindex: int) -> None:
    index = rearrange("movelayer", fromindex, toindex)
    layers.insert(index, layers.pop(fromindex))


def setlayer(index: int) -> None:
    if index != known.current:
        rearrange("setlayer", index)


def setname(string: str, index: int | None = None) -> None:
    link.call("setname", (known.current if index is None else index,), string)


def getname(index: int | None = None) -> str:
    return link.text("getname", (known.current if index is None else index,))
