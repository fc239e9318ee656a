"""The run's log: the first worker appends to it, and the driver shows each new line.

Ray's own forwarding of worker output would bury these lines under its internal messages.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

_POLL_SECONDS = 0.5


def append_line(log: Path, line: str) -> None:
    with log.open("a", encoding="utf-8") as file:
        file.write(line + "\n")


@contextmanager
def following(log: Path, show: Callable[[str], None]) -> Iterator[None]:
    log.touch()
    done = threading.Event()

    def follow(offset: int) -> None:
        finishing = False
        while not finishing:
            finishing = done.wait(_POLL_SECONDS)
            # Opened anew each time, since network file systems may not show appends otherwise.
            with log.open("rb") as file:
                file.seek(offset)
                for line in file:
                    if line.endswith(b"\n"):
                        offset += len(line)
                        show(line.decode().rstrip())

    follower = threading.Thread(target=follow, args=(log.stat().st_size,))
    follower.start()
    try:
        yield
    finally:
        done.set()
        follower.join()
