"""The guard of one agent, and its decorator."""

import functools
import inspect
import logging
import uuid
from collections.abc import Callable, Collection, Mapping
from typing import Any, ParamSpec, TypeVar, cast

from . import _frameworks
from ._api import DEFAULT_RETRIES, DEFAULT_TIMEOUT_SECONDS, Api
from ._arguments import snapshot
from ._authorization import Authorization, Occasion, Waiters
from ._checkpoints import until_saved
from ._clients import AsyncClient, Client
from ._description import ATTRIBUTE, DescribedCall, Description, Selector
from ._errors import ConfigurationError
from ._login import find_login
from ._outcome import outcome_of_exception, outcome_of_result
from ._transport import run_blocking

P = ParamSpec("P")
R = TypeVar("R")
_Args = tuple[Any, ...]
_Kwargs = dict[str, Any]


class Guard:
    """Asks the ledger before each tool call of one agent, and says afterwards how it went.

    `session` names the run that the calls belong to. By default that is the framework's thread or group,
    else a name that this guard makes up.

    A call that needs an approval waits for the decision, for at most `wait` seconds. With `pause`, that
    function is called with the approval's id in place of waiting, again and again until the approval is
    decided.

    The other arguments are those of `Client`, but a guard never falls back on the default profile, which is a
    person's. `client` and `async_client` act as the agent.
    """

    def __init__(
        self,
        session: str | None = None,
        pause: Callable[[str], object] | None = None,
        *,
        wait: float | None = None,
        url: str | None = None,
        token: str | None = None,
        profile: str | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        login = find_login(url, token, profile, for_agent=True)
        self.session = session
        self.pause = pause
        self.wait = wait
        self.client = Client(login.url, token=login.token, timeout=timeout, retries=retries)
        self.async_client = AsyncClient(login.url, token=login.token, timeout=timeout, retries=retries)
        self._own_session = f"python-{uuid.uuid4().hex}"
        self._waiters = Waiters()

    def tool(
        self,
        resource: Selector | None = None,
        amount: Selector | None = None,
        *,
        name: str | None = None,
        ignore: Collection[str] = (),
        key: Selector | None = None,
    ) -> Callable[[Callable[P, R]], Callable[P, R]]:
        """Lets a sync or async function run only when it is authorized. Otherwise it raises.

        `resource` and `amount` each name a parameter, or are a function of the mapping of all arguments.
        `name` is the tool's name in the ledger. The parameters in `ignore` are not sent, nor are `self`,
        `cls` and a framework's context.

        `key` is given like `resource`. For 24 hours, only one call of this tool with that key runs, whatever
        its other arguments, unless that one fails. The others raise `AlreadyRan`.
        """

        def decorate(function: Callable[P, R]) -> Callable[P, R]:
            ignored = [ignore] if isinstance(ignore, str) else ignore
            description = Description(name, resource, amount, ignored, key)
            guarded = _GuardedFunction(self, function, description)

            def call(*args: Any, **kwargs: Any) -> Any:
                return guarded.call(args, kwargs)

            async def call_async(*args: Any, **kwargs: Any) -> Any:
                return await guarded.call_async(args, kwargs)

            is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
            wrapper = functools.wraps(function)(call_async if is_async else call)
            setattr(wrapper, ATTRIBUTE, description)
            return cast(Callable[P, R], wrapper)

        return decorate

    def _session(self, of_framework: object = None) -> str:
        return self.session or (str(of_framework)[:500] if of_framework else self._own_session)

    def _api(self, *, is_async: bool) -> Api:
        return (self.async_client if is_async else self.client)._api

    def _authorization(
        self, call: DescribedCall, occasion: Occasion | None, *, is_async: bool
    ) -> Authorization:
        return Authorization(self._api(is_async=is_async), self.client._api, self._waiters, call, occasion)

    def __repr__(self) -> str:
        return f"Guard(session={self.session!r}, url={self.client._api.url!r})"


class _GuardedFunction:
    def __init__(self, guard: Guard, function: Callable[..., Any], description: Description) -> None:
        name = description.name or getattr(function, "__name__", None)
        if hasattr(function, "on_invoke_tool") or hasattr(function, "tool_call_schema"):
            raise ConfigurationError("put `@guard.tool(...)` below the framework's decorator")
        if name is None:
            raise ConfigurationError(f"a {type(function).__name__} has no name: give `name=`")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise ConfigurationError(f"`{name}` is a generator, which runs after it returns: return a list")
        self._guard, self._function, self._description, self._name = guard, function, description, name
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters
        self._keywords = next((it.name for it in parameters.values() if it.kind is it.VAR_KEYWORD), None)
        self._unsent = {"self", "cls"} & set(list(parameters)[:1])
        # LangChain's configuration is a plain dict, so only its annotation shows what it is.
        self._unsent |= {it.name for it in parameters.values() if "RunnableConfig" in str(it.annotation)}
        if self._keywords is None:
            description.check(name, parameters)

    def call(self, args: _Args, kwargs: _Kwargs) -> Any:
        if authorization := _frameworks.authorization_of(self._description):
            authorization.function_starts()
            try:
                # A call that the tool makes of itself is another call.
                with _frameworks.authorized(None, authorization):
                    result = self._function(*args, **kwargs)
            except BaseException as error:
                authorization.function_ends(outcome_of_exception(error))
                raise
            authorization.function_ends(None if inspect.iscoroutine(result) else outcome_of_result(result))
            return result
        authorization, args, kwargs = run_blocking(self._authorize(args, kwargs, is_async=False))
        try:
            result = self._function(*args, **kwargs)
        except BaseException as error:
            run_blocking(authorization.settle(outcome_of_exception(error)))
            raise
        # Another decorator can hide that a function is async.
        if inspect.iscoroutine(result):
            return authorization.over(self._guard.async_client._api).run(lambda: result)
        run_blocking(authorization.settle("succeeded"))
        return result

    async def call_async(self, args: _Args, kwargs: _Kwargs) -> Any:
        if authorization := _frameworks.authorization_of(self._description):
            with _frameworks.authorized(None, authorization):
                result = await self._function(*args, **kwargs)
            authorization.function_ends(outcome_of_result(result))
            return result
        authorization, args, kwargs = await self._authorize(args, kwargs, is_async=True)
        return await authorization.run(lambda: self._function(*args, **kwargs))

    async def _authorize(
        self, args: _Args, kwargs: _Kwargs, *, is_async: bool
    ) -> tuple[Authorization, _Args, _Kwargs]:
        """Also gives the arguments to run with, whose values are those that were authorized."""
        try:
            _frameworks.require_adapter(self._name)
        except ConfigurationError as error:
            # The OpenAI Agents SDK would hide it behind "An error occurred".
            logging.getLogger("govledger").error("%s", error)
            raise
        saves = _frameworks.saves_in_graph(self._name, is_async=is_async)
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        arguments = self._by_name(bound.arguments)
        unsent = self._unsent | {name for name, value in arguments.items() if _frameworks.is_context(value)}
        describe = functools.partial(self._description.describe, self._guard._session(), self._name)
        described = describe(arguments, unsent)
        shared = [it for name, it in arguments.items() if name in unsent or name in self._description.ignore]
        bound.arguments.update(snapshot(bound.arguments, shared))

        occasion = _frameworks.occasion_in_graph(described.call)
        authorization = self._guard._authorization(described, occasion, is_async=is_async)
        await until_saved(saves, self._guard._api(is_async=is_async))
        await authorization.obtain(self._guard.wait, self._guard.pause)
        # The caller's own objects come first, since a function may be meant to change them.
        if authorization.covers(lambda: describe(arguments, unsent)):
            return authorization, args, kwargs
        await authorization.confirm(lambda: describe(self._by_name(bound.arguments), unsent))
        return authorization, bound.args, bound.kwargs

    def _by_name(self, bound: Mapping[str, Any]) -> dict[str, Any]:
        arguments = dict(bound)
        # Rules name a keyword as the caller did, unless it would hide a parameter that is only positional.
        if self._keywords and not arguments[self._keywords].keys() & arguments.keys():
            arguments.update(arguments.pop(self._keywords))
        return arguments
