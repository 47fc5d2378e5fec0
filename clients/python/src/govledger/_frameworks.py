"""What a decorated function can tell of the framework that calls it. No framework is imported for that."""

import sys
import threading
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from ._authorization import Authorization, Occasion, key_of
from ._checkpoints import needs_this_thread, saves_of
from ._description import ATTRIBUTE, Description
from ._errors import ConfigurationError
from ._outcome import is_instance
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

#: Set while a tool runs that an adapter has authorized, with the description on its function if it has one.
_authorized: ContextVar[tuple[Description | None, Authorization]] = ContextVar("govledger_authorized")

#: For each execution of a LangGraph node, how often it has made each call.
_occurrences = weakref.WeakKeyDictionary[Any, Counter[str]]()
_lock = threading.Lock()


def is_context(value: object) -> bool:
    """Whether a framework passed this argument, and not the model."""
    return any(is_instance(value, *it) for it in _CONTEXT_CLASSES)


@contextmanager
def authorized(function: object, authorization: Authorization) -> Iterator[None]:
    """Keeps the decorator on a tool's function from asking again for what an adapter has authorized."""
    token = _authorized.set((getattr(function, ATTRIBUTE, None), authorization))
    try:
        yield
    finally:
        _authorized.reset(token)


def authorization_of(description: Description) -> Authorization | None:
    described, authorization = _authorized.get((None, None))
    return authorization if described is description else None


def require_adapter(tool: str) -> None:
    """Below a framework's own decorator, a function can neither answer the model with a refusal nor see
    that its run was cancelled. It would run after all if someone approved it later."""
    if _authorized.get(None):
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


def saves_in_graph(tool: str, *, is_async: bool) -> list[Any]:
    """The saves that a call in a graph's node must wait for."""
    saves = saves_of(_langchain_config())
    # An adapter has waited already. Elsewhere it is luck if a save is done, and the mistake must not hide.
    awaited = [it for it in saves if not (it.done() and _authorized.get(None))]
    if not is_async and any(map(needs_this_thread, awaited)):
        raise ConfigurationError(
            f"`{tool}` did not run, since it would block the event loop that must first save the graph: "
            "make it async, or call it with `asyncio.to_thread`"
        )
    return saves


def _langchain_config() -> dict[str, Any]:
    module = sys.modules.get("langchain_core.runnables.config")
    return (module.var_child_runnable_config.get() if module else None) or {}


def _is_in_function_span(agents: Any) -> bool:
    # A program may have a module of its own that is named `agents`.
    span = agents.get_current_span() if hasattr(agents, "FunctionSpanData") else None
    return span is not None and isinstance(span.span_data, agents.FunctionSpanData)
