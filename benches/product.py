"""govledger as its users meet it: the real binary, over HTTP and on the command line."""

import json
import os
import shutil
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from .load import Request
from .processes import Finished, free_port, megabytes, require, serving, timed

CLIENTS = 16
SETTLE_SECONDS = 0.5


@dataclass(frozen=True)
class Server:
    port: int
    process: subprocess.Popen[bytes]
    _threads: threading.local = field(default_factory=threading.local)

    def text(
        self,
        request: Request,
        method: str | None = None,
        version: int | None = None,
        status: int | None = None,
    ) -> str:
        """Sends a request that must succeed, or else get this status."""
        if not hasattr(self._threads, "connection"):
            self._threads.connection = HTTPConnection("127.0.0.1", self.port)
        headers = {"Authorization": f"Bearer {request.token}"} | (
            {"If-Match": f'"{version}"'} if version else {}
        )
        body = None if request.body is None else json.dumps(request.body).encode()
        self._threads.connection.request(method or ("POST" if body else "GET"), request.path, body, headers)
        answer = self._threads.connection.getresponse()
        text: str = answer.read().decode()
        require(answer.status == status if status else answer.status < 300, f"{request.path}: {text}")
        return text

    def ask(self, request: Request) -> Any:
        """The same on a new connection, as the server closes one that is idle for long."""
        return json.loads(replace(self, _threads=threading.local()).text(request))

    def ask_all(self, requests: Iterable[Request]) -> list[Any]:
        with ThreadPoolExecutor(CLIENTS) as pool:
            return [json.loads(text) for text in pool.map(self.text, requests)]

    def peak_megabytes(self) -> float:
        return megabytes(self.process, "VmHWM")

    def events(self, token: str) -> int:
        return int(self.ask(Request("/api/receipts?order=desc&limit=1", token))["items"][0]["sequence"])

    def seconds_to_work_off(self) -> float:
        """Waits until the indexes and snapshots that commits have put off are written."""
        began, fresh = time.perf_counter(), replace(self, _threads=threading.local())
        while "\ngovledger_deferred_jobs 0\n" not in fresh.text(Request("/metrics")):
            time.sleep(0.002)
        return time.perf_counter() - began

    def settled_events(self, token: str) -> int:
        """The count once the calls that a load left under way have been recorded."""
        before, count = -1, self.events(token)
        while count != before:
            time.sleep(SETTLE_SECONDS)
            before, count = count, self.events(token)
        return count


@dataclass(frozen=True)
class Installation:
    """A data folder, and the database that goes with it."""

    binary: Path
    folder: Path
    database_url: str | None = None
    most_files: int | None = None

    @contextmanager
    def serve(self) -> Iterator[Server]:
        port, limited = free_port(), ["prlimit", f"--nofile={self.most_files}"] if self.most_files else []
        with serving(
            [*limited, self.binary, "serve", *self._storage(), "--listen", f"127.0.0.1:{port}"], port
        ) as process:
            server = Server(port, process)
            server.ask(Request("/readyz"))
            yield server

    def root_token(self) -> str:
        return (self.folder / "root-token").read_text().strip()

    def copy(self, folder: Path) -> "Installation":
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.folder, folder)
        # The copy must not still be on its way to the disk while something is measured.
        os.sync()
        return replace(self, folder=folder)

    def maintain(self, *arguments: str | Path) -> Finished:
        return timed([self.binary, *arguments, *self._storage()])

    def export(self, server: Server, token: str, out: Path) -> Finished:
        shutil.rmtree(out, ignore_errors=True)
        environment = os.environ | {
            "GOVLEDGER_URL": f"http://127.0.0.1:{server.port}",
            "GOVLEDGER_TOKEN": token,
        }
        return timed([self.binary, "export", "--out", out], environment)

    def audit(self, export: Path, key: str, events: int) -> Finished:
        """An audit that must verify exactly so many events."""
        done = timed([self.binary, "audit", export, "--key", key, "--json"])
        report = json.loads(done.output)
        require((report["verdict"], report["checked_count"]) == ("verified", events), f"audit: {done.output}")
        return done

    def _storage(self) -> list[str]:
        return [
            "--data-dir",
            str(self.folder),
            *(["--database-url", self.database_url] if self.database_url else []),
        ]
