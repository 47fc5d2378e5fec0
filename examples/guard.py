"""Guards a tool function with govledger. It needs only the standard library: copy it and adapt it.

    GOVLEDGER_TOKEN=<the agent's token> python3 guard.py INVOICE CENTS

With LangGraph, make the guard with `pause=interrupt` and put `@tool` above `@guard.tool(...)`.
With the OpenAI Agents SDK, put `@function_tool` there.
"""

import functools
import inspect
import json
import logging
import os
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar
from urllib.error import HTTPError
from urllib.request import Request, urlopen

P = ParamSpec("P")
R = TypeVar("R")


class Refused(Exception):
    """The ledger said no. `problem` is its answer."""

    def __init__(self, problem: dict[str, Any]) -> None:
        flaws = (f"{it['pointer']}: {it.get('hint', it['code'])}" for it in problem.get("errors", []))
        super().__init__(" ".join([f"{problem['code']}: {problem['detail']}", *flaws]))
        self.problem = problem


class Guard:
    """One session of one agent. `pause` is given the id of an approval, and returns when it may be decided."""

    def __init__(self, session: str, pause: Callable[[str], object] | None = None) -> None:
        self.url = os.environ.get("GOVLEDGER_URL", "http://127.0.0.1:3847").rstrip("/")
        self.token = os.environ["GOVLEDGER_TOKEN"].strip()
        self.session = session
        self.pause = pause or self.wait

    def tool(
        self, resource: str | None = None, amount: str | None = None
    ) -> Callable[[Callable[P, R]], Callable[P, R]]:
        """Lets a function run only when authorized. `resource` and `amount` name parameters of it."""

        def decorate(function: Callable[P, R]) -> Callable[P, R]:
            if inspect.iscoroutinefunction(function):
                raise TypeError("this guard would settle a coroutine before it has run")

            @functools.wraps(function)
            def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
                bound = inspect.signature(function).bind(*args, **kwargs)
                bound.apply_defaults()
                call = {
                    "session": self.session,
                    "tool": function.__name__,
                    "arguments": bound.arguments,
                    "resource": resource and str(bound.arguments[resource]),
                    "amount": amount and bound.arguments[amount],
                }
                action, outcome = self.authorize(call), "failed"
                try:
                    result = function(*args, **kwargs)
                    outcome = "succeeded"
                    return result
                finally:
                    self.settle(action, outcome)

            return guarded

        return decorate

    def authorize(self, call: dict[str, Any]) -> str:
        """Gives the action's id. Every other outcome raises, so the tool does not run."""
        while True:
            try:
                return str(self.request("/tool-calls", call)["id"])
            except Refused as refusal:
                if refusal.problem["code"] != "approval_required":
                    raise
                approval = refusal.problem["approval_id"]
            # Resuming proves nothing. The same call is put again, and finds its approval by itself.
            self.pause(approval)

    def wait(self, approval: str) -> None:
        print(f"waiting for: govledger approval approve {approval} --confirm", file=sys.stderr, flush=True)
        while (answer := self.request(f"/approvals/{approval}?wait=30"))["status"] == "pending":
            pass
        if answer["status"] == "withdrawn":
            raise Refused({"code": "approval_not_usable", "detail": "The request was withdrawn."})
        # One that a change of the policy ended has a reason, and the new rules then decide the call.
        if answer["status"] == "expired" and "expiry_reason" not in answer:
            raise Refused({"code": "approval_not_usable", "detail": "Nobody decided in time."})

    def settle(self, action: str, outcome: str) -> None:
        """The tool has run, so an error here must not hide its result. The reservation then stands."""
        try:
            self.request(f"/actions/{action}/settle", {"outcome": outcome})
        except (Refused, OSError) as error:
            logging.getLogger(__name__).warning("action %s is not settled: %s", action, error)

    def request(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.url}/api{path}", data, {"Content-Type": "application/json"})
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urlopen(request, timeout=60) as answer:
                return json.load(answer)
        except HTTPError as error:
            if error.headers.get_content_type() != "application/problem+json":
                raise
            raise Refused(json.load(error)) from None


if __name__ == "__main__":
    guard = Guard(session="support")

    @guard.tool(resource="invoice", amount="cents")
    def refund(invoice: str, cents: int) -> str:
        return f"refunded {cents} on {invoice}"

    try:
        print(refund(sys.argv[1], int(sys.argv[2])))
    except (Refused, OSError) as error:
        sys.exit(f"not refunded: {error}")
