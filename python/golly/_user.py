"""Messages, questions, events and the clipboard."""

from __future__ import annotations

import time
from os.path import abspath
from typing import NoReturn

from ._link import Exit
from ._state import link, of_layer, viewed
from ._terminal import tell

#: A script that asks for events more often than this, in seconds, is only waiting.
BUSY_WAIT = 2e-5


def report(name: str, message: str) -> None:
    if link.is_at_terminal:
        # From here, it keeps its place among the script's own output with no wait for the host.
        tell(message)
    else:
        link.send(name, (), message)
        link.flush()


def show(message: str) -> None:
    report("show", message)


def error(message: str) -> None:
    report("error", message)


def note(message: str, showCancel: bool = True) -> None:
    link.call("note", (showCancel,), message)


def warn(message: str, showCancel: bool = True) -> None:
    link.call("warn", (showCancel,), message)


def getstring(prompt: str, initial: str = "", title: str = "") -> str:
    return str(link.call("getstring", (), prompt, initial, title))


def query(query: str, message: str, labelYes: str = "Yes", labelNo: str = "No", labelCancel: str = "Cancel") -> str:
    """The label of the button that the user chooses. An empty third label leaves that button out."""
    return str(link.call("query", (), query, message, labelYes, labelNo, labelCancel))


def help(htmlfile: str) -> None:
    link.call("help", (), abspath(htmlfile))


def opendialog(
    title: str = "Choose a file",
    filetypes: str = "All files (*)|*",
    initialdir: str = "",
    initialfname: str = "",
    mustexist: bool = True,
) -> str:
    """The path of a file, or of a folder, with a separator, if the types are `dir`. It is empty on Cancel."""
    return str(link.call("opendialog", (), title, filetypes, abspath(initialdir), initialfname))


def savedialog(
    title: str = "Choose where to save",
    filetypes: str = "All files (*)|*",
    initialdir: str = "",
    initialfname: str = "",
    suppressprompt: bool = False,
) -> str:
    return str(link.call("savedialog", (), title, filetypes, abspath(initialdir), initialfname))


class Polling:
    #: At a terminal, events come from a list. Once that has run out there is no need to ask.
    has_run_out = False
    last_time = 0.0


def poll(name: str, *numbers: int) -> str:
    """Asks for an event. A script that does nothing else always reaches the host, which makes it pause."""
    is_only_waiting = time.perf_counter() - Polling.last_time < BUSY_WAIT
    event = "" if Polling.has_run_out and not is_only_waiting else link.call(name, numbers)
    Polling.has_run_out = link.is_at_terminal and not event and all(numbers)
    Polling.last_time = time.perf_counter()
    return event


def getevent(get: bool = True) -> str:
    """The next key or click, such as `key a none` or `click 3 -4 left shift`, or else an empty string."""
    return poll("getevent", get)


def doevent(event: str) -> None:
    """Has the window act on an event as it usually would, if that only changes the view."""
    if event:
        link.call("doevent", (), event)
        viewed()


def getkey() -> str:
    """The next key as a character, or else an empty string."""
    return poll("getkey")


def dokey(key: str) -> None:
    if key:
        link.call("dokey", (), key)
        viewed()


def getxy() -> str:
    """The x and y of the cell under the pointer, or else an empty string."""
    return str(link.call("getxy"))


def getclipstr() -> str:
    return str(link.call("getclipstr"))


def setclipstr(string: str) -> None:
    link.call("setclipstr", (), string)


def check(flag: bool) -> None:
    """Has no effect: events never reach the board while a script runs, and Escape always stops it."""


def sound(command: str = "", soundfile: str = "", level: float = 1.0) -> int:
    """Plays nothing, and returns 0, as a Golly that was built without sound does."""
    return int(of_layer("sound"))


def os() -> str:
    return str(of_layer("os"))


def exit(message: str = "") -> NoReturn:
    if message:
        error(message)
    raise Exit
