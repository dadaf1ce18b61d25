"""Ctrl-C, `kill` and a closed pipe end a command quietly and at once."""

import os
import signal
import socket
import sys
import time
from threading import Thread

_BY_SIGNAL = 128  # plus its number, as shells report it
INTERRUPTED = _BY_SIGNAL + signal.SIGINT
_SECONDS_TO_TIDY = 0.5


def end_promptly() -> None:
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            # Unwinding removes half-written files.
            signal.signal(number, lambda number, _: sys.exit(_BY_SIGNAL + number))
    # Python runs no handler during a kernel, and the compiler's callbacks swallow what it raises.
    watched, woken = socket.socketpair()
    woken.setblocking(False)
    signal.set_wakeup_fd(woken.detach())
    sys.unraisablehook = lambda fault: (
        None if fault.exc_type is SystemExit else sys.__unraisablehook__(fault)
    )
    Thread(target=_watch, args=[watched], daemon=True).start()


def _watch(watched: socket.socket) -> None:
    number = watched.recv(1)[0]
    time.sleep(_SECONDS_TO_TIDY)
    if os.isatty(2):
        os.write(2, b"\x1b[?25h\n")  # the cursor, which a progress bar hides
    os._exit(_BY_SIGNAL + number)
