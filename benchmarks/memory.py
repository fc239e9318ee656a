"""Run a command, and report the peak memory of its largest processes.

python -m benchmarks.memory skillqg generate book.txt --workers 2 -o out.jsonl
"""

import contextlib
import sys
import time

import psutil


def main(command: list[str]) -> int:
    peaks: dict[int, tuple[int, str]] = {}
    root = psutil.Popen(command)
    while root.poll() is None:
        with contextlib.suppress(psutil.Error):
            for process in [root, *root.children(recursive=True)]:
                now = (process.memory_info().rss, process.name())
                peaks[process.pid] = max(now, peaks.get(process.pid, now))
        time.sleep(0.25)
    for peak, name in sorted(peaks.values(), reverse=True)[:4]:
        print(f"{peak / 1e9:.2f} GB resident: {name}")
    return int(root.returncode)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
