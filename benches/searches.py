"""Every way to look something up in a log, for a rare, a common and an unknown value."""

import uuid
from dataclasses import dataclass

from .company import Company
from .load import Request
from .product import Server

PAGE = 50


@dataclass(frozen=True)
class Search:
    name: str
    path: str
    least_items: int = 0
    status: int = 200


def plant(server: Server, company: Company) -> dict[str, list[Search]]:
    """Records a few things that will stay rare, and gives the searches by the kind of their value."""

    def post(path: str, body: dict[str, object], token: str = company.token) -> dict[str, str]:
        answer: dict[str, str] = server.ask(Request(f"/api/{path}", token, body))
        return answer

    rare = post("agents", {"name": "Rare", "adapter_type": "bench"})["id"]
    token = post("work-packages/principal-tokens", {"principal_id": rare})["token"]
    post("delegations", {"principal_id": rare, "scopes": ["tool:*"], "reason": "bench"})
    call = post("tool-calls", {"session": "rare", "tool": "read_rarely"}, token)
    post(f"actions/{call['id']}/settle", {"outcome": "failed"}, token)
    post(f"runs/{call['run_id']}/finish", {"status": "error"}, token)
    post("spend", {"amount": 1, "agent_id": rare})
    post(f"agents/{rare}/suspension", {"reason": "bench"})
    [receipt] = server.ask(Request(f"/api/receipts?subject_id={call['id']}&limit=1", company.token))["items"]
    busy, nobody = company.agents[0], uuid.uuid4()
    busy_run = server.ask(busy.call())["run_id"]
    time = call["authorized_at"]

    def pages(least_items: int, **values_by_list: dict[str, object]) -> list[Search]:
        return [
            Search(f"`/{path}?{name}`", f"/api/{path}?{name}={value}&limit={PAGE}", least_items)
            for path, values in values_by_list.items()
            for name, value in values.items()
        ]

    def by_id(action: object, run: object, receipt: object, status: int) -> list[Search]:
        ids = {"actions": action, "runs": run, "receipts": receipt}
        return [Search(f"`/{path}/ID`", f"/api/{path}/{it}", status=status) for path, it in ids.items()]

    return {
        "a rare": by_id(call["id"], call["run_id"], receipt["id"], 200)
        + pages(
            1,
            receipts={
                "action": "agent.flag",
                "family": "spend",
                "actor_id": rare,
                "subject_id": call["id"],
                "correlation_id": receipt["correlation_id"],
                "since": f"{time}&until={time}",
            },
            actions={
                "agent_id": rare,
                "run_id": call["run_id"],
                "action_type": "tool:read_rarely",
                "status": "failed&class=read",
            },
            runs={"status": "error"},
        ),
        "a common": pages(
            PAGE,
            receipts={
                "action": "tool.call",
                "decision": "allow",
                "family": "governance",
                "actor_id": busy.id,
                "since": time,
            },
            actions={
                "agent_id": busy.id,
                "run_id": busy_run,
                "action_type": "tool:read_file",
                "class": "read",
                "status": "authorized",
            },
        ),
        "an unknown": by_id(nobody, nobody, f"governance:{nobody}", 404)
        + pages(
            0,
            receipts={
                "action": "agent.delete",
                "decision": "deny",
                "actor_id": nobody,
                "subject_id": nobody,
                "correlation_id": nobody,
            },
            actions={
                "agent_id": nobody,
                "run_id": nobody,
                "action_type": "tool:none",
                "class": "payment",
                "status": "expired",
            },
        ),
    }
