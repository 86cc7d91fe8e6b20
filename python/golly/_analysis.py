"""What Golly lacks: `identify` and `find`. Both read the current layer, and leave it as it is."""

from __future__ import annotations

from operator import index
from typing import Any

from ._state import link


def identify(generations: int | None = None) -> dict[str, Any]:
    """What the pattern is, as `glidefield identify --json` tells it."""
    return dict(link.call("identify", () if generations is None else (generations,)))


def find(kind: str, options: dict[str, Any] | None = None, **more_options: Any) -> dict[str, Any]:
    """Searches for a `parent`, a `still-life`, a `periodic` pattern or `placements`, as `glidefield find` does."""
    # Few scripts need this module, which takes a while to import.
    from json import dumps

    return dict(link.call("find", (), kind, dumps({**(options or {}), **more_options}, default=index, allow_nan=False)))
