"""Lays out a grid of two gliders on their way to meet, with a row for each lane and a column for each delay."""

import golly as g
from glife import flip_x, pattern

SPACING = 80

side = int(g.getstring("How many lanes and delays?", "6"))
g.new("collisions")
g.setrule("B3/S23")
glider = pattern("bo$2bo$3o!")
for lane in range(side):
    for delay in range(side):
        pair = glider + glider[delay](14, lane - side // 2, flip_x)
        pair.put(SPACING * delay, SPACING * lane)
g.fit()
g.show(f"{side * side} collisions")
