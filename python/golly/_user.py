"""Messages, questions, events and the clipboard."""

from __future__ import annotations

import os as system
import sys
import time
from typing import NoReturn

from ._state import layers, link
from ._terminal import Terminal

KEYS = {"space": " ", "return": "\r", "tab": "\t", "delete": "\b", "left": "\x1c", "right": "\x1d"}
KEYS |= {"up": "\x1e", "down": "\x1f"}


class User:
    #: `None` in the window.
    terminal: Terminal | None = Terminal()
    #: When an event was last asked for.
    last_polled = 0.0


class Exit(SystemExit):
    """The script has ended itself, or the user has cancelled it."""


def show(message: str) -> None:
    if User.terminal:
        User.terminal.tell(message)
    else:
        link.send("show", (0,), message)
        link.flush()


def error(message: str) -> None:
    if User.terminal:
        User.terminal.tell(message)
    else:
        link.send("show", (1,), message)
        link.flush()


def ask(kind: str, *texts: str, can_cancel: bool = True) -> str | None:
    """Opens a dialog in the window, and returns the answer unless it is cancelled."""
    (answered,), answer = link.call(
        "ask", (can_cancel,), "\0".join([kind, *(text.replace("\0", "") for text in texts)])
    )
    return answer.decode() if answered else None


def note(message: str, showCancel: bool = True) -> None:
    if User.terminal:
        User.terminal.tell(message)
    elif ask("note", "", message, "", can_cancel=bool(showCancel)) is None and showCancel:
        exit()


def warn(message: str, showCancel: bool = True) -> None:
    if User.terminal:
        User.terminal.tell(message)
    elif ask("note", "Warning", message, "", can_cancel=bool(showCancel)) is None and showCancel:
        exit()


def getstring(prompt: str, initial: str = "", title: str = "") -> str:
    answer = User.terminal.ask(prompt, initial) if User.terminal else ask("text", title, prompt, initial)
    if answer is None:
        exit()
    return answer


def choose(kind: str, title: str, folder: str, name: str) -> str:
    start = system.path.abspath(folder)
    if User.terminal:
        return User.terminal.ask_path(title, system.path.join(start, name) if name else "")
    return ask(kind, title, start, name) or ""


def opendialog(
    title: str = "Choose a file",
    filetypes: str = "All files (*)|*",
    initialdir: str = "",
    initialfname: str = "",
    mustexist: bool = True,
) -> str:
    """The path of a file, or of a folder, with a separator, if the types are `dir`. It is empty on Cancel."""
    path = choose("folder" if filetypes == "dir" else "open", title, initialdir, initialfname)
    return system.path.join(path, "") if path and filetypes == "dir" else path


def savedialog(
    title: str = "Choose a save location and filename",
    filetypes: str = "All files (*)|*",
    initialdir: str = "",
    initialfname: str = "",
    suppressprompt: bool = False,
) -> str:
    return choose("save", title, initialdir, initialfname)


def getevent(get: bool = True) -> str:
    """The next key or click, such as `key a none` or `click 3 -4 left shift`, or else an empty string."""
    if User.terminal:
        event = User.terminal.events.popleft() if get and User.terminal.events else ""
    else:
        event = link.text("event", (bool(get),))
    # A script that does nothing but wait should not take a whole core.
    if not event and time.perf_counter() - User.last_polled < 1e-4:
        time.sleep(1e-3)
    User.last_polled = time.perf_counter()
    return event


def doevent(event: str) -> None:
    """Has the window act on an event as it usually would, if that only changes the view."""
    if event and not User.terminal:
        link.call("doevent", (), event)
        for layer in layers:
            layer.outlook = None


def getkey() -> str:
    """The next key as a character, or else an empty string."""
    event = getevent()
    while event and not event.startswith("key "):
        event = getevent()
    if not event:
        return ""
    _, name, modifiers = event.split(" ")
    if len(name) > 1:
        return KEYS.get(name, "")
    return name.upper() if "shift" in modifiers else name.upper() if "shift" in modifiers else name


def dokey(key: str) -> None:
    if key:
        name = next((name for name, character in KEYS.items() if character == key), key.lower())
        doevent(f"key {name} {'shift' if key.isupper() else 'none'}")


def getxy() -> str:
    """The x and y of the cell under the pointer, or else an empty string."""
    return "" if User.terminal else link.text("pointer")


def getclipstr() -> str:
    return User.terminal.read_clipboard() if User.terminal else link.text("getclipboard")


def setclipstr(string: str) -> None:
    if User.terminal:
        User.terminal.write_clipboard(string)
    else:
        link.send("setclipboard", (), string)


def check(flag: bool) -> None:
    """Has no effect: events never reach the board while a script runs, and Escape always stops it."""


def os() -> str:
    return {"win32": "Windows", "darwin": "Mac"}.get(sys.platform, "Linux")


def exit(message: str = "") -> NoReturn:
    if message:
        error(message)
    raise Exit
