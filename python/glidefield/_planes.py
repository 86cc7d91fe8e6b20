"""Arrays of states as the native module takes them: a plane of packed bits for each bit of a state."""

from __future__ import annotations

import numpy
from numpy.typing import ArrayLike, NDArray

States = NDArray[numpy.uint8]


def states_of(cells: ArrayLike) -> States:
    """The array as bytes, if it holds only whole numbers from 0 to 255."""
    array = numpy.asarray(cells)
    if array.dtype == numpy.uint8 or array.dtype == numpy.bool_:
        return array.view(numpy.uint8)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"states are numbers, not {array.dtype}")
    with numpy.errstate(invalid="ignore"):
        states = array.astype(numpy.uint8)
    if not numpy.array_equal(states, array):
        raise ValueError("states are whole numbers from 0 to 255")
    return states


def pack(states: States) -> bytes:
    """The planes of an array, from the lowest bit of a state. Each row is padded to a whole byte."""
    if states.ndim != 2:
        raise ValueError(f"a board has rows and columns, but this array has {states.ndim} dimensions")
    # A number that is spread over an area takes no memory until now.
    states = numpy.ascontiguousarray(states)
    bits = int(states.max(initial=0)).bit_length()
    planes = [states] if bits <= 1 else [states & 1 << bit for bit in range(bits)]
    return b"".join([numpy.packbits(plane, axis=1, bitorder="little").tobytes() for plane in planes])


def unpack(planes: bytes, width: int, height: int) -> States:
    """The inverse of `pack`."""
    if not planes:
        return numpy.zeros((height, width), numpy.uint8)
    packed = numpy.frombuffer(planes, numpy.uint8).reshape(-1, height, (width + 7) // 8)
    states = numpy.unpackbits(packed[0], axis=1, count=width, bitorder="little")
    for bit in range(1, len(packed)):
        states |= numpy.unpackbits(packed[bit], axis=1, count=width, bitorder="little") << bit
    return states
