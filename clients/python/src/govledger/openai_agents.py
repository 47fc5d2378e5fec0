"""Guards the function tools of the OpenAI Agents SDK. It needs the extra `openai-agents`."""

import copy
import functools
import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from agents import FunctionTool, Tool
from agents.function_schema import function_schema
from agents.tool import _DEFAULT_FAILURE_HANDLED_ATTR, _FailureHandlingFunctionToolInvoker
from agents.tool_context import ToolContext
from pydantic import ValidationError

from . import _frameworks
from ._arguments import validated
from ._authorization import Occasion, key_of
from ._description import Descriptions, Selector
from ._errors import BLOCKING, ConfigurationError, InvalidCall, explain
from ._guard import Guard

__all__ = ["guard_tools"]

_Invoke = Callable[[ToolContext[Any], str], Awaitable[Any]]


def guard_tools(
    guard: Guard,
    tools: Iterable[Tool],
    *,
    resources: Mapping[str, Selector] | None = None,
    amounts: Mapping[str, Selector] | None = None,
    keys: Mapping[str, Selector] | None = None,
) -> list[Tool]:
    """Copies of function tools that run only when they are authorized. The model reads why one did not.

    `resources`, `amounts` and `keys` say, by a tool's name, what `guard.tool` would say on its function.
    """
    functions = [_function_tool(tool) for tool in tools]
    descriptions = Descriptions(resources or {}, amounts or {}, keys or {})
    descriptions.check({it.qualified_name: it.params_json_schema.get("properties", {}) for it in functions})
    return [_guarded(guard, tool, descriptions) for tool in functions]


def _function_tool(tool: Tool) -> FunctionTool:
    if not isinstance(tool, FunctionTool):
        raise ConfigurationError(
            f"a {type(tool).__name__} cannot be guarded: only function tools can. "
            "To let the agent use it unasked, add it to the list that `guard_tools` returns"
        )
    return tool


def _guarded(guard: Guard, original: FunctionTool, descriptions: Descriptions) -> FunctionTool:
    tool, name = copy.copy(original), original.qualified_name
    function = getattr(original, "__wrapped__", None)
    description = descriptions.of(name, function)
    schema = function and function_schema(
        function, name_override=name, use_docstring_info=False, strict_json_schema=False
    )

    def around(invoke: _Invoke) -> _Invoke:
        async def guarded(context: ToolContext[Any], text: str) -> Any:
            try:
                arguments = _arguments(invoke, schema and schema.params_pydantic_model, name, text)
                session = guard._session(context.run_config and context.run_config.group_id)
                describe = functools.partial(description.describe, session, name, arguments)
                occasion = _occasion(guard, tool, context)
                authorization = guard._authorization(describe(), occasion, is_async=True)
                await authorization.obtain(guard.wait, guard.pause)
                await authorization.confirm(describe)
            except BLOCKING as error:
                # This exempts the text from the tool's output schema, like the SDK's own error text.
                setattr(context, _DEFAULT_FAILURE_HANDLED_ATTR, True)
                return explain(error)
            with _frameworks.authorized(function, authorization):
                return await authorization.run(lambda: invoke(context, text))

        return guarded

    invoker = tool.on_invoke_tool
    if isinstance(invoker, _FailureHandlingFunctionToolInvoker):
        # The invoker turns an exception into a result, so only from inside can a failure be seen.
        invoker = tool.on_invoke_tool = copy.copy(invoker)
        inner = invoker._invoke_tool_impl
        invoker._invoke_tool_impl = functools.wraps(inner)(around(inner))
    else:
        tool.on_invoke_tool = around(invoker)
    return tool


def _arguments(invoke: _Invoke, model: object, name: str, text: str) -> Mapping[str, Any]:
    sent = _parsed(text)
    try:
        return validated(model, sent) if model else sent
    except ValidationError:
        pass
    # The SDK's own parser raises its own error, and cannot run the tool. It admits a little more than `model`.
    if prepare := getattr(invoke, "__agents_prepare_arguments__", None):
        prepare(text, name).owner(text, name)
    return sent


def _parsed(text: str) -> dict[str, Any]:
    try:
        arguments = json.loads(text or "{}")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise InvalidCall("its arguments must be a JSON object")
    return arguments


def _occasion(guard: Guard, tool: FunctionTool, context: ToolContext[Any]) -> Occasion | None:
    """A run has no id, and models reuse call ids from run to run. Within one, the SDK invokes an id once.

    So a call can come twice only from a `RunState` that was saved for the SDK's own approval, and is
    resumed twice. An agent that serves as a tool is invoked again on purpose, after each interruption of
    its own.
    """
    if tool._is_agent_tool or not context.is_tool_approved(tool.qualified_name, context.tool_call_id):
        return None
    conversation = guard.session, context.run_config and context.run_config.group_id
    history = json.dumps(context.turn_input, sort_keys=True, default=str)
    return Occasion(
        key_of(conversation, history, context.tool_call_id, tool.qualified_name, context.tool_arguments)
    )
