"""The user, as a script with no window meets them: messages go to standard error, and answers come in a list."""

from __future__ import annotations

import os
import sys
from collections import deque

from ._state import link


class Terminal:
    def __init__(self) -> None:
        self.answers: deque[str] = deque()
        self.events: deque[str] = deque()
        #: The folder from which the paths in answers count.
        self.folder: str | None = None
        self.clipboard = ""
        self.clipboard_file: str | None = None

    def tell(self, text: str) -> None:
        if text:
            # A pattern's text must not send commands to the terminal.
            escaped = (
                letter if letter.isprintable() or letter in "\n\t" else repr(letter)[1:-1] for letter in str(text)
            )
            print("".join(escaped), file=sys.stderr, flush=True)

    def ask(self, prompt: str, default: str) -> str:
        if self.answers:
            return self.answers.popleft()
        if "ipykernel" in sys.modules:
            return input(f"{prompt} [{default}] ") or default
        if sys.stdin is not None and sys.stdin.isatty():
            self.tell(f"{prompt} [{default}]")
            return sys.stdin.readline().rstrip("\n") or default
        return default

    def ask_path(self, prompt: str, default: str) -> str:
        path = self.ask(prompt, default)
        return os.path.join(self.folder or os.getcwd(), os.path.expanduser(path)) if path else ""

    def read_clipboard(self) -> str:
        if self.clipboard_file is not None and os.path.exists(self.clipboard_file):
            return link.text("readtext", (), self.clipboard_file).replace("\r\n", "\n")
        return self.clipboard

    def write_clipboard(self, text: str) -> None:
        self.clipboard = text
        if self.clipboard_file is not None:
            link.call("writetext", (), f"{self.clipboard_file}\0{text}")
