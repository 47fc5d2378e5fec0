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
from ._business_key import find_holder, marked_session
from ._description import DescribedCall
from ._errors import (
    AlreadyRan,
    ApprovalNotUsable,
    ApprovalRequired,
    GovledgerError,
    InvalidCall,
    Refused,
    Unavailable,
)
from ._outcome import outcome_of_exception
from ._resources import Action, Approval, Outcome
from ._transport import run_blocking

T = TypeVar("T")

_log = logging.getLogger("govledger")

_OUTAGE_PAUSE_SECONDS = 1.0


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
    def __init__(
        self, api: Api, blocking_api: Api, waiters: Waiters, call: DescribedCall, occasion: Occasion | None
    ) -> None:
        self._api = api
        self._blocking_api = blocking_api
        self._waiters = waiters
        self._described = call
        self._call = call.call
        self._business_key = None if call.key is None else key_of(call.call.tool, call.key)
        self._occasion = occasion or Occasion(uuid.uuid4().hex)
        self._is_key_new = occasion is None
        self._attempt = 1
        self._approval_id = self._occasion.approval_id
        self._paused_at: datetime | None = None
        self._action_id: str | None = None
        self._refusal: GovledgerError | None = None
        # What the decorator sees of a function that an adapter runs, perhaps in another thread.
        self._function_lock = threading.Lock()
        self._is_function_running = False
        self._function_outcome: Outcome | None = None
        self._is_left_to_function = False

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

    def covers(self, describe: Callable[[], DescribedCall]) -> bool:
        """Whether the call is still the one that the ledger was asked about."""
        try:
            return describe().is_same(self._described)
        except (InvalidCall, RuntimeError):
            # A `RuntimeError` says that another thread changes a dict or set right now.
            return False

    async def confirm(self, describe: Callable[[], DescribedCall]) -> None:
        """Gives the authorization up if the call has changed, as when a path now leads elsewhere."""
        if not self.covers(describe):
            await self.settle("failed")
            raise InvalidCall("its arguments, resource, amount or key changed while it was being authorized")

    async def settle(self, outcome: Outcome | None) -> None:
        """`None` says that the caller does not know. What the function itself did comes first."""
        with self._function_lock:
            self._is_left_to_function = self._is_function_running
            if self._is_function_running:
                return
            known = (
                self._function_outcome if self._function_outcome == "succeeded" or not outcome else outcome
            )
        if known:
            await self._api.transport.finish(lambda: self._settle(known))
        else:
            command = f"govledger action settle {self._action_id} --outcome succeeded|failed --confirm"
            _log.warning("%s was stopped as it ran. When you know how it went: %s", self._call.tool, command)

    def function_starts(self) -> None:
        with self._function_lock:
            self._is_function_running, self._function_outcome = True, None

    def function_ends(self, outcome: Outcome | None) -> None:
        """A sync function outlives a cancelled run, and then settles the call from its own thread."""
        with self._function_lock:
            self._is_function_running, self._function_outcome = False, outcome
            is_left = self._is_left_to_function
        if is_left:
            run_blocking(self.over(self._blocking_api).settle(None))

    async def run(self, tool: Callable[[], Awaitable[T]]) -> T:
        """Runs an async tool, and settles it as it ends."""
        try:
            result = await tool()
        except BaseException as error:
            await self.settle(outcome_of_exception(error))
            raise
        await self.settle("succeeded")
        return result

    def over(self, api: Api) -> Self:
        """Goes on with another transport."""
        self._api = api
        return self

    async def _obtain(self, deadline: float, pause: Callable[[str], object] | None) -> None:
        approval = await self._wait(self._approval_id, 0, deadline) if self._approval_id else None
        self._paused_at = datetime.fromisoformat(approval.json["requested_at"]) if approval else None
        while True:
            # A call that names an ended request is refused. One that did not would ask people anew.
            if approval and _has_ended(approval):
                self._call = replace(self._call, approval_id=approval.id)
            # A question on its way is seen through, or nobody would know what to settle or withdraw.
            await self._api.transport.finish(self._ask)
            if self._refusal is None:
                return
            if isinstance(self._refusal, Unavailable) and self._approval_id:
                await self._outlast(self._refusal, deadline)
                approval = await self._wait(self._approval_id, 0, deadline)
                continue
            if isinstance(self._refusal, AlreadyRan) and self._refusal.by_key:
                await self._withdraw_if_live("Another call with the same key has run.")
            if not isinstance(self._refusal, ApprovalRequired) or time.monotonic() >= deadline:
                raise self._refusal
            approval_id = self._refusal.approval_id
            with self._waiters.joined(approval_id):
                if pause is None:
                    command = f"govledger approval approve {approval_id} --confirm"
                    _log.warning("%s waits for: %s", self._call.tool, command)
                    approval = await self._wait(approval_id, math.inf, deadline)
                else:
                    # A `pause` that returns at once must not flood the ledger with refusals.
                    patience = 1 if approval and approval.id == approval_id else 0
                    await self._api.transport.call_back(pause, approval_id)
                    approval = await self._wait(approval_id, patience, deadline)

    async def _wait(self, approval_id: str, seconds: float, deadline: float) -> Approval:
        while True:
            try:
                if not seconds:
                    return await self._api.approval(approval_id)
                return await self._api.wait(approval_id, min(seconds, deadline - time.monotonic()))
            except Unavailable as error:
                await self._outlast(error, deadline)

    async def _outlast(self, outage: Unavailable, deadline: float) -> None:
        """A call that gave up now could not withdraw its request, and a later call would use the approval."""
        if time.monotonic() >= deadline:
            raise outage
        _log.warning("%s waits on for approval %s: %s", self._call.tool, self._approval_id, outage)
        await self._api.transport.sleep(_OUTAGE_PAUSE_SECONDS)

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
            call, key = self._call, self._business_key
            if key:
                session = marked_session(call.session, key, self._attempt, self._occasion.key)
                call = replace(call, session=session)
            try:
                action = await self._api.authorize(call, f"{key or self._occasion.key}.{self._attempt}")
            except Refused as refusal:
                if refusal.code not in ("idempotency_key_reuse", "idempotency_answer_void"):
                    raise
                # Without a business key, this call was authorized with another session, other defaults or
                # an earlier master key.
                holder = await find_holder(self._api, key, self._attempt) if key else None
                if not (holder and holder.status == "failed"):
                    raise _already_ran(holder, by_key=bool(key)) from None
            else:
                is_open = action.status == "authorized"
                if not action.repeated or (is_open and (self._is_key_new or self._occasion.is_continuation)):
                    return action
                is_retry = self._occasion.is_retry or self._came_before_pause(action)
                if not (action.status == "failed" and is_retry):
                    raise _already_ran(action, by_key=False)
            self._attempt += 1

    def _came_before_pause(self, action: Action) -> bool:
        """Then it was a retry that paused, and the resumed call is that retry."""
        authorized_at = datetime.fromisoformat(action.json["authorized_at"])
        return self._paused_at is not None and authorized_at < self._paused_at

    async def _abandon(self) -> None:
        if self._action_id:
            await self._settle("failed")
        else:
            await self._withdraw_if_live("The call was cancelled.")

    async def _withdraw_if_live(self, reason: str) -> None:
        if not self._approval_id or self._approval_id in self._waiters:
            return
        try:
            # The ledger would record the withdrawal of one that has ended as a refusal.
            if (await self._api.approval(self._approval_id)).status in ("pending", "approved"):
                await self._api.withdraw(self._approval_id, reason)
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


def _already_ran(action: Action | None, *, by_key: bool) -> AlreadyRan:
    status = action.status if action and action.status in ("succeeded", "failed") else None
    return AlreadyRan(action.id if action else None, status, by_key)


def _has_ended(approval: Approval) -> bool:
    """One that a change of the policy ended has a reason, and the new rules then decide the call."""
    is_outdated = "expiry_reason" in approval.json
    return approval.status == "withdrawn" or (approval.status == "expired" and not is_outdated)
