"""The sizes of a run, and the companies and databases that its parts share."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from .company import Company, found
from .load import CONNECTIONS, Load, Served
from .peers.postgres import Postgres
from .processes import require
from .product import Installation, Server

First = TypeVar("First")
Second = TypeVar("Second")


@dataclass(frozen=True)
class Sizes:
    people: int = 1_000
    agents: int = 10_000
    grants: int = 100_000
    events: int = 1_000_000
    companies: int = 64
    runs: int = 200_000
    rules: int = 10_000
    rounds: int = 5
    seconds: int = 5


TINY = Sizes(
    people=10, agents=20, grants=100, events=2_000, companies=2, runs=200, rules=200, rounds=1, seconds=1
)


@dataclass
class Setting:
    binary: Path
    peers: Path
    folder: Path
    sizes: Sizes

    @cached_property
    def full(self) -> tuple[Installation, Company]:
        """The company of the stated size. Parts work on copies of it."""
        return self._found("full", 1)

    @cached_property
    def tenth(self) -> tuple[Installation, Company]:
        return self._found("tenth", 10)

    def _found(self, name: str, divisor: int) -> tuple[Installation, Company]:
        print(f"making the {name} company", file=sys.stderr)
        installation, sizes = Installation(self.binary, self.folder / name), self.sizes
        counts = (count // divisor for count in (sizes.people, sizes.agents, sizes.grants))
        with installation.serve() as server:
            return installation, found(server, installation.root_token(), *counts)

    def on_sqlite(self) -> tuple[Installation, Company]:
        installation, company = self.full
        return installation.copy(self.folder / "sqlite"), company

    def on_postgres(self, postgres: Postgres) -> tuple[Installation, Company]:
        """The same company, moved by `export` and `import`."""
        (source, company), export, folder = self.full, self.folder / "export", self.folder / "postgres"
        with source.serve() as server:
            source.export(server, company.token, export)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        shutil.copy(source.folder / "secret.key", folder)
        installation = replace(source, folder=folder, database_url=postgres.new_database("govledger"))
        installation.maintain("import", export, "--key", company.key, "--confirm")
        return installation, company

    def alternate(
        self, first: Callable[[], First], second: Callable[[], Second]
    ) -> list[tuple[First, Second]]:
        """The machine's noise then hits both alike."""
        return [(first(), second()) for _ in range(self.sizes.rounds)]

    def sustain(self, server: Server, calls: Load, connections: int = CONNECTIONS) -> Served:
        """A stretch of load, whose rate counts the time to work off what it deferred."""
        served = calls.run(server.port, self.sizes.seconds, connections)
        seconds = served.count / served.per_second + server.seconds_to_work_off()
        return replace(served, per_second=served.count / seconds)

    def record(self, server: Server, company: Company, calls: Load, connections: int = CONNECTIONS) -> Served:
        """A stretch of tool calls, each of which must have become one event."""
        before = server.events(company.token)
        served = self.sustain(server, calls, connections)
        after = server.settled_events(company.token)
        require(
            0 <= after - before - served.count <= connections,
            f"{served.count} answers, {after - before} events",
        )
        return served

    def require_clean_audit(self, installation: Installation, server: Server, company: Company) -> None:
        events, export = server.settled_events(company.token), self.folder / "export"
        installation.export(server, company.token, export)
        installation.audit(export, company.key, events)
