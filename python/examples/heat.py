"""Finds the period of the pattern, and its heat: how many cells change in a generation, on average."""

import golly as g

LONGEST = 1000


def cells() -> set[tuple[int, int]]:
    numbers = g.getcells(g.getrect())
    return set(zip(numbers[0::2], numbers[1::2]))


if g.empty() or g.numstates() > 2:
    g.exit("Open a pattern of two states first.")
shape = g.hash(g.getrect())
changes = 0
for period in range(1, LONGEST + 1):
    before = cells()
    g.run(1)
    changes += len(before ^ cells())
    if not g.empty() and g.hash(g.getrect()) == shape:
        print(f"period {period}, heat {changes / period:.1f}")
        break
else:
    g.exit(f"It does not come back within {LONGEST} generations.")
