"""A program that never answers, ignores polite signals, and has children that are hard to find.

Each process leaves a file named after its pid in the folder that is given. With `exits`, the first one ends when its
input does, which leaves the others without a parent.
"""

import os
import signal
import sys
import time
from pathlib import Path

COUNT = 5


def stay(folder):
    Path(folder, str(os.getpid())).touch()
    time.sleep(300)
    os._exit(0)


def main(folder, how="stays"):
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    if how == "child":
        stay(folder)
    without_environment = (sys.executable, [sys.executable, "-S", __file__, folder, "child"], {})
    if not os.fork():
        stay(folder)
    if not os.fork():
        os.setsid()
        os.execve(*without_environment)
    if not os.fork():
        os.setpgid(0, 0)
        os._exit(0) if os.fork() else os.execve(*without_environment)
    if not os.fork():
        os.setsid()
        os._exit(0) if os.fork() else stay(folder)
    if how == "stays":
        stay(folder)
    Path(folder, str(os.getpid())).touch()
    sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
