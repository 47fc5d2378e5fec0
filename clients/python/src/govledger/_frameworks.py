"""What a decorated function can tell of the framework that calls it. No framework is imported for that."""

import sys
import threading
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from ._authorization import Occasion, key_of
from ._description import ATTRIBUTE, Description
from ._errors import ConfigurationError
from ._resources import Call

_CONTEXT_CLASSES = {
    ("agents", "RunContextWrapper"),
    ("langgraph", "ToolRuntime"),
    ("langgraph", "Runtime"),
    ("langgraph", "BaseStore"),
    ("langchain_core", "BaseRunManager"),
    ("langchain_core", "BaseCallbackManager"),
    ("mcp", "Context"),
}

#: Set while a tool runs that an adapter has authorized: to the description on its function, or to `None`.
_authorized: ContextVar[Description | None] = ContextVar("govledger_authorized")

#: For each execution of a LangGraph node, how often it has made each call.
_occurrences = weakref.WeakKeyDictionary[Any, Counter[str]]()
_lock = threading.Lock()


def is_context(value: object) -> bool:
    """Whether a framework passed this argument, and not the model."""
    classes = type(value).__mro__
    return any((it.__module__.partition(".")[0], it.__name__) in _CONTEXT_CLASSES for it in classes)


@contextmanager
def authorized(function: object) -> Iterator[None]:
    """Keeps the decorator on a tool's function from asking again for what an adapter has authorized."""
    token = _authorized.set(getattr(function, ATTRIBUTE, None))
    try:
        yield
    finally:
        _authorized.reset(token)


def is_authorized(description: Description) -> bool:
    return _authorized.get(None) is description


def require_adapter(tool: str) -> None:
    """Below a framework's own decorator, a function can neither answer the model with a refusal nor see
    that its run was cancelled. It would run after all if someone approved it later."""
    if _authorized.get(False) is not False:
        return
    if "lc_tool_call_id" in _langchain_config().get("metadata", {}):
        step = "use `GuardMiddleware(guard)` of `govledger.langchain`, or its `tool_node(tools)`"
    elif (agents := sys.modules.get("agents")) and _is_in_function_span(agents):
        step = "give the agent `guard_tools(guard, tools)` of `govledger.openai_agents`"
    else:
        return
    raise ConfigurationError(
        f"`{tool}` did not run, since its framework is not connected to the guard: {step}"
    )


def occasion_in_graph(call: Call) -> Occasion | None:
    """LangGraph runs a node again from its start when it resumes, so a call there needs a key that lasts."""
    config = _langchain_config()
    namespace = config.get("configurable", {}).get("checkpoint_ns")
    if not namespace or (execution := config.get("callbacks")) is None:
        return None
    tool_call_id = config.get("metadata", {}).get("lc_tool_call_id")
    same_call = key_of(namespace, tool_call_id, call.tool, call.arguments)
    with _lock:
        counts = _occurrences.setdefault(execution, Counter())
        counts[same_call] += 1
        key = key_of(same_call, counts[same_call])
    info = sys.modules["langgraph.runtime"].get_runtime().execution_info
    return Occasion(key, is_retry=info is not None and info.node_attempt > 1)


def _langchain_config() -> dict[str, Any]:
    module = sys.modules.get("langchain_core.runnables.config")
    return (module.var_child_runnable_config.get() if module else None) or {}


def _is_in_function_span(agents: Any) -> bool:
    # A program may have a module of its own that is named `agents`.
    span = agents.get_current_span() if hasattr(agents, "FunctionSpanData") else None
    return span is not None and isinstance(span.span_data, agents.FunctionSpanData)
