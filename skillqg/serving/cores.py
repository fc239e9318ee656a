"""How many cores other programs leave free.

Threads that share one job spin while they wait for each other, so on cores that are taken they are
many times slower than one thread alone.
"""

import time

import psutil

# The system counts in hundredths of a second, so a shorter look would be mostly noise.
_SHORTEST_LOOK_SECONDS = 1


def _used_by_others() -> float:
    """CPU seconds since the machine started."""
    machine = psutil.cpu_times()
    return machine.user + machine.nice + machine.system - time.process_time()


class FreeCores:
    def __init__(self) -> None:
        self._free = self._total = psutil.cpu_count() or 1
        self._since, self._used = time.monotonic(), _used_by_others()

    def count(self) -> int:
        """On average since it last looked, and at least one."""
        now = time.monotonic()
        if now - self._since >= _SHORTEST_LOOK_SECONDS:
            used = _used_by_others()
            self._free = max(1, round(self._total - (used - self._used) / (now - self._since)))
            self._since, self._used = now, used
        return self._free
