"""Runs a script for the program.

Python's arguments are the folder of this package, and then those that `src/script/child.rs` describes.
"""

from __future__ import annotations

import atexit
import os
import runpy
import sys
import traceback
from contextlib import suppress

from ._pipes import forgiving
from ._state import link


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
        link.call("_sync")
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
        link.send("_leave")
        link.flush()


def main() -> None:
    _, _, script, is_at_terminal, outlives_reader, *_ = sys.argv
    link.is_at_terminal = is_at_terminal == "true"
    sys.stdout = forgiving(sys.stdout, outlives_reader == "true")
    sys.stderr = forgiving(sys.stderr, outlives_reader == "true")

    home = link.call("_home")
    sys.argv = [script]
    sys.path[0] = os.path.dirname(script)
    sys.path += [os.path.join(home, "Scripts", "Python")] if home else []
    os.chdir(os.path.dirname(script))
    # This runs after the script's own threads and exit handlers.
    atexit.register(leave)
    try:
        failure = run(script)
        if failure and link.is_at_terminal:
            flush_output()
            with suppress(SystemExit):
                sys.stderr.write(failure)
        elif failure:
            # The first call takes away any error of a request that nobody waited for.
            with suppress(RuntimeError):
                link.call("_sync")
            link.send("_failed", (), failure.replace("\0", ""))
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(1 if failure else 0)
