"""Lets only one of all calls with the same business key run, in any process.

They share an idempotency key, so the ledger authorizes one. It refuses the others without naming that one, so
each call has a run of its own, whose session has a mark by which the others find it.
"""

from datetime import datetime, timedelta

from ._api import Api
from ._resources import Action

#: The ledger keeps an idempotency key for 24 hours.
_SEARCHED = timedelta(hours=25)
_PAGE = 200


def marked_session(session: str, key: str, attempt: int, occasion: str) -> str:
    """The occasion makes each call another request, so a stored answer is never that of another call."""
    return f"{session[:400]}{_mark(key, attempt)}{occasion[:16]}"


async def find_holder(api: Api, key: str, attempt: int) -> Action | None:
    """The action that was authorized under a key. There is none to find if its text was erased."""
    agent_id = (await api.request("GET", "/me"))["id"]
    query, newest = {"agent_id": agent_id, "order": "desc", "limit": _PAGE}, None
    while True:
        page = await api.request("GET", "/runs", query=query)
        for run in page["items"]:
            started_at = datetime.fromisoformat(run["started_at"])
            newest = newest or started_at
            if newest - started_at > _SEARCHED:
                return None
            if _mark(key, attempt) in run.get("session", ""):
                return await api.first_action_of(run["id"])
        if "next_cursor" not in page:
            return None
        query["cursor"] = page["next_cursor"]


def _mark(key: str, attempt: int) -> str:
    return f" key:{key[:32]}.{attempt}."
