"""Messages and questions on Python's own streams, which a notebook or a script may have replaced."""

from __future__ import annotations

import sys


def tell(text: str) -> None:
    if text:
        # A pattern's text must not send commands to the terminal.
        escaped = (letter if letter.isprintable() or letter in "\n\t" else repr(letter)[1:-1] for letter in str(text))
        print("".join(escaped), file=sys.stderr, flush=True)


def read_line(prompt: str) -> str:
    """The user's answer, which is empty if there is nobody to ask."""
    if "ipykernel" in sys.modules:
        return input(f"{prompt} ")
    if sys.stdin is not None and sys.stdin.isatty():
        tell(prompt)
        return sys.stdin.readline().rstrip("\n")
    return ""
