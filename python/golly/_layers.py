"""Layers, which the window shows as tabs."""

from __future__ import annotations

from typing import Any

from ._state import layer_replies, link, of_layer, replaced


def maxlayers() -> int:
    return int(of_layer("maxlayers"))


def numlayers() -> int:
    return int(of_layer("numlayers"))


def getlayer() -> int:
    return int(of_layer("getlayer"))


def rearrange(name: str, *indices: int) -> Any:
    """Makes a request that changes which layer is current."""
    reply = link.call(name, indices)
    replaced()
    return reply


def addlayer() -> int:
    """Goes to a new, empty layer after this one, and returns its index."""
    return int(rearrange("addlayer"))


def clone() -> int:
    """Goes to a new layer that shares this one's cells, and returns its index."""
    return int(rearrange("clone"))


def duplicate() -> int:
    """Goes to a copy of this layer, and returns its index."""
    return int(rearrange("duplicate"))


def dellayer() -> None:
    rearrange("dellayer")


def movelayer(fromindex: int, toindex: int) -> None:
    rearrange("movelayer", fromindex, toindex)


def setlayer(index: int) -> None:
    if index != layer_replies.get("getlayer"):
        rearrange("setlayer", index)
        layer_replies["getlayer"] = index


def setname(string: str, index: int | None = None) -> None:
    link.call("setname", () if index is None else (index,), string)


def getname(index: int | None = None) -> str:
    return str(link.call("getname", () if index is None else (index,)))
