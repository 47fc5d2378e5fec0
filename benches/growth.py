"""The same work on a log, or among grants, ten times as large."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

from .company import Company
from .load import Load, Request
from .processes import Finished, require
from .product import Installation, Server
from .report import Growth, Row
from .searches import Search, plant
from .setting import TINY, Setting

Side = TypeVar("Side")
SAMPLES = 20


@dataclass(frozen=True)
class Log:
    installation: Installation
    events: int


def compare(
    setting: Setting, what: str, unit: str, limit: float, sides: list[Side], measure: Callable[[Side], float]
) -> Growth:
    rounds = setting.alternate(lambda: measure(sides[0]), lambda: measure(sides[1]))
    small, large = (median(side) for side in zip(*rounds, strict=True))
    return Growth(what, unit, small, large, median(large / small for small, large in rounds), limit)


def latency_ms(side: tuple[Server, Load]) -> float:
    return side[1].run(side[0].port, 1, connections=1).p50_ms


def log(setting: Setting) -> list[Row]:
    source, company = setting.tenth
    source = source.copy(setting.folder / "planted")
    with source.serve() as server:
        searches = plant(server, company)
    logs = [
        Log(source.copy(setting.folder / f"log-{n}"), n)
        for n in (setting.sizes.events // 10, setting.sizes.events)
    ]
    for it in logs:
        with it.installation.serve() as server:
            company.fill(server, setting.folder, it.events)

    def restart_ms(it: Log) -> float:
        began = time.perf_counter()
        with it.installation.serve() as server:
            server.ask(Request("/api/me", company.token))
            return (time.perf_counter() - began) * 1e3

    rows: list[Row] = [
        compare(setting, "Restart from a snapshot, to the first answer", "ms", 2, logs, restart_ms)
    ]
    with ExitStack() as stack:
        servers = [stack.enter_context(it.installation.serve()) for it in logs]
        rows += lookups(setting, company, servers)
        rows += [worst_search(setting, company, servers, *kind) for kind in searches.items()]
        rows += walks(setting, company, list(zip(logs, servers, strict=True)))
    calls = company.calls(setting.folder)

    def microseconds_per_call(it: Log) -> float:
        """Each round starts from the same log."""
        with it.installation.copy(setting.folder / "sqlite").serve() as server:
            return 1e6 / setting.record(server, company, calls).per_second

    return [
        compare(
            setting, "A tool call's share of the time, under load", "µs", 1.25, logs, microseconds_per_call
        ),
        *rows,
    ]


def lookups(setting: Setting, company: Company, servers: list[Server]) -> list[Row]:
    """Receipts are sampled from all over the log."""
    actors = [f"/api/receipts?actor_id={agent.id}" for agent in company.agents[:SAMPLES]]

    def receipts(server: Server) -> list[str]:
        pages = server.ask_all(Request(f"{path}&limit=1000", company.token) for path in actors)
        return [f"/api/receipts/{item['id']}" for page in pages for item in page["items"]]

    def row(what: str, paths: list[list[str]], suffix: str) -> Row:
        loads = [
            Load(setting.folder, [Request(path + suffix, company.token) for path in side], 200)
            for side in paths
        ]
        return compare(setting, what, "ms", 2, list(zip(servers, loads, strict=True)), latency_ms)

    sampled = [receipts(server) for server in servers]
    for server, paths in zip(servers, sampled, strict=True):
        answers = server.ask_all(
            Request(f"{path}/verify?quick=true", company.token) for path in paths[::SAMPLES]
        )
        require(all(answer["verified"] for answer in answers), "a quick verification failed")
    return [
        row("A proof", sampled, "/proof"),
        row("A quick verification", sampled, "/verify?quick=true"),
    ]


def worst_search(
    setting: Setting, company: Company, servers: list[Server], kind: str, searches: list[Search]
) -> Row:
    """One round of each search finds the one that grows most, which is then measured anew."""

    def sides(search: Search) -> list[tuple[Server, Load]]:
        request = Request(search.path, company.token)
        # A tiny log has too few events for a full page.
        if search.least_items and setting.sizes != TINY:
            counts = [len(server.ask(request)["items"]) for server in servers]
            require(counts[0] == counts[1] >= search.least_items, f"{search.path} gave {counts} items")
        return [(server, Load(setting.folder, [request], search.status)) for server in servers]

    def growth(search: Search) -> float:
        small, large = map(latency_ms, sides(search))
        return large / small

    worst = max(searches[:1] if setting.sizes == TINY else searches, key=growth)
    what = f"The worst of {len(searches)} lookups of {kind} value: {worst.name}"
    return compare(setting, what, "ms", 2, sides(worst), latency_ms)


def walks(setting: Setting, company: Company, sides: list[tuple[Log, Server]]) -> list[Row]:
    def export(it: Log, server: Server) -> Finished:
        return it.installation.export(server, company.token, setting.folder / f"export-{it.events}")

    def audit(it: Log, _: Server) -> Finished:
        return it.installation.audit(setting.folder / f"export-{it.events}", company.key, it.events)

    def verify_seconds(side: tuple[Log, Server]) -> float:
        it, server = side
        first = server.ask(Request("/api/receipts?limit=1", company.token))["items"][0]["id"]
        began = time.perf_counter()
        answer = server.ask(Request(f"/api/receipts/{first}/verify", company.token))
        require(
            answer["verified"] and answer["evidence"]["company_chain"]["checked_count"] == it.events,
            str(answer),
        )
        return time.perf_counter() - began

    def peak(what: str, megabytes: list[float]) -> Growth:
        return Growth(
            f"Peak memory of {what}", "MB", megabytes[0], megabytes[1], megabytes[1] / megabytes[0], 1.25
        )

    return [
        compare(setting, "`export`", "s", 12, sides, lambda side: export(*side).seconds),
        compare(setting, "`audit`", "s", 12, sides, lambda side: audit(*side).seconds),
        compare(setting, "A full verification", "s", 12, sides, verify_seconds),
        peak("`export`", [export(*side).peak_megabytes for side in sides]),
        peak("`audit`", [audit(*side).peak_megabytes for side in sides]),
        peak("the server, over all of these", [server.peak_megabytes() for _, server in sides]),
    ]


def i1(setting: Setting) -> list[Row]:
    with ExitStack() as stack:
        sides = []
        for installation, company in setting.tenth, setting.full:
            refused = Request("/api/grants?dry_run=true", company.token, company.conflicting_grant)
            sides.append((stack.enter_context(installation.serve()), Load(setting.folder, [refused], 409)))
        return [
            compare(
                setting, "A grant that I1 refuses, among ten times the grants", "ms", 2, sides, latency_ms
            )
        ]
