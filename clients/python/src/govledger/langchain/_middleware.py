"""The middleware that asks before each tool call."""

import functools
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp, ParentCommand
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
from langgraph.types import Command
from pydantic import BaseModel, create_model

from .. import _frameworks
from .._arguments import validated
from .._description import Descriptions, Selector
from .._errors import BLOCKING, AlreadyRan, ApprovalRequired, GovledgerError, explain
from .._guard import Guard
from .._resources import Call, Outcome
from .._transport import run_blocking
from ._position import Position
from ._tool_node import TaskToolNode

_Result = ToolMessage | Command[Any]


class GuardMiddleware(AgentMiddleware[Any, Any]):
    """Lets each tool call run only when it is authorized. The model reads why one did not.

    Put it last among an agent's middleware, so that it judges the call that really runs. `resources` and
    `amounts` say, by a tool's name, what `guard.tool` would say on its function.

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
        interrupt: bool = True,
    ) -> None:
        super().__init__()
        self._guard = guard
        self._descriptions = Descriptions(resources or {}, amounts or {})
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
        function, position = _function(request.tool, is_async=False), None
        try:
            position = Position(request)
            saved = position.checkpointer.get_tuple(position.checkpoint()) if position.checkpointer else None
            call = self._call(request, function, position)
            authorization = self._guard._authorization(call, position.occasion(saved), is_async=False)
            run_blocking(authorization.obtain(wait=0))
        except BLOCKING as error:
            return self._blocked(request, position, error)
        try:
            with _frameworks.authorized(function):
                result = handler(request)
        except BaseException as error:
            if outcome := _outcome_of_exception(error):
                run_blocking(authorization.settle(outcome))
            raise
        run_blocking(authorization.settle(_outcome(result)))
        return result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        function, position = _function(request.tool, is_async=True), None
        try:
            position = Position(request)
            checkpointer = position.checkpointer
            saved = await checkpointer.aget_tuple(position.checkpoint()) if checkpointer else None
            call = self._call(request, function, position)
            authorization = self._guard._authorization(call, position.occasion(saved), is_async=True)
            await authorization.obtain(wait=0 if checkpointer and self._interrupts else self._guard.wait)
        except BLOCKING as error:
            return self._blocked(request, position, error)
        try:
            with _frameworks.authorized(function):
                result = await handler(request)
        except BaseException as error:
            if outcome := _outcome_of_exception(error):
                await authorization.settle(outcome)
            raise
        await authorization.settle(_outcome(result))
        return result

    def _call(self, request: ToolCallRequest, function: object, position: Position) -> Call:
        name = request.tool.name if request.tool else request.tool_call["name"]
        arguments = _arguments(request.tool, request.tool_call["args"])
        return self._descriptions.of(name, function).call(
            self._guard._session(position.thread_id), name, arguments
        )

    def _blocked(
        self, request: ToolCallRequest, position: Position | None, error: GovledgerError
    ) -> ToolMessage:
        if isinstance(error, ApprovalRequired) and position and position.checkpointer and self._interrupts:
            raise position.interrupt(error.approval_id) from None
        # A model that reads of an error may well make the call again.
        has_succeeded = isinstance(error, AlreadyRan) and error.status == "succeeded"
        return ToolMessage(
            explain(error),
            name=request.tool_call["name"],
            tool_call_id=request.tool_call["id"],
            status="success" if has_succeeded else "error",
        )


def _function(tool: BaseTool | None, *, is_async: bool) -> object:
    return (getattr(tool, "coroutine", None) if is_async else None) or getattr(tool, "func", None)


def _arguments(tool: BaseTool | None, sent: Mapping[str, Any]) -> Mapping[str, Any]:
    # Without a Pydantic schema of its own, a tool gets whatever was sent.
    schema = tool and tool.args_schema
    if not (tool and isinstance(schema, type) and issubclass(schema, BaseModel) and schema.model_fields):
        return sent
    injected = frozenset(
        schema.model_fields.keys() - getattr(tool.tool_call_schema, "model_fields", {}).keys()
    )
    own = {name: value for name, value in sent.items() if name not in injected}
    try:
        arguments = validated(_without(schema, injected), own)
    except (AttributeError, LookupError, TypeError):
        # A validator has read an argument that LangGraph injects.
        arguments = validated(tool.tool_call_schema, own)
    return {name: value for name, value in arguments.items() if name not in injected}


@functools.lru_cache(maxsize=1024)
def _without(schema: type[BaseModel], injected: frozenset[str]) -> type[BaseModel]:
    """LangChain's own `tool_call_schema` leaves out the tool's validators too."""
    optional: dict[str, Any] = dict.fromkeys(injected, (Any, None))
    return create_model(schema.__name__, __base__=schema, **optional) if injected else schema


def _outcome(result: object) -> Outcome:
    return "failed" if isinstance(result, ToolMessage) and result.status == "error" else "succeeded"


def _outcome_of_exception(error: BaseException) -> Outcome | None:
    """LangGraph also raises to hand a result to a parent graph, and to suspend a tool that will go on."""
    if isinstance(error, ParentCommand):
        return "succeeded"
    return None if isinstance(error, GraphBubbleUp) else "failed"
