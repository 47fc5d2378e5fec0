"""Reads a call as LangChain will, so that nobody is asked about one that cannot run.

Such a call is answered here, in the framework's words. Passed on, it would run unguarded if a later
middleware mended it.
"""

import functools
from collections.abc import Mapping
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.tools.base import _handle_validation_error
from langgraph.prebuilt.tool_node import (
    INVALID_TOOL_NAME_ERROR_TEMPLATE,
    ToolCallRequest,
    ToolInvocationError,
)
from pydantic import BaseModel, ValidationError, create_model

from .._arguments import validated


class Mistake(Exception):
    """The model named no tool, or gave arguments that the tool does not take. Its text is for the model."""


def arguments_of(request: ToolCallRequest) -> Mapping[str, Any]:
    """The arguments that the model chose, as the tool will get them."""
    tool, name, sent = request.tool, request.tool_call["name"], request.tool_call["args"]
    if tool is None:
        names = ", ".join(it.name for it in request.runtime.tools)
        raise Mistake(INVALID_TOOL_NAME_ERROR_TEMPLATE.format(requested_tool=name, available_tools=names))
    try:
        return _validated(tool, sent)
    except ValidationError as error:
        if tool.handle_validation_error:
            raise Mistake(_handle_validation_error(error, flag=tool.handle_validation_error)) from None
        raise Mistake(ToolInvocationError(name, error, sent, error.errors()).message) from None


def _validated(tool: BaseTool, sent: Mapping[str, Any]) -> Mapping[str, Any]:
    # Without a Pydantic schema of its own, a tool gets whatever was sent.
    schema = tool.args_schema
    if not (isinstance(schema, type) and issubclass(schema, BaseModel) and schema.model_fields):
        return sent
    injected = frozenset(
        schema.model_fields.keys() - getattr(tool.tool_call_schema, "model_fields", {}).keys()
    )
    own = {name: value for name, value in sent.items() if name not in injected}
    try:
        arguments = validated(_without(schema, injected), own)
    except (AttributeError, LookupError, TypeError, ValidationError) as error:
        if isinstance(error, ValidationError) and not (injected and _is_from_validators(error)):
            raise
        # A validator may have read an argument that LangGraph injects.
        arguments = validated(tool.tool_call_schema, own)
    return {name: value for name, value in arguments.items() if name not in injected}


def _is_from_validators(error: ValidationError) -> bool:
    return all(it["type"] in ("value_error", "assertion_error") for it in error.errors())


@functools.lru_cache(maxsize=1024)
def _without(schema: type[BaseModel], injected: frozenset[str]) -> type[BaseModel]:
    """LangChain's own `tool_call_schema` leaves out the tool's validators too."""
    optional: dict[str, Any] = dict.fromkeys(injected, (Any, None))
    return create_model(schema.__name__, __base__=schema, **optional) if injected else schema
