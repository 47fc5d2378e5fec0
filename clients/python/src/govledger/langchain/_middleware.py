"""The middleware that asks before each tool call."""

import functools
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp, ParentCommand
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
from langgraph.types import Command

from .. import _frameworks
from .._arguments import snapshot
from .._authorization import Authorization
from .._checkpoints import until_saved
from .._description import Descriptions, Selector
from .._errors import BLOCKING, AlreadyRan, ApprovalRequired, GovledgerError, Refused, Unavailable, explain
from .._guard import Guard
from .._outcome import outcome_of_exception, outcome_of_result
from .._transport import run_blocking
from ._position import Position
from ._tool_node import TaskToolNode
from ._validation import Mistake, arguments_of

_Result = ToolMessage | Command[Any]


class GuardMiddleware(AgentMiddleware[Any, Any]):
    """Lets each tool call run only when it is authorized. The model reads why one did not.

    Put it last among an agent's middleware, so that it judges the call that really runs. `resources`,
    `amounts` and `keys` say, by a tool's name, what `guard.tool` would say on its function.

    A call that needs an approval interrupts a graph that has a checkpointer, with the approval's id as the
    value. Without one, or with `interrupt=False`, an async run waits. A sync run then tells the model to
    repeat the call later: it could not be cancelled while it waits, and would keep a thread from the other
    calls.
    """

    def __init__(
        self,
        guard: Guard,
        *,
        resources: Mapping[str, Selector] | None = None,
        amounts: Mapping[str, Selector] | None = None,
        keys: Mapping[str, Selector] | None = None,
        interrupt: bool = True,
    ) -> None:
        super().__init__()
        self._guard = guard
        self._descriptions = Descriptions(resources or {}, amounts or {}, keys or {})
        self._interrupts = interrupt

    def tool_node(self, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> ToolNode:
        """A guarded `ToolNode`, with its usual options. It keeps results while a call is paused."""
        node = TaskToolNode(
            tools, wrap_tool_call=self.wrap_tool_call, awrap_tool_call=self.awrap_tool_call, **options
        )
        self._descriptions.check({name: tool.args for name, tool in node.tools_by_name.items()})
        return node

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Result]
    ) -> _Result:
        request = _with_own_arguments(request)
        authorization = run_blocking(self._authorize(request, is_async=False))
        if isinstance(authorization, ToolMessage):
            return authorization
        try:
            with _frameworks.authorized(_function(request.tool, is_async=False), authorization):
                result = handler(request)
        except BaseException as error:
            if not _is_suspension(error):
                run_blocking(authorization.settle(outcome_of_exception(error)))
            raise
        run_blocking(authorization.settle(outcome_of_result(result)))
        return result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        request = _with_own_arguments(request)
        authorization = await self._authorize(request, is_async=True)
        if isinstance(authorization, ToolMessage):
            return authorization
        try:
            with _frameworks.authorized(_function(request.tool, is_async=True), authorization):
                result = await handler(request)
        except BaseException as error:
            if not _is_suspension(error):
                await authorization.settle(outcome_of_exception(error))
            raise
        await authorization.settle(outcome_of_result(result))
        return result

    async def _authorize(self, request: ToolCallRequest, *, is_async: bool) -> Authorization | ToolMessage:
        """Gives the answer for the model if the tool must not run."""
        position = None
        try:
            arguments = arguments_of(request)
            position = Position(request)
            name = request.tool.name if request.tool else request.tool_call["name"]
            description = self._descriptions.of(name, _function(request.tool, is_async=is_async))
            session = self._guard._session(position.thread_id)
            describe = functools.partial(description.describe, session, name, arguments)
            described = describe()

            await until_saved(position.saves, self._guard._api(is_async=is_async))
            saved = None
            if checkpointer := position.checkpointer:
                named = position.checkpoint()
                saved = await checkpointer.aget_tuple(named) if is_async else checkpointer.get_tuple(named)
            occasion = position.occasion(saved)
            authorization = self._guard._authorization(described, occasion, is_async=is_async)
            waits = is_async and not (checkpointer and self._interrupts)
            await authorization.obtain(self._guard.wait if waits else 0)
            await authorization.confirm(describe)
            if occasion.is_continuation:
                await position.clear_interrupts(is_async=is_async)
        except Mistake as mistake:
            return _answer(request, str(mistake))
        except BLOCKING as error:
            if position and position.checkpointer:
                self._suspend_if_undecided(position, error)
            # A model that reads of an error may well make the call again.
            has_succeeded = isinstance(error, AlreadyRan) and error.status == "succeeded"
            return _answer(request, explain(error), is_error=not has_succeeded)
        return authorization

    def _suspend_if_undecided(self, position: Position, error: GovledgerError) -> None:
        if isinstance(error, ApprovalRequired) and self._interrupts:
            raise position.interrupt(error.approval_id) from None
        if not (isinstance(error, Unavailable) or (isinstance(error, Refused) and error.status == 401)):
            return
        # An answer would end the call and leave its approval live, or deny that a call ran before a crash.
        if position.approval_id:
            logging.getLogger("govledger").warning(
                "the run stays paused for %s: %s", position.approval_id, error
            )
            raise position.interrupt(position.approval_id) from None
        if position.is_resumed:
            raise error


def _with_own_arguments(request: ToolCallRequest) -> ToolCallRequest:
    """The graph's state holds the model's arguments too, and other code may change them during a wait."""
    return request.override(tool_call={**request.tool_call, "args": snapshot(request.tool_call["args"])})


def _function(tool: BaseTool | None, *, is_async: bool) -> object:
    return (getattr(tool, "coroutine", None) if is_async else None) or getattr(tool, "func", None)


def _answer(request: ToolCallRequest, text: str, *, is_error: bool = True) -> ToolMessage:
    call, status = request.tool_call, "error" if is_error else "success"
    return ToolMessage(text, name=call["name"], tool_call_id=call["id"], status=status)


def _is_suspension(error: BaseException) -> bool:
    """Such a tool will go on, so it is not settled."""
    return isinstance(error, GraphBubbleUp) and not isinstance(error, ParentCommand)
