"""A real S3 server on loopback: SeaweedFS, behind a door that can be shut."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress

import boto3
import botocore.config
import botocore.exceptions
import pytest

from skillqg.storage import s3

KEY, SECRET = "TESTACCESSKEY", "test-secret-that-must-not-leak"


def free_ports(count):
    servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [server.getsockname()[1] for server in servers]
    for server in servers:
        server.close()
    return ports


class Door:
    """Passes connections on to a port. Shutting it also cuts those that are open."""

    def __init__(self, target):
        self._target, self._sockets, self._open = target, [], True
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while True:
            near, _ = self._server.accept()
            if not self._open:
                near.close()
                continue
            with suppress(OSError):
                far = socket.create_connection(("127.0.0.1", self._target))
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass, args=ends, daemon=True).start()

    @staticmethod
    def _pass(source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def shut(self):
        self._open = False
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def open(self):
        self._open = True


class Server:
    """Our key may use the bucket `open`, only read `published`, and not touch `denied`."""

    def __init__(self, folder):
        actions = ["Read:open", "Write:open", "List:open", "Read:published", "List:published"]
        people = [("admin", "admin", ["Admin"]), (KEY, SECRET, actions)]
        identities = [
            {"name": key, "credentials": [{"accessKey": key, "secretKey": secret}], "actions": may}
            for key, secret, may in people
        ]
        (folder / "s3.json").write_text(json.dumps({"identities": identities}))
        names = [
            f"{part}.port{kind}"
            for part in ("s3", "master", "volume", "filer")
            for kind in ("", ".grpc")
        ]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        options = ports | {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.port.iceberg": 0,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 64,
            "volume.minFreeSpace": 0,
        }
        self.process = subprocess.Popen(
            ["weed", "server", *(f"-{name}={value}" for name, value in options.items())],
            cwd=folder,
            stdout=(folder / "log").open("wb"),
            stderr=subprocess.STDOUT,
        )
        self.door = Door(ports["s3.port"])
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.door.port}",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
        }
        self.admin = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://127.0.0.1:{ports['s3.port']}",
            aws_access_key_id="admin",
            aws_secret_access_key="admin",
            config=botocore.config.Config(retries={"total_max_attempts": 1}),
        )

    def wait_until_ready(self):
        for _ in range(600):
            with suppress(botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
                for bucket in {"open", "published", "denied"} - {
                    b["Name"] for b in self.admin.list_buckets()["Buckets"]
                }:
                    self.admin.create_bucket(Bucket=bucket)
                self.admin.put_object(
                    Bucket="published", Key="a.txt", Body=b"Refunds take five days."
                )
                return
            assert self.process.poll() is None, "SeaweedFS did not start"
            time.sleep(0.2)
        raise TimeoutError("SeaweedFS did not start")


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS is not installed")
    server = Server(tmp_path_factory.mktemp("s3"))
    try:
        server.wait_until_ready()
        with pytest.MonkeyPatch.context() as patch:
            for name, value in server.environment.items():
                patch.setenv(name, value)
            s3.client.cache_clear()
            yield server
    finally:
        server.process.kill()
        server.process.wait()


@pytest.fixture
def prefix(s3_server, tmp_path, monkeypatch):
    """An empty prefix that our key may write to."""
    monkeypatch.setattr("skillqg.storage.locations.cache_folder", lambda: tmp_path / "cache")
    return s3.S3Path("open", tmp_path.name)
