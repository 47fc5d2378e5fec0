"""The HTTP API: requests, retries, and the routes of a tool call."""

import json
import math
import random
import threading
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

import httpx

from ._arguments import to_json
from ._errors import Unavailable, refusal_of
from ._login import Login
from ._resources import Action, Approval, Call, Outcome
from ._transport import Transport

DEFAULT_TIMEOUT_SECONDS = 30.0
DEFAULT_RETRIES = 4

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 5.0
_LONGEST_RETRY_AFTER_SECONDS = 30
#: Below the idle timeout of common proxies.
_LONG_POLL_SECONDS = 25
#: Each long poll holds a socket at both ends, and a process often may open only 1,024 files.
_LONG_POLLS = 100
#: How many short polls a second all further waiting calls make together.
_SHORT_POLLS_PER_SECOND = 50


@dataclass(frozen=True)
class _Answer:
    json: Any
    response: httpx.Response
    #: Whether an earlier try of this request may have been carried out.
    follows_lost_try: bool


class Api:
    def __init__(self, login: Login, transport: Transport, timeout: float, retries: int) -> None:
        self.transport = transport
        self.url = login.url
        self._login = login
        self.timeout = timeout
        self._retries = retries
        self._waiting = 0
        self._long_polls = threading.Semaphore(_LONG_POLLS)
        self._lock = threading.Lock()

    async def request(
        self,
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        request = self._build(method, path, body, query, idempotency_key, headers)
        return (await self._send(request, self._retries)).json

    async def authorize(self, call: Call, idempotency_key: str | None) -> Action:
        body = {name: value for name, value in vars(call).items() if value is not None}
        began = time.monotonic()
        answer = await self._send(
            self._build("POST", "/tool-calls", body, None, idempotency_key), self._retries
        )
        action = self._action(answer.json)
        if answer.response.headers.get("Idempotent-Replay") != "true" or idempotency_key is None:
            return action
        is_own = answer.follows_lost_try and _was_authorized_within(answer, time.monotonic() - began)
        # A stored answer always says `authorized`.
        now = self._action(await self.request("GET", f"/actions/{_segment(action.id)}"))
        return Action(now.id, now.status, now.json, repeated=not is_own or now.status != "authorized")

    async def first_action_of(self, run_id: str) -> Action | None:
        page = await self.request("GET", "/actions", query={"run_id": run_id, "limit": 1})
        return next(map(self._action, page["items"]), None)

    async def settle(self, action_id: str, outcome: Outcome, amount: int | None, key: str | None) -> Action:
        body = {"outcome": outcome} if amount is None else {"outcome": outcome, "amount": amount}
        path = f"/actions/{_segment(action_id)}/settle"
        return self._action(await self.request("POST", path, body, idempotency_key=key))

    async def approval(self, approval_id: str) -> Approval:
        return self._approval(await self.request("GET", f"/approvals/{_segment(approval_id)}"))

    async def withdraw(self, approval_id: str, reason: str | None) -> Approval:
        body = {} if reason is None else {"reason": reason}
        return self._approval(
            await self.request("POST", f"/approvals/{_segment(approval_id)}/withdraw", body)
        )

    async def wait(self, approval_id: str, timeout: float | None) -> Approval:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        with self._lock:
            self._waiting += 1
        try:
            while True:
                approval = await self._poll(approval_id, deadline - time.monotonic())
                if approval.status != "pending" or time.monotonic() >= deadline:
                    return approval
        finally:
            with self._lock:
                self._waiting -= 1

    async def _poll(self, approval_id: str, left_seconds: float) -> Approval:
        is_long = left_seconds >= 1 and self._long_polls.acquire(blocking=False)
        try:
            seconds = int(min(left_seconds, _LONG_POLL_SECONDS)) if is_long else 0
            if not is_long:
                turn = max(1, (self._waiting - _LONG_POLLS) / _SHORT_POLLS_PER_SECOND)
                await self.transport.sleep(max(0, min(left_seconds, turn * random.uniform(0.5, 1.5))))
            request = self._build("GET", f"/approvals/{_segment(approval_id)}", query={"wait": seconds})
            # A person may take hours, so a wait has the patience to outlast a restart of the server.
            return self._approval((await self._send(request, self._retries * 4)).json)
        finally:
            if is_long:
                self._long_polls.release()

    def _build(
        self,
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Request:
        url = httpx.URL(f"{self.url}/api/{path.removeprefix('/')}").copy_merge_params(query or {})
        sent = httpx.Headers(headers)
        sent.update({"Authorization": f"Bearer {self._login.token}", "User-Agent": "govledger-python"})
        if method.upper() not in ("GET", "HEAD"):
            sent.setdefault("Idempotency-Key", idempotency_key or uuid.uuid4().hex)
        content = None
        if body is not None:
            content = json.dumps(to_json(body), separators=(",", ":"))
            sent["Content-Type"] = "application/json"
        wait = url.params.get("wait", "")
        timeout = httpx.Timeout(self.timeout, read=self.timeout + (int(wait) if wait.isdecimal() else 0))
        return httpx.Request(
            method, url, headers=sent, content=content, extensions={"timeout": timeout.as_dict()}
        )

    async def _send(self, request: httpx.Request, retries: int) -> _Answer:
        """Every try is the very same request, so the idempotency key makes a command count once."""
        follows_lost_try, tries = False, 0
        while True:
            pause = min(_FIRST_PAUSE_SECONDS * 2 ** min(tries, 8), _LONGEST_PAUSE_SECONDS)
            pause *= random.uniform(0.75, 1.25)
            try:
                response = await self.transport.send(request)
            except httpx.RequestError as error:
                failure = Unavailable(f"no answer from {self.url}: {str(error) or type(error).__name__}")
                follows_lost_try |= not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            else:
                if response.status_code != 429 and response.status_code < 500:
                    return _Answer(self._read(response), response, follows_lost_try)
                failure = self._unavailable(response)
                follows_lost_try |= response.status_code != 429
                if (retry_after := response.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, int(retry_after))
            if tries >= retries or pause > _LONGEST_RETRY_AFTER_SECONDS:
                raise failure
            tries += 1
            await self.transport.sleep(pause)

    def _read(self, response: httpx.Response) -> Any:
        if problem := _problem(response):
            raise refusal_of(problem)
        if not response.is_success:
            raise self._unavailable(response)
        try:
            return response.json() if "json" in response.headers.get("Content-Type", "") else response.text
        except ValueError:
            raise self._not_govledger() from None

    def _unavailable(self, response: httpx.Response) -> Unavailable:
        if problem := _problem(response):
            return Unavailable(f"{problem['code']}: {problem['detail']}", problem["code"])
        return Unavailable(
            f"{self.url} answered {response.status_code}: check the URL, and any proxy before it"
        )

    def _not_govledger(self) -> Unavailable:
        return Unavailable(f"the answer from {self.url} is not govledger's: check the URL")

    def _action(self, answer: Any) -> Action:
        match answer:
            case {"id": str(action_id), "status": status, "authorized_at": str()}:
                return Action(action_id, status, answer)
        raise self._not_govledger()

    def _approval(self, answer: Any) -> Approval:
        match answer:
            case {"id": str(approval_id), "status": status}:
                return Approval(approval_id, status, answer)
        raise self._not_govledger()


def _segment(identifier: str) -> str:
    return quote(identifier, safe="")


def _problem(response: httpx.Response) -> dict[str, Any] | None:
    try:
        problem: Any = response.json() if response.is_error else None
    except ValueError:
        return None
    match problem:
        case {"status": int(), "code": str(), "detail": str()}:
            return dict(problem)
    return None


def _was_authorized_within(answer: _Answer, seconds: float) -> bool:
    """Tells this request's own lost try from an earlier run's, by the server's clock alone."""
    try:
        now = parsedate_to_datetime(answer.response.headers["Date"])
        age = now - datetime.fromisoformat(answer.json["authorized_at"])
    except (KeyError, ValueError, TypeError):
        return False
    # `Date` is rounded down, so the age is never overstated.
    return age.total_seconds() <= seconds
