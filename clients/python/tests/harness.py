"""The real server, the people around an agent, and a proxy that fails on demand."""

import asyncio
import json
import os
import re
import subprocess
import threading
import time
import uuid
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
from govledger import Client, Guard

BINARY = os.environ["GOVLEDGER_TEST_BINARY"]
CHECKOUT = Path(__file__).parents[3]
#: Only ends a test that would hang.
PATIENCE_SECONDS = 120


def eventually(find):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def in_thread(function, *args):
    """Unlike an executor's, this thread does not keep a failed test from ending."""
    future = Future()

    def run():
        try:
            future.set_result(function(*args))
        except BaseException as error:  # noqa: BLE001
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


async def aside(function, *args):
    """Runs a blocking step outside the loop's executor, which a test may have filled."""
    return await asyncio.wrap_future(in_thread(function, *args))


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, PATIENCE_SECONDS))


def address_in(text):
    found = re.search(r"(http://127\.0\.0\.1:\d+)\D", text)
    return found and found[1]


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "config"
        self.url = "http://127.0.0.1:0"

    def __enter__(self):
        self.start()
        try:
            self.command("init", "--name=Acme", "--owner=Morgan", "--no-step-up", "--confirm")
        except BaseException:
            self.stop()
            raise
        self.owner = Client(self.url, token=json.loads((self.config / "default.json").read_text())["token"])
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        log = self.folder / "log"
        with log.open("w") as output:
            serve = [BINARY, "serve", "--listen", self.url.removeprefix("http://")]
            self.process = subprocess.Popen(serve, cwd=self.folder, stdout=output, stderr=output)
        eventually(lambda: address_in(log.read_text()) or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        self.url = address_in(log.read_text())

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def command(self, *arguments):
        variables = {**os.environ, "GOVLEDGER_URL": self.url, "GOVLEDGER_CONFIG_DIR": str(self.config)}
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        ran = subprocess.run([BINARY, *arguments], cwd=self.folder, env=variables, check=False, **options)
        assert ran.returncode == 0, ran.stderr


class Desk:
    """An agent that may read, and refund 5,000 unasked but never on `frozen-*`. Its tools fill `ran`."""

    def __init__(self, server):
        self.server, self.owner, self.ran = server, server.owner, []
        agent = {"name": f"cashier-{uuid.uuid4().hex}", "adapter_type": "http"}
        self.id = self.owner.request("POST", "/agents", agent)["id"]
        delegation = {"principal_id": self.id, "scopes": ["tool:*"], "reason": "To test"}
        self.owner.request("POST", "/delegations", delegation)
        minted = self.owner.request("POST", "/work-packages/principal-tokens", {"principal_id": self.id})
        self.token = minted["token"]
        self.threshold = self.rule("refund", approval_above=5000)
        self.rule("refund", resource="frozen-*", mode="deny")

    def rule(self, tool, **members):
        rule = {"action": f"tool:{tool}", "class": "write", "agent_id": self.id, **members}
        return self.owner.request("POST", "/policies/rules", rule)

    def guard(self, url=None, **options):
        return Guard(url=url or self.server.url, token=self.token, **options)

    def refund(self, invoice: str, cents: int) -> str:
        """Refunds part of an invoice."""
        self.ran.append(cents)
        return f"refunded {cents} on {invoice}"

    def approvals(self, status=None):
        query = {"requested_by": self.id, "limit": 1000} | ({"status": status} if status else {})
        return self.owner.request("GET", "/approvals", query=query)["items"]

    def statuses(self):
        return [it["status"] for it in self.approvals()]

    def pending(self, count=1):
        return eventually(lambda: len(found := self.approvals("pending")) == count and found)

    def decide(self, approval, decision, reason="Because"):
        names = ("subject_digest", "request_digest", "presentation_digest", "presentation_revision")
        body = {"decision": decision, "reason": reason} | {name: approval[name] for name in names}
        self.owner.request("POST", f"/approvals/{approval['id']}/decision", body)

    def approve(self, count=1):
        for approval in (approvals := self.pending(count)):
            self.decide(approval, "approved")
        return approvals[0]

    def reject(self, reason):
        self.decide(self.pending()[0], "rejected", reason)

    def flag(self):
        self.server.command("agent", "flag", self.id, "--reason=It errs", "--confirm")

    def actions(self):
        return self.owner.request("GET", "/actions", query={"agent_id": self.id, "limit": 1000})["items"]

    def settled(self):
        return sorted((it.get("amount", 0), it["status"]) for it in self.actions())


class Loopback(ThreadingHTTPServer):
    """Serves `answer(request, body)`, which gives a status, headers and a body, or `None` to hang up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        answer = self.server.answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
        if answer:
            status, headers, body = answer
            self.send_response_only(status)
            for name, value in {**headers, "content-length": str(len(body)), "connection": "close"}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST


class Proxy(Loopback):
    """Each of `faults` takes one request. It gets a function that forwards it, and gives the answer."""

    def __init__(self, target):
        super().__init__()
        self.faults, self.requests = [], []
        self.target = httpx.Client(base_url=target, timeout=None, trust_env=False)

    def answer(self, request, body):
        def forward():
            answer = self.target.request(
                request.command, request.path, headers=request.headers.items(), content=body
            )
            return answer.status_code, dict(answer.headers), answer.content

        self.requests.append(request)
        return self.faults.pop(0)(forward) if self.faults else forward()


def passes(forward):
    return forward()


def hangs_up(forward):
    return None


def loses_answer(forward):
    forward()
