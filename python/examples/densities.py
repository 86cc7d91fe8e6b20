"""How much of a torus is live after 1000 generations, for each density that it starts from. It needs the package."""

import glidefield
import numpy

random = numpy.random.default_rng(0)
for percent in range(10, 100, 20):
    board = glidefield.Board(random.random((512, 512)) < percent / 100, board="torus").advance(1000)
    print(f"{percent}% becomes {board[:, :].mean():.1%}")
