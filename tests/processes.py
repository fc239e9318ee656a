"""Running the installed command as a user would, and watching what it starts."""

import contextlib
import os
import subprocess
import sys
import time

import psutil


class Command:
    def __init__(self, *arguments, cwd=None, **environment):
        self.process = psutil.Popen(
            [sys.executable, "-m", "skillqg", *map(str, arguments)],
            cwd=cwd,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.descendants = set()
        self.addresses = set()

    def watch(self, until=lambda: False, seconds=300):
        """Note every process and socket address until the command ends, or `until` holds."""
        deadline = time.monotonic() + seconds
        while self.process.poll() is None and not until():
            if time.monotonic() > deadline:
                self.kill()
                raise TimeoutError(self.process.stdout.read())
            with contextlib.suppress(psutil.Error):
                self.descendants.update(self.process.children(recursive=True))
            pids = {each.pid for each in self.descendants} | {self.process.pid}
            for socket in psutil.net_connections("tcp") if psutil.LINUX else ():
                if socket.pid in pids:
                    self.addresses.update(end.ip for end in (socket.laddr, socket.raddr) if end)
            time.sleep(0.25)

    def finish(self):
        self.watch()
        return self.process.returncode, self.process.stdout.read()

    def running(self, title=""):
        alive = []
        for process in self.descendants:
            with contextlib.suppress(psutil.Error):
                if process.is_running() and process.cmdline() and title in process.cmdline()[0]:
                    alive.append(process)
        return alive

    def kill(self):
        for process in [self.process, *self.descendants]:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.process.wait()
