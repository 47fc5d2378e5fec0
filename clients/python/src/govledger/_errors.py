"""Why a call did not go ahead."""

from collections.abc import Mapping
from typing import Any


class GovledgerError(Exception):
    """The base of this package's errors. After any of them the tool must not run."""


class ConfigurationError(GovledgerError):
    """The program is set up wrongly. It is never turned into a tool result, since no model can mend it."""


class InvalidCall(GovledgerError):
    """The call cannot be put to the ledger, as when its amount is no whole number."""


class Unavailable(GovledgerError):
    """No decision came, retries included. `code` is that of the server's problem, if it sent one."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


class AlreadyRan(GovledgerError):
    """An earlier try of this call was authorized, or `by_key` another call with its business key.

    `status` is `None` if its outcome is unknown.
    """

    def __init__(self, action_id: str | None, status: str | None, by_key: bool = False) -> None:
        super().__init__(action_id, status, by_key)
        self.action_id = action_id
        self.status = status
        self.by_key = by_key

    def __str__(self) -> str:
        if self.by_key:
            outcome = f"it {self.status}" if self.status else "its outcome is unknown"
            return f"This may be done only once, so this call did not run. An earlier one did, and {outcome}."
        if self.status:
            return f"This call has already run, and it {self.status}. It was not run again."
        return "This call was already started, and its outcome is unknown. Check that before you repeat it."


class Refused(GovledgerError):
    """The ledger said no. `problem` is its whole answer, and programs switch on `code`."""

    def __init__(self, problem: Mapping[str, Any]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.status: int = problem["status"]
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]

    def __str__(self) -> str:
        lines = [f"{self.code}: {self.detail}"]
        lines += [f"{it['pointer']}: {it.get('hint', it['code'])}" for it in self.problem.get("errors", [])]
        lines += [f"{name}: {self.problem[name]}" for name in ("reason", "hint") if name in self.problem]
        return "\n".join(lines)


class ApprovalRequired(Refused):
    """A person must decide first. The same call passes once they have approved it."""

    @property
    def approval_id(self) -> str:
        return str(self.problem["approval_id"])


class ApprovalRejected(Refused):
    """A person rejected the call."""

    @property
    def decision_reason(self) -> str | None:
        return self.problem.get("decision_reason")


class ApprovalNotUsable(Refused):
    """The approval was withdrawn, ran out, was used, or is for another call."""


class AgentSuspended(Refused):
    """The agent is stopped. It can still settle and withdraw."""


_BY_CODE: dict[str, type[Refused]] = {
    "approval_required": ApprovalRequired,
    "approval_rejected": ApprovalRejected,
    "approval_not_usable": ApprovalNotUsable,
    "agent_suspended": AgentSuspended,
}

#: What an adapter turns into a tool result.
BLOCKING = (Refused, Unavailable, InvalidCall, AlreadyRan)


def refusal_of(problem: Mapping[str, Any]) -> Refused:
    return _BY_CODE.get(problem["code"], Refused)(problem)


def explain(error: GovledgerError) -> str:
    """Tells the model why its call did not go ahead, and what it can do."""
    if isinstance(error, AlreadyRan):
        return str(error)
    if not isinstance(error, Refused):
        return f"govledger could not authorize this call, so it did not run: {error}"
    text = f"govledger refused this call: {error}"
    if isinstance(error, ApprovalRequired):
        text += f"\nOnce a person has approved {error.approval_id}, repeat the call with the same input."
    if isinstance(error, ApprovalNotUsable):
        text += "\nIf the call is still wanted, repeat it: that asks a person anew."
    return text
