"""The run's log. Workers send their lines to the driver, which shows and keeps them.

Ray's own forwarding of worker output would bury these lines under its internal messages.
"""

from collections.abc import Callable
from pathlib import Path

from skillqg.storage.locations import Location


class Log:
    def __init__(self, file: Location, show: Callable[[str], None]) -> None:
        self._file, self._show = file, show
        self.content = file.read_bytes() if file.exists() else b""

    def keep(self, line: str) -> None:
        added = f"{line}\n".encode()
        self.content += added
        if isinstance(self._file, Path):
            with self._file.open("ab") as file:
                file.write(added)
        else:
            self._file.write_bytes(self.content)

    def say(self, line: str) -> None:
        self.keep(line)
        self._show(line)
