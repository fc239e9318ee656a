"""Run a command, and report its peak memory and that of its largest processes.

python -m benchmarks.memory skillqg generate book.txt --workers 2 -o out.jsonl
"""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil


@dataclass
class Peaks:
    # Without the files that they map, which they share and the system can drop.
    together: int = 0
    # Resident bytes and the name of each process.
    each: dict[int, tuple[int, str]] = field(default_factory=dict)

    def sample(self) -> None:
        together = 0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                memory = process.memory_info()
                now = (memory.rss, process.name())
                self.each[process.pid] = max(now, self.each.get(process.pid, now))
                together += memory.rss - getattr(memory, "shared", 0)
        self.together = max(self.together, together)


@contextmanager
def watching_children() -> Iterator[Peaks]:
    peaks, done = Peaks(), threading.Event()

    def watch() -> None:
        peaks.sample()
        while not done.wait(0.5):
            peaks.sample()

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def main(command: list[str]) -> int:
    with watching_children() as peaks:
        status = subprocess.call(command)
    for peak, name in sorted(peaks.each.values(), reverse=True)[:4]:
        print(f"{peak / 1e9:.2f} GB resident: {name}")
    print(f"{peaks.together / 1e9:.2f} GB in all, without mapped files")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
