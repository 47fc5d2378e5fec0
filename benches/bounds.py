"""Work that could grow without bound, at the usual size and at ten times that, on a server whose memory is capped."""

import resource
import shutil
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any

from .company import found
from .load import Load, Request
from .peers import postgres
from .processes import megabytes, require
from .product import Installation, Server
from .report import Bound, Row
from .setting import Setting

CAP_MEGABYTES = 1_000
TOKENS = "/api/work-packages/principal-tokens"
REASON = {"reason": "bench"}


@dataclass(frozen=True)
class Trial:
    """A new server with a company of one agent. `times` is 1 or 10."""

    setting: Setting
    times: int
    installation: Installation
    server: Server
    owner: str
    agent: Request

    def post(self, path: str, body: object) -> Any:
        return self.server.ask(Request(path, self.owner, body))

    def create(self, count: int, body: dict[str, object]) -> list[str]:
        made = self.server.ask_all(Request("/api/agents", self.owner, body) for _ in range(count))
        return [it["id"] for it in made]

    @property
    def people(self) -> int:
        return self.setting.sizes.people * self.times


# What is measured, its unit and the limit of its ratio; and its value.
Measured = dict[tuple[str, str, float], float]


def milliseconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1e3


def groups(trial: Trial) -> Measured:
    group = trial.post("/api/groups", {"name": "Everyone"})["id"]
    people = trial.create(trial.people, {"name": "Person"})
    adds = [Request(f"/api/groups/{group}/members", trial.owner, {"user_id": it}) for it in people]
    times = [milliseconds(partial(trial.server.text, add)) for add in adds]
    last = times[-trial.setting.sizes.people :]

    models = trial.create(trial.people // 10, {"name": "Assistant", "adapter_type": "bench"})
    holder = trial.server.ask(Request("/api/me", trial.owner))["id"]
    billing = {"billing_mode": "personal", "credential_holder_id": holder} | REASON
    for model in models:
        trial.server.text(Request(f"/api/agents/{model}/billing-mode", trial.owner, billing), "PUT", 1)
    grant = {"subject_kind": "group", "subject_id": group, "target_kind": "instance", "level": "trigger"}
    preview = Request("/api/grants/preview", trial.owner, grant | REASON)
    counts = trial.server.ask(preview)
    require(
        (counts["effect_count"], counts["violation_count"]) == (len(people), len(models) + 1), "the preview"
    )
    return {
        ("Adding a member, over the last 1,000 of a group of 1,000", "ms", 2): sum(last) / len(last),
        ("Previewing a grant to that group, against 100 personal agents", "ms", 12): median(
            milliseconds(lambda: trial.server.text(preview)) for _ in range(5)
        ),
    }


def approvals(trial: Trial) -> Measured:
    trial.post("/api/policies/rules", {"action": "tool:write_file", "class": "write", "mode": "approval"})
    connection = trial.server
    for number in range(trial.people // 10):
        call = {"session": "s", "tool": "write_file", "resource": f"docs/0/{number}"}
        paused = Request(trial.agent.path, trial.agent.token, call | {"arguments": {"text": "ab " * 300_000}})
        require("approval_required" in connection.text(paused, status=403), "the call was not paused")
    page = Request("/api/approvals?limit=1000", trial.owner)
    return {
        ("`/approvals?limit=1000` over 100 calls of 900 KB: the answer", "MB", 1.25): len(
            connection.text(page)
        )
        / 1e6,
        ("The same: its time", "ms", 2): median(
            milliseconds(lambda: connection.text(page)) for _ in range(5)
        ),
    }


def polls(trial: Trial) -> Measured:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    poll = f"GET /api/events?wait=600&after={trial.server.events(trial.owner)} HTTP/1.1"
    with ExitStack() as sockets:
        for _ in range(trial.people * 11 // 10):
            held = sockets.enter_context(socket.create_connection(("127.0.0.1", trial.server.port)))
            held.sendall(
                f"{poll}\r\nHost: bench\r\nAuthorization: Bearer {trial.agent.token}\r\n\r\n".encode()
            )
        stop = milliseconds(lambda: trial.post("/api/suspensions", REASON))
    return {
        (
            "The emergency stop, just after one agent has opened 1,100 long polls under `ulimit -n 1024`",
            "ms",
            12,
        ): stop
    }


def setups(trial: Trial) -> Measured:
    tools = {"scopes": ["tool:*"], "allow": ["tool:search", "tool:edit"], "ask": ["tool:send_email"]}
    body = {"agent": {"name": "Agent", "adapter_type": "bench"}} | tools | REASON
    requests = [Request("/api/agents/setup", trial.owner, body)] * (trial.people // 10)
    each = milliseconds(lambda: trial.server.ask_all(requests)) / len(requests)
    rules = trial.server.ask(Request("/api/policies", trial.owner))["rules"]
    require(len(rules) == 1 + 3 * len(requests), f"{len(rules)} rules")
    return {("Setting up one of 100 agents with three rules each, 16 at once", "ms", 12): each}


def tokens(trial: Trial) -> Measured:
    [holder] = trial.create(1, {"name": "Job", "adapter_type": "bench"})
    at_once = trial.setting.sizes.people * 9 // 10
    for _ in range(10 * trial.times):
        trial.server.ask_all([Request(TOKENS, trial.owner, {"principal_id": holder})] * at_once)
        revoked = trial.post(f"/api/agents/{holder}/tokens/revoke", REASON)["revoked_token_ids"]
        require(len(revoked) == at_once, f"{len(revoked)} tokens were revoked")
    trial.server.seconds_to_work_off()
    return {
        ("Memory after minting and revoking 9,000 tokens", "MB", 1.5): megabytes(
            trial.server.process, "VmRSS"
        )
    }


def stop(trial: Trial) -> Measured:
    server, count = trial.server, trial.setting.sizes.agents * trial.times
    model = Request("/api/agents", trial.owner, {"name": "Agent", "adapter_type": "bench"})
    Load(trial.setting.folder, [model], 201).send(server.port, count)
    server.settled_events(trial.owner)
    neighbour, is_over = (
        found(server, trial.installation.root_token(), 1, 1, 0).agents[0].call(),
        threading.Event(),
    )
    server.seconds_to_work_off()

    def longest_wait() -> float:
        waits = [milliseconds(lambda: server.text(neighbour))]
        while not is_over.wait(0.01):
            waits.append(milliseconds(lambda: server.text(neighbour)))
        return max(waits)

    with ThreadPoolExecutor(1) as pool:
        waiting, answers = pool.submit(longest_wait), []
        try:
            held = milliseconds(lambda: answers.append(trial.post("/api/suspensions", REASON)))
            flagged = milliseconds(lambda: server.text(trial.agent, status=423))
            answers.append(trial.post("/api/suspensions/lift", REASON))
            server.text(trial.agent)
        finally:
            is_over.set()
    require(len(answers[0]["flagged_agent_ids"]) == len(answers[1]["lifted_agent_ids"]) > count, "the stop")
    require(held < 1_000, f"the stop took {held:.0f} ms")
    return {
        ("Stopping 10,000 agents, until the stop is durable and holds (at most a second)", "ms", 12): held,
        ("From then until each has its flag", "ms", 12): flagged,
        ("Another company's slowest call, during that stop and its lift", "ms", 5): waiting.result(),
    }


def export(trial: Trial) -> Measured:
    call = {
        "session": "s",
        "tool": "read_file",
        "resource": "docs/0/a",
        "arguments": {"text": "ab " * 33_000},
    }
    trial.server.ask_all([Request(trial.agent.path, trial.agent.token, call)] * (trial.people // 5))
    out = trial.setting.folder / "export"
    seconds = median(trial.installation.export(trial.server, trial.owner, out).seconds for _ in range(3))
    require((out / "texts.jsonl").stat().st_size > trial.people // 5 * 99_000, "the export lacks texts")
    return {("Exporting 200 calls of 100 KB from PostgreSQL", "s", 12): seconds}


@contextmanager
def capped(server: Server) -> Iterator[None]:
    """Kills a server that passes the cap, as a container's limit would."""
    is_over = threading.Event()

    def watch() -> None:
        while not is_over.wait(0.01):
            if megabytes(server.process, "VmHWM") > CAP_MEGABYTES:
                server.process.kill()
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()
        require(server.process.poll() is None, f"the server ended, or passed {CAP_MEGABYTES} MB")


def measure(
    setting: Setting, work: Callable[[Trial], Measured], times: int, url: str | None
) -> tuple[Measured, float]:
    folder = setting.folder / "bounds"
    installation = Installation(setting.binary, folder, url, most_files=1_024 if work is polls else None)
    with installation.serve() as server, capped(server):
        company = found(server, installation.root_token(), 1, 1, 0)
        measured = work(Trial(setting, times, installation, server, company.token, company.agents[0].call()))
        peak = server.peak_megabytes()
    shutil.rmtree(folder)
    return measured, peak


def bounds(setting: Setting) -> list[Row]:
    rows: list[Row] = []
    with postgres.serve() as database:
        for work in (groups, approvals, polls, setups, tokens, stop, export):
            urls = [database.new_database(name) if work is export else None for name in ("usual", "large")]
            (usual, _), (large, peak) = (
                measure(setting, work, *it) for it in zip((1, 10), urls, strict=True)
            )
            for key, small in usual.items():
                what, unit, limit = key
                rows.append(Bound(what, unit, small, large[key], large[key] / small, limit, peak))
    return rows
