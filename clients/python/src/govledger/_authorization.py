"""The life of one guarded call: it asks, waits for a person where it must, and is settled or withdrawn."""

import hashlib
import json
import logging
import math
import threading
import time
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self, TypeVar

from ._api import Api
from ._arguments import to_json
from ._errors import AlreadyRan, ApprovalNotUsable, ApprovalRequired, GovledgerError, Refused
from ._resources import Action, Approval, Call, Outcome

T = TypeVar("T")

_log = logging.getLogger("govledger")


def key_of(*parts: object) -> str:
    """An idempotency key. A call id alone is none: models reuse ids, and put any text in them."""
    return hashlib.sha256(json.dumps(to_json(parts), sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Occasion:
    """What a framework knows of a call's past."""

    #: The same whenever the framework comes back to this call.
    key: str
    #: The approval that the call was paused for.
    approval_id: str | None = None
    #: The framework repeats it on purpose. If it failed, it is authorized anew.
    is_retry: bool = False
    #: The tool interrupted itself. If it is unsettled, it goes on under the same authorization.
    is_continuation: bool = False


class Waiters:
    """Counts the calls that wait for each approval. Equal calls share one, which the last withdraws."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._lock = threading.Lock()

    @contextmanager
    def joined(self, approval_id: str) -> Iterator[None]:
        with self._lock:
            self._counts[approval_id] += 1
        try:
            yield
        finally:
            with self._lock:
                self._counts[approval_id] -= 1
                if not self._counts[approval_id]:
                    del self._counts[approval_id]

    def __contains__(self, approval_id: str) -> bool:
        return approval_id in self._counts


class Authorization:
    def __init__(self, api: Api, waiters: Waiters, call: Call, occasion: Occasion | None) -> None:
        self._api = api
        self._waiters = waiters
        self._call = call
        self._occasion = occasion or Occasion(uuid.uuid4().hex)
        self._is_key_new = occasion is None
        self._attempt = 1
        self._approval_id = self._occasion.approval_id
        self._paused_at: datetime | None = None
        self._action_id: str | None = None
        self._refusal: GovledgerError | None = None

    async def obtain(self, wait: float | None, pause: Callable[[str], object] | None = None) -> None:
        """Returns only if the tool may run. After `wait` seconds it raises `ApprovalRequired`."""
        try:
            await self._obtain(time.monotonic() + (math.inf if wait is None else wait), pause)
        except (Exception, GeneratorExit):
            # `pause` may raise to suspend the run, and the request must then stand.
            raise
        except BaseException:
            await self._api.transport.finish(self._abandon)
            raise

    async def settle(self, outcome: Outcome) -> None:
        await self._api.transport.finish(lambda: self._settle(outcome))

    async def run(self, tool: Callable[[], Awaitable[T]]) -> T:
        """Runs an async tool, and settles it however it ends."""
        outcome: Outcome = "failed"
        try:
            result = await tool()
            outcome = "succeeded"
            return result
        finally:
            await self.settle(outcome)

    def over(self, api: Api) -> Self:
        """Goes on with another transport."""
        self._api = api
        return self

    async def _obtain(self, deadline: float, pause: Callable[[str], object] | None) -> None:
        approval = await self._api.approval(self._approval_id) if self._approval_id else None
        self._paused_at = datetime.fromisoformat(approval.json["requested_at"]) if approval else None
        while True:
            # A call that names an ended request is refused. One that did not would ask people anew.
            if approval and _has_ended(approval):
                self._call = replace(self._call, approval_id=approval.id)
            # A question on its way is seen through, or nobody would know what to settle or withdraw.
            await self._api.transport.finish(self._ask)
            if self._refusal is None:
                return
            if not isinstance(self._refusal, ApprovalRequired) or time.monotonic() >= deadline:
                raise self._refusal
            approval_id = self._refusal.approval_id
            with self._waiters.joined(approval_id):
                if pause is None:
                    command = f"govledger approval approve {approval_id} --confirm"
                    _log.warning("%s waits for: %s", self._call.tool, command)
                    approval = await self._api.wait(approval_id, deadline - time.monotonic())
                else:
                    # A `pause` that returns at once must not flood the ledger with refusals.
                    patience = 1 if approval and approval.id == approval_id else 0
                    await self._api.transport.call_back(pause, approval_id)
                    approval = await self._api.wait(approval_id, patience)

    async def _ask(self) -> None:
        """The server stores no refusal under a key, so one key serves from the first question to the last."""
        try:
            self._action_id, self._refusal = (await self._authorize()).id, None
        except ApprovalRequired as refusal:
            self._approval_id, self._refusal = refusal.approval_id, refusal
        except GovledgerError as error:
            self._refusal = error

    async def _authorize(self) -> Action:
        while True:
            try:
                action = await self._api.authorize(self._call, f"{self._occasion.key}.{self._attempt}")
            except Refused as refusal:
                # The key was authorized with another session or other defaults, as after a deployment.
                if refusal.code == "idempotency_key_reuse":
                    raise AlreadyRan(None, None) from None
                raise
            is_open = action.status == "authorized"
            if not action.repeated or (is_open and (self._is_key_new or self._occasion.is_continuation)):
                return action
            if not (
                action.status == "failed" and (self._occasion.is_retry or self._came_before_pause(action))
            ):
                raise AlreadyRan(
                    action.id, action.status if action.status in ("succeeded", "failed") else None
                )
            self._attempt += 1

    def _came_before_pause(self, action: Action) -> bool:
        """Then it was a retry that paused, and the resumed call is that retry."""
        authorized_at = datetime.fromisoformat(action.json["authorized_at"])
        return self._paused_at is not None and authorized_at < self._paused_at

    async def _abandon(self) -> None:
        if self._action_id:
            await self._settle("failed")
        elif self._approval_id and self._approval_id not in self._waiters:
            try:
                await self._api.withdraw(self._approval_id, "The call was cancelled.")
            except ApprovalNotUsable:
                pass
            except GovledgerError as error:
                _log.warning("approval %s is not withdrawn: %s", self._approval_id, error)

    async def _settle(self, outcome: Outcome) -> None:
        """The tool has run, so an error here must not hide its result. The reservation then stands."""
        try:
            await self._api.settle(str(self._action_id), outcome, None, f"settle.{self._action_id}")
        except GovledgerError as error:
            _log.warning("action %s is not settled as %s: %s", self._action_id, outcome, error)


def _has_ended(approval: Approval) -> bool:
    """One that a change of the policy ended has a reason, and the new rules then decide the call."""
    is_outdated = "expiry_reason" in approval.json
    return approval.status == "withdrawn" or (approval.status == "expired" and not is_outdated)
