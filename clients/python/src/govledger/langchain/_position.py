"""Where a tool call stands in a graph's run, and what the checkpointer remembers of it."""

import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_SCRATCHPAD, INTERRUPT
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Interrupt

from .._authorization import Occasion, key_of
from .._checkpoints import loops_of, saves_of


def checkpointer_of(config: RunnableConfig) -> BaseCheckpointSaver[Any] | None:
    checkpointer = config.get("configurable", {}).get(CONFIG_KEY_CHECKPOINTER)
    return checkpointer if isinstance(checkpointer, BaseCheckpointSaver) else None


class Position:
    def __init__(self, request: ToolCallRequest) -> None:
        runtime, call = request.runtime, request.tool_call
        self._configurable = runtime.config.get("configurable", {})
        self._info = runtime.execution_info
        self.thread_id = self._configurable.get("thread_id")
        self.checkpointer = checkpointer_of(runtime.config) if self._info else None
        self.saves = saves_of(runtime.config)
        loaded_id = next((it.checkpoint_id_saved for it in loops_of(runtime.config)), None)
        #: The run began at this call's step, so the call may have run before.
        self.is_resumed = bool(self.checkpointer and self._info and self._info.checkpoint_id == loaded_id)
        #: The approval that the call was paused for. `occasion` finds it.
        self.approval_id: str | None = None

        # A middleware that retries passes the same runtime again, and a resumed graph a new one.
        self._is_retry = "_govledger_task" in vars(runtime) or bool(
            self._info and self._info.node_attempt > 1
        )
        task = vars(runtime).setdefault("_govledger_task", self._info.task_id if self._info else uuid.uuid4())
        # A task's id changes when someone edits the state of a paused graph. The ids of its messages do not.
        turn = _message_ids(request.state, call["id"]) if self.checkpointer else None
        self._key = key_of(str(self.thread_id), turn or task, call["id"], call["name"], call["args"])
        # LangGraph takes 32 hex digits for an interrupt's id.
        self._task_prefix = key_of(task)[:8]
        self._interrupt_id = self._task_prefix + self._key[:24]

    def checkpoint(self) -> RunnableConfig:
        """Names the checkpoint that the call's task started from, which may be a subgraph's."""
        checkpoint_id = self._info and self._info.checkpoint_id
        graphs = self._configurable.get("checkpoint_map", {})
        namespace = next((name for name, it in graphs.items() if it == checkpoint_id), "")
        names = {"thread_id": self.thread_id, "checkpoint_ns": namespace, "checkpoint_id": checkpoint_id}
        return {"configurable": {**self._configurable, **names}}

    def occasion(self, saved: CheckpointTuple | None) -> Occasion:
        interrupts = [
            interrupt
            for task_id, channel, value in (saved and saved.pending_writes) or []
            if channel == INTERRUPT and self._info and task_id == self._info.task_id
            for interrupt in (value if isinstance(value, list | tuple) else [value])
        ]
        self.approval_id = next((it.value for it in interrupts if it.id == self._interrupt_id), None)
        if self.approval_id:
            # The value of `Command(resume=...)` was for the guard, and must not answer the tool's question.
            self._configurable[CONFIG_KEY_SCRATCHPAD].get_null_resume(True)
        is_continuation = any(not it.id.startswith(self._task_prefix) for it in interrupts)
        return Occasion(self._key, self.approval_id, self._is_retry, is_continuation)

    async def clear_interrupts(self, *, is_async: bool) -> None:
        """LangGraph keeps an interrupt until its task ends. After a crash or a cancellation, the tool would
        seem to stand at its question still, and would go on a second time."""
        if self.checkpointer and self._info:
            write = self.checkpoint(), [(INTERRUPT, ())], self._info.task_id
            if is_async:
                await self.checkpointer.aput_writes(*write)
            else:
                self.checkpointer.put_writes(*write)

    def interrupt(self, approval_id: str) -> GraphInterrupt:
        """`interrupt()` matches resume values by their order. The guard pauses only on some passes through a
        task, so it would shift the answers to the tool's own interrupts."""
        return GraphInterrupt((Interrupt(approval_id, id=self._interrupt_id),))


def _message_ids(state: Any, call_id: str | None) -> tuple[str, str] | None:
    """The ids of the message that made the call and of the one before, since a model may reuse its own."""
    channels: Iterable[Any] = [state]
    if not isinstance(state, list):
        channels = (state if isinstance(state, Mapping) else getattr(state, "__dict__", {})).values()
    for messages in channels:
        for index in range(len(messages) - 1, 0, -1) if isinstance(messages, list) else ():
            message = messages[index]
            if isinstance(message, AIMessage) and any(it["id"] == call_id for it in message.tool_calls):
                before = getattr(messages[index - 1], "id", None)
                return (before, message.id) if before and message.id else None
    return None
