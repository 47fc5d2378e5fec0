"""The sync and the async client. They have the same methods."""

from collections.abc import Mapping
from typing import Any, Self

from ._api import DEFAULT_RETRIES, DEFAULT_TIMEOUT_SECONDS, Api
from ._login import find_login
from ._resources import Action, Approval, Call, Outcome
from ._transport import AsyncioTransport, BlockingTransport, run_blocking


class Client:
    """A client that threads can share. Each method raises `Refused` or `Unavailable`.

    What is not given comes from `GOVLEDGER_URL`, `GOVLEDGER_TOKEN` and `GOVLEDGER_PROFILE`, else from the
    saved login. A request that gets no answer in `timeout` seconds, a 429 or a 5xx is sent `retries` more
    times.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        profile: str | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        login = find_login(url, token, profile, for_agent=False)
        self._transport = BlockingTransport(login.url)
        self._api = Api(login, self._transport, timeout, retries)

    def authorize(self, call: Call, *, idempotency_key: str | None = None) -> Action:
        """Asks once, without waiting for a person. Run the tool only if the action is not `repeated`."""
        return run_blocking(self._api.authorize(call, idempotency_key))

    def settle(self, action_id: str, outcome: Outcome, *, amount: int | None = None) -> Action:
        """Says how an authorized call went, and what it really cost."""
        return run_blocking(self._api.settle(action_id, outcome, amount, None))

    def approval(self, approval_id: str) -> Approval:
        """Reads an approval as it is now."""
        return run_blocking(self._api.approval(approval_id))

    def wait(self, approval_id: str, *, timeout: float | None = None) -> Approval:
        """Returns when the approval is no longer pending, or after `timeout` seconds."""
        return run_blocking(self._api.wait(approval_id, timeout))

    def withdraw(self, approval_id: str, *, reason: str | None = None) -> Approval:
        """Takes back a request that is pending or approved."""
        return run_blocking(self._api.withdraw(approval_id, reason))

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        """Calls any route below `/api`. Returns its JSON, or its text if it is no JSON."""
        return run_blocking(self._api.request(method, path, body, query, idempotency_key, headers))

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self._api.url!r})"


class AsyncClient:
    """`Client` for asyncio. It can be used in one event loop after another, and in several at once."""

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        profile: str | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        login = find_login(url, token, profile, for_agent=False)
        self._transport = AsyncioTransport(login.url)
        self._api = Api(login, self._transport, timeout, retries)

    async def authorize(self, call: Call, *, idempotency_key: str | None = None) -> Action:
        """Asks once, without waiting for a person. Run the tool only if the action is not `repeated`."""
        return await self._api.authorize(call, idempotency_key)

    async def settle(self, action_id: str, outcome: Outcome, *, amount: int | None = None) -> Action:
        """Says how an authorized call went, and what it really cost."""
        return await self._api.settle(action_id, outcome, amount, None)

    async def approval(self, approval_id: str) -> Approval:
        """Reads an approval as it is now."""
        return await self._api.approval(approval_id)

    async def wait(self, approval_id: str, *, timeout: float | None = None) -> Approval:
        """Returns when the approval is no longer pending, or after `timeout` seconds."""
        return await self._api.wait(approval_id, timeout)

    async def withdraw(self, approval_id: str, *, reason: str | None = None) -> Approval:
        """Takes back a request that is pending or approved."""
        return await self._api.withdraw(approval_id, reason)

    async def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        """Calls any route below `/api`. Returns its JSON, or its text if it is no JSON."""
        return await self._api.request(method, path, body, query, idempotency_key, headers)

    async def aclose(self) -> None:
        """Closes the connections of the running loop. The end of `asyncio.run` does that too."""
        await self._transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __repr__(self) -> str:
        return f"AsyncClient({self._api.url!r})"
