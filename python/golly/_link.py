"""The connection to the boards: to the program that has started this Python, or else to the package's native module.

`src/script/wire.rs` describes the messages. Requests are pipelined: those that need no reply wait in a buffer, and go
with the next that does. They always reach the boards in the order in which they were made.

Ctrl-C needs care, because an exception in the middle of a message would leave the two ends out of step for good. So
the first signal is held back until the exchange under way has ended, and only a second one breaks into it.
"""

from __future__ import annotations

import atexit
import math
import os
import signal
import socket
import struct
import sys
import threading
import time
from array import array
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ._terminal import read_line, tell

HEADER = struct.Struct("III")
#: So many bytes of requests are sent without waiting for one that needs a reply.
MOST_WAITING = 1 << 15
#: No request waits for much longer than so many seconds, so that a script that is ended loses little.
LONGEST_WAIT = 0.05
#: The most requests of unknown duration by which a script may be ahead of its boards.
MOST_AHEAD = 64
#: The kinds of reply.
FAILED, INTERRUPTED, CANCELLED, NOTHING, FLAG, INTEGERS, LIST, TEXT, TEXTS, JSON, STATES = range(11)
#: The signals that the program takes for Ctrl-C. A scheduler or a terminal sends them to this process too.
STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGXCPU", "SIGUSR1", "SIGUSR2")
#: Signals within so many seconds are one, since the program passes on each that it gets.
ECHO_SECONDS = 0.5


class Exit(SystemExit):
    """The script has ended itself, or the user has cancelled it."""


class Link:
    """Carries requests, in order."""

    #: Whether a request costs so little that it is not worth holding back.
    is_direct = False
    #: Whether messages go to standard error, and not to a window.
    is_at_terminal = True

    def __init__(self) -> None:
        self.waiting = bytearray()
        #: The x, y and state of each cell that has been set since the last request.
        self.cells: list[int] = []
        self.lock = threading.RLock()
        #: The requests of `send_work` since the last reply, and how many there may be.
        self.ahead = 0
        self.may_be_ahead = 0

    def exchange(self, requests: bytes, wants_reply: bool) -> bytes:
        """Sends encoded requests, and returns the encoded reply if the last of them wants one."""
        raise NotImplementedError

    def note_interruption(self) -> None:
        """The boards have said that they were interrupted."""

    def add(self, name: str, numbers: Iterable[int], texts: tuple[str, ...], wants_reply: bool) -> None:
        """Appends a request to the buffer, after one for any cells that have been set."""
        if self.cells:
            # Another thread may be adding more.
            cells = self.cells[:]
            del self.cells[: len(cells)]
            if len(cells) % 2 == 0:
                cells.append(0)
            self.add("putcells", [len(cells), *cells], ("copy",), False)
        packed = array("q", numbers)
        data = "\0".join((name, *texts)).encode(errors="surrogateescape")
        self.waiting += HEADER.pack(wants_reply, len(packed), len(data)) + packed.tobytes() + data

    def send(self, name: str, numbers: Iterable[int] = (), *texts: str) -> None:
        """Makes a request that needs no reply. If it fails, the next one that does raises the error."""
        with self.lock:
            self.add(name, numbers, texts, False)
            if len(self.waiting) > MOST_WAITING:
                self.flush()

    def send_work(self, name: str, numbers: Iterable[int] = (), *texts: str) -> None:
        """Makes a request that needs no reply, but may take long.

        It is waited for unless the last few were quick, so that a signal finds the script where its board is, and not
        already within its `finally`.
        """
        if self.ahead < self.may_be_ahead:
            self.ahead += 1
            self.send(name, numbers, *texts)
            return
        began = time.monotonic()
        self.call(name, numbers, *texts)
        was_quick = time.monotonic() - began < LONGEST_WAIT / 10
        self.may_be_ahead = min(2 * self.may_be_ahead + 1, MOST_AHEAD) if was_quick else 0

    def take_waiting(self) -> bytes:
        requests = bytes(self.waiting)
        self.waiting.clear()
        return requests

    def flush(self) -> None:
        with self.lock:
            self.exchange(self.take_waiting(), False)

    def call(self, name: str, numbers: Iterable[int] = (), *texts: str) -> Any:
        """Makes a request, and returns its result. Several values come as a tuple, and a flag as 0 or 1."""
        with self.lock:
            self.add(name, numbers, texts, True)
            self.ahead = 0
            reply = self.exchange(self.take_waiting(), True)
        kind = HEADER.unpack_from(reply)[0]
        data = reply[HEADER.size :]
        if kind == TEXT:
            return data.decode()
        if kind == NOTHING:
            return None
        if kind in (LIST, INTEGERS, FLAG):
            results = memoryview(data).cast("q").tolist()
            return results if kind == LIST else results[0] if len(results) == 1 else tuple(results)
        if kind == STATES:
            return bytearray(data)
        if kind == JSON:
            # Few scripts need this module, which takes a while to import.
            from json import loads

            return loads(data)
        if kind == TEXTS:
            return tuple(data.decode().split("\0"))
        if kind == INTERRUPTED:
            self.note_interruption()
            raise KeyboardInterrupt
        raise Exit if kind == CANCELLED else RuntimeError(data.decode())


