"""A `ToolNode` that makes each call a task of its own.

LangGraph's runs all calls as one task. When one of them interrupts, it drops the results of the others,
abandons those that still run, and starts them all again on resuming. A task's result is checkpointed.
"""

import asyncio
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import CONFIG_KEY_CALL
from langgraph.config import get_config
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt import ToolNode
from langgraph.pregel._executor import AsyncBackgroundExecutor, BackgroundExecutor
from langgraph.runtime import Runtime, get_runtime

from ._position import checkpointer_of

#: An executor makes its threads only as they are needed.
_UNBOUNDED: RunnableConfig = {"max_concurrency": sys.maxsize}
_FAILURE = "govledger_failure"


class TaskToolNode(ToolNode):
    def _func(self, input: Any, config: RunnableConfig, runtime: Runtime) -> Any:
        calls, input_type = self._parse_input(input)
        run = super()._func
        if len(calls) < 2 or checkpointer_of(config) is None:
            return run(input, config, runtime)

        turns = threading.Semaphore(config.get("max_concurrency") or len(calls))

        def tool_call(index: int) -> Any:
            with turns:
                return run(self._alone(calls[index], input), get_config(), get_runtime())

        with BackgroundExecutor(_UNBOUNDED) as submit:
            futures = [_start(tool_call, index, submit) for index in range(len(calls))]
            return self._combined([it.exception() or it.result() for it in futures], input_type)

    async def _afunc(self, input: Any, config: RunnableConfig, runtime: Runtime) -> Any:
        calls, input_type = self._parse_input(input)
        run = super()._afunc
        if len(calls) < 2 or checkpointer_of(config) is None:
            return await run(input, config, runtime)

        turns = asyncio.Semaphore(config.get("max_concurrency") or len(calls))

        async def tool_call(index: int) -> Any:
            async with turns:
                return await run(self._alone(calls[index], input), get_config(), get_runtime())

        async with AsyncBackgroundExecutor(_UNBOUNDED) as submit:
            futures = [_start(tool_call, index, submit) for index in range(len(calls))]
            return self._combined(await asyncio.gather(*futures, return_exceptions=True), input_type)

    def _alone(self, call: Any, input: Any) -> dict[str, Any]:
        return {
            "__type": "tool_call_with_context",
            "tool_call": call,
            "state": self._extract_state(input, get_config()),
        }

    def _combined(self, results: Sequence[Any], input_type: Any) -> Any:
        for result in results:
            if isinstance(result, BaseException) and not isinstance(result, GraphInterrupt):
                vars(_scheduler())[_FAILURE] = result
                raise result
        if paused := [it for it in results if isinstance(it, GraphInterrupt)]:
            raise GraphInterrupt([interrupt for it in paused for interrupt in it.args[0]])
        outputs: list[Any] = []
        for result in results:
            for part in result if isinstance(result, list) else [result]:
                outputs += part[self._messages_key] if isinstance(part, dict) else [part]
        return self._combine_tool_outputs(outputs, input_type)


def _start(function: Callable[[int], Any], index: int, submit: object) -> Any:
    """LangGraph's `task`, with the node's `RetryPolicy` and on an executor of its own.

    The node holds a worker of the graph's executor while it waits, so there its tasks might never start.
    """
    schedule = _scheduler()
    # The node's own retries would start every call again, and the failed one has used them up.
    if failure := vars(schedule).get(_FAILURE):
        raise failure
    options = {"callbacks": get_config()["callbacks"], "retry_policy": schedule.args[0]().retry_policy}
    return schedule(function, ((index,), {}), submit=lambda: submit, **options)


def _scheduler() -> Any:
    """A `partial` over a weak reference to the node's task. It is the same in each of the node's attempts."""
    return get_config()["configurable"][CONFIG_KEY_CALL]
