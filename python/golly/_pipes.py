"""Standard output and error for a script whose reader may go away, as `head` does. That is no fault of the script's."""

from __future__ import annotations

import io
import os
import stat
from contextlib import suppress
from typing import Any, TextIO


class ForgivingPipe(io.FileIO):
    """Discards what is written once its reader has gone. Unless it `outlives_reader`, it also ends the script."""

    outlives_reader = False

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self.fileno())
            if not self.outlives_reader:
                with suppress(OSError):
                    os.write(2, b"glidefield: nobody reads the script's output any more, so it was ended early\n")
                raise SystemExit from None
            return len(data)


def forgiving(stream: TextIO, outlives_reader: bool) -> TextIO:
    """`stream`, or if that is a pipe, one like it that raises no `BrokenPipeError`."""
    if not isinstance(stream, io.TextIOWrapper) or not stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode):
        return stream
    pipe = ForgivingPipe(stream.fileno(), "w", closefd=False)
    pipe.outlives_reader = outlives_reader
    return io.TextIOWrapper(
        pipe if stream.write_through else io.BufferedWriter(pipe),
        encoding=stream.encoding,
        errors=stream.errors,
        line_buffering=stream.line_buffering,
        write_through=stream.write_through,
    )