class ToProgram(Link):
    """To the program that has started this Python, by an inherited descriptor or by `port:token`."""

    def __init__(self, address: str) -> None:
        super().__init__()
        port, _, token = address.partition(":")
        if token:
            self.socket = socket.create_connection(("127.0.0.1", int(port)))
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.socket.sendall(token.encode())
        else:
            self.socket = socket.socket(fileno=int(port))
            self.socket.set_inheritable(False)
        #: The thread that is in the middle of a message. If it is left there, the two ends are out of step for good.
        self.exchanging_thread: threading.Thread | None = None
        self.is_interrupted = False
        self.refusal: str | None = None
        self.interrupted_at = -math.inf
        #: The signals that are handled here, each with the handler that it had.
        self.handlers: dict[int, Any] = {}
        for name in STOP_SIGNALS:
            number = getattr(signal, name, None)
            # Under `nohup` a hang-up is ignored, and stays so.
            if number and (name == "SIGINT" or signal.getsignal(number) != signal.SIG_IGN):
                self.handlers[number] = signal.signal(number, self.interrupt)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.leave_to_parent)
        threading.Thread(target=self.keep_flushing, daemon=True).start()

    def note_interruption(self) -> None:
        """Marks the place from which requests are for tidying up. After a signal, the program drops those before it."""
        self.interrupted_at = time.monotonic()
        with self.lock:
            self.add("_resume", (), (), False)

    def interrupt(self, *_: object) -> None:
        """A first signal waits for the end of a message, so that the script can still save its work."""
        is_echo = time.monotonic() - self.interrupted_at < ECHO_SECONDS
        self.note_interruption()
        if is_echo:
            return
        if self.exchanging_thread is not threading.main_thread() or self.is_interrupted:
            raise KeyboardInterrupt
        self.is_interrupted = True

    def leave_to_parent(self) -> None:
        """Runs in a forked child, which must not use the socket that it shares with its parent."""
        # `multiprocessing` ends its workers with SIGTERM.
        for number, handler in self.handlers.items():
            signal.signal(number, handler)
        self.lock = threading.RLock()
        self.refusal = "a forked process cannot use the script's boards; the glidefield package has boards of its own"
        self.socket.close()

    def keep_flushing(self) -> None:
        """Runs on a thread of its own, and sends requests that have waited too long."""
        # Whatever breaks the link is raised by the script's own next request.
        with suppress(OSError, KeyboardInterrupt):
            while True:
                time.sleep(LONGEST_WAIT)
                with self.lock:
                    if self.waiting or self.cells:
                        self.send("_sync")
                        self.flush()

    def exchange(self, requests: bytes, wants_reply: bool) -> bytes:
        if self.refusal:
            raise RuntimeError(self.refusal)
        if self.exchanging_thread:
            raise KeyboardInterrupt
        self.exchanging_thread = threading.current_thread()
        self.socket.sendall(requests)
        reply = self.receive() if wants_reply else b""
        self.exchanging_thread = None
        if self.is_interrupted:
            self.is_interrupted = False
            raise KeyboardInterrupt
        return reply

    def receive(self) -> bytes:
        """Reads one whole reply. If the program has gone, the script ends."""
        parts = []
        size = 0
        expected = HEADER.size
        while size < expected:
            parts.append(self.socket.recv(1 << 16))
            if not parts[-1]:
                raise SystemExit(1)
            had_header = size >= HEADER.size
            size = size + len(parts[-1])
            if not had_header and size >= HEADER.size:
                _, count, length = HEADER.unpack_from(b"".join(parts))
                expected += 8 * count + length
        return b"".join(parts)


class InProcess(Link):
    """To boards in this process."""

    is_direct = True

    def __init__(self) -> None:
        super().__init__()
        from glidefield._native import Host

        self.host = Host(tell, read_line)
        atexit.register(self.leave, os.getpid())

    def leave(self, owner: int) -> None:
        """Has the host delete its temporary folder, unless this process is a fork of the `owner`."""
        if os.getpid() == owner:
            self.waiting.clear()
            self.cells.clear()
            self.send("_leave")
            self.flush()

    def exchange(self, requests: bytes, wants_reply: bool) -> bytes:
        return self.host.exchange(requests)


def connect() -> Link:
    """The program leaves its address as the last of Python's arguments."""
    is_child = len(sys.argv) > 3 and sys.argv[0] == "-c" and sys.argv[1] == os.path.dirname(os.path.dirname(__file__))
    return ToProgram(sys.argv[-1]) if is_child else InProcess()
