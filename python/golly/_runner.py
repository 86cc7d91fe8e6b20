"""Runs a script for the program.

Python's arguments are the folder of this package, the script, some options, and the program's address. An option is a
name and a value: `answer`, `event`, `clipboard` and `output` as on the command line, or `window`.
"""

from __future__ import annotations

import atexit
import os
import runpy
import sys
import traceback
from contextlib import suppress

from ._files import golly_home
from ._pipes import forgiving
from ._state import link
from ._terminal import Terminal
from ._user import User


def report(error: BaseException) -> str:
    """The traceback, without the frames that are not the script's."""
    trace = traceback.TracebackException.from_exception(error)
    ours = (os.path.dirname(__file__), runpy.__file__, "<frozen runpy>")
    trace.stack[:] = [frame for frame in trace.stack if not frame.filename.startswith(ours)]
    return "".join(trace.format())


def run(script: str) -> str | None:
    """Returns what went wrong, if anything did."""
    try:
        try:
            runpy.run_path(script, run_name="__main__")
        except SystemExit as end:
            if end.code not in (None, 0):
                return f"{end.code}\n" if isinstance(end.code, str) else f"The script ended with status {end.code}.\n"
        link.call("sync")
    except Exception as error:
        return report(error)
    return None


def flush_output() -> None:
    with suppress(SystemExit):
        if sys.stdout and not sys.stdout.closed:
            sys.stdout.flush()


def leave() -> None:
    """Tells the program that the script is ending."""
    flush_output()
    # The program reports a script that ends without this request.
    with suppress(OSError, RuntimeError, KeyboardInterrupt):
        link.send("leave")
        link.flush()


def main() -> None:
    _, _, script, *options, _ = sys.argv
    settings = list(zip(options[0::2], options[1::2]))
    terminal = Terminal()
    terminal.folder = os.getcwd()
    terminal.clipboard_file = dict(settings).get("clipboard")
    terminal.answers.extend(value for name, value in settings if name == "answer")
    terminal.events.extend(value for name, value in settings if name == "event")
    User.terminal = None if "window" in dict(settings) else terminal

    # With an output to save, the script runs to its end even if nobody reads what it prints.
    outlives_reader = "output" in dict(settings)
    sys.stdout = forgiving(sys.stdout, outlives_reader)
    sys.stderr = forgiving(sys.stderr, outlives_reader)

    home = golly_home()
    sys.argv = [script]
    sys.path[0] = os.path.dirname(script)
    sys.path += [os.path.join(home, "Scripts", "Python")] if home else []
    os.chdir(os.path.dirname(script))
    # This runs after the script's own threads and exit handlers.
    atexit.register(leave)
    try:
        failure = run(script)
        if failure and User.terminal:
            flush_output()
            with suppress(SystemExit):
                sys.stderr.write(failure)
        elif failure:
            # The first call takes away any error of a request that nobody waited for.
            with suppress(RuntimeError):
                link.call("sync")
            link.send("failed", (), failure)
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(1 if failure else 0)
