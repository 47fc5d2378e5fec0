"""What is sent to the ledger, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["succeeded", "failed"]


@dataclass(frozen=True, kw_only=True)
class Call:
    """A tool call, with the members of `POST /tool-calls`. `amount` is in minor units."""

    session: str
    tool: str
    arguments: Any = field(default=None, repr=False)
    resource: str | None = None
    resources: Sequence[str] | None = None
    commands: Sequence[str] | None = None
    mentions: Sequence[str] | None = None
    opaque: bool | None = None
    note: str | None = None
    amount: int | None = None
    approval_id: str | None = None


@dataclass(frozen=True)
class Action:
    """An authorized call. `json` is the whole answer.

    `repeated` says that the idempotency key had been authorized before this request began, so the tool may
    have run. `status` is then the present one.
    """

    id: str
    status: Literal["authorized", "succeeded", "failed", "expired"]
    json: Mapping[str, Any] = field(repr=False)
    repeated: bool = False


@dataclass(frozen=True)
class Approval:
    """A request for a person's decision. `json` is the whole answer."""

    id: str
    status: Literal["pending", "approved", "rejected", "expired", "withdrawn", "consumed"]
    json: Mapping[str, Any] = field(repr=False)
