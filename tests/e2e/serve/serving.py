"""Starts `jobmeter serve` and munged for a test, and asks the service as some caller."""

import http.client
import json
import os
import re
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PATIENCE_S = 60


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self) -> Any:
        assert self.status == 200, self.text
        return json.loads(self.text)


def exchange(connection: socket.socket, target: str, headers: list[tuple[str, str]],
             method: str = "GET") -> Answer:
    lines = [f"{method} {target} HTTP/1.1", "Host: test", *(f"{k}: {v}" for k, v in headers)]
    connection.sendall("\r\n".join([*lines, "", ""]).encode())
    return answer_on(connection, method)


def answer_on(connection: socket.socket, method: str = "GET") -> Answer:
    response = http.client.HTTPResponse(connection, method=method)
    response.begin()
    return Answer(response.status, response.headers, response.read().decode())


def without_paths(text: str) -> str:
    """A command's JSON as the service gives it to all but administrators."""
    return re.sub('"file": ".*?"', '"file": null', text)


class Munged:
    """With a key and a socket of its own. Any user can reach that."""

    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="jobmeter-munge-")
        self.home = Path(self.folder.name)
        self.home.chmod(0o755)
        (self.home / "key").write_bytes(os.urandom(64))
        (self.home / "key").chmod(0o600)
        self.socket = self.home / "socket"
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> "Munged":
        files = [f"--{name}-file={self.home / name}" for name in ("key", "pid", "seed", "log")]
        self.process = subprocess.Popen(
            ["/usr/sbin/munged", "--foreground", "--force", f"--socket={self.socket}",
             "--origin=127.0.0.1", *files], stderr=subprocess.DEVNULL)
        deadline = time.monotonic() + PATIENCE_S
        while subprocess.run(["munge", "-n", "-S", self.socket], capture_output=True).returncode:
            assert self.process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        return self

    def credential(self, payload: str, *options: str, user: int | None = None) -> str:
        return subprocess.run(["munge", "-S", self.socket, "-s", payload, *options], user=user,
                              check=True, capture_output=True, text=True).stdout.strip()

    def __enter__(self) -> "Munged":
        return self

    def __exit__(self, *_: object) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        self.folder.cleanup()


class Service:
    """With a proxy socket and a port, or else with --try. It must stop cleanly in the end."""

    def __init__(self, program: Path, db: Path, *options: object, **popen: Any) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="jobmeter-serve-")  # A short path.
        self.socket = Path(self.folder.name) / "proxy"
        self.log = Path(self.folder.name) / "log"
        if "user" in popen:
            os.chown(self.folder.name, popen["user"], -1)
        if "--try" not in options:
            options = ("--listen", "127.0.0.1:0", "--proxy-socket", self.socket, *options)
        if "--munge-socket" not in options:
            options = ("--munge-socket", self.socket.with_name("no-munged"), *options)
        popen["env"] = {**popen.get("env", os.environ), "ASAN_OPTIONS": "exitcode=99"}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [program, "serve", "--config", "/dev/null", "--db", db, *map(str, options)],
                stdout=subprocess.PIPE, stderr=log, text=True, **popen)
        assert self.process.stdout
        line = self.process.stdout.readline()
        assert line, self.log.read_text()
        self.url = line.split()[-1]  # With --try, the link.
        self.address = self.url.split("/")[2]

    def connect(self, proxy: bool = True) -> socket.socket:
        if not proxy:
            return socket.create_connection(("127.0.0.1", int(self.address.split(":")[1])),
                                            PATIENCE_S)
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(str(self.socket))
        connection.settimeout(PATIENCE_S)
        return connection

    def get(self, target: str, user: str | None = None, method: str = "GET") -> Answer:
        """As the site's proxy would ask."""
        with self.connect() as connection:
            return exchange(connection, target, [("X-Remote-User", user)] if user else [], method)

    def get_on_port(self, target: str, *headers: tuple[str, str]) -> Answer:
        with self.connect(proxy=False) as connection:
            return exchange(connection, target, list(headers))

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.communicate(timeout=PATIENCE_S)
        finally:
            self.process.kill()
        assert self.process.returncode == 0, self.log.read_text()[-3000:]

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, *_: object) -> None:
        with self.folder:
            if self.process.returncode is None:
                self.stop()
