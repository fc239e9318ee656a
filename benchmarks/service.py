"""`skillqg serve` in a process of its own, and a client for it."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import httpx
import psutil

from skillqg.records import Row
from skillqg.serving.access import KEY_VARIABLE

CLIENTS = 16


class Service(NamedTuple):
    process: psutil.Process
    client: httpx.Client

    def post(self, path: str, body: Row) -> httpx.Response:
        return self.client.post(f"/v1/{path}", json=body).raise_for_status()

    def post_all(self, path: str, bodies: Iterable[Row]) -> list[Row]:
        with ThreadPoolExecutor(CLIENTS) as clients:
            return list(clients.map(lambda body: self.post(path, body).json(), bodies))

    def questions(self, texts: Iterable[str]) -> list[Row]:
        found = self.post_all("questions", ({"text": text} for text in texts))
        return [pair for each in found for pair in each["questions"]]

    def generators(self) -> int:
        metrics = self.client.get("/metrics").raise_for_status().text
        return int(re.findall(r'skillqg_replicas{deployment="Generator"} (\d+)', metrics)[0])


@contextmanager
def serving(*options: object) -> Iterator[Service]:
    command = [sys.executable, "-m", "skillqg", "serve", "--port", "0", *map(str, options)]
    environment = os.environ | {KEY_VARIABLE: ""}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            if not (url := re.search(r"http://\S+", process.stdout.readline())):
                sys.exit("the service did not start")
            with httpx.Client(base_url=url[0], timeout=600, trust_env=False) as client:
                yield Service(psutil.Process(process.pid), client)
        finally:
            process.terminate()
