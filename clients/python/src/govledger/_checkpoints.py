"""Keeps a call from running ahead of LangGraph's checkpointer. No framework is imported for that.

By default LangGraph saves a step while the next one runs. After a crash it would ask the model again for a
turn that was not saved, and the same refund would come back as another call.
"""

import asyncio
import time
from collections.abc import Iterator, Mapping
from typing import Any

from ._api import Api
from ._errors import Unavailable

_POLL_SECONDS = 0.005


def loops_of(config: Mapping[str, Any]) -> Iterator[Any]:
    """LangGraph's loop that runs a task, and then those of the graphs around it."""
    while schedule := config.get("configurable", {}).get("__pregel_call"):
        loop = schedule.keywords["schedule_task"].__self__
        yield loop
        config = loop.config


def saves_of(config: Mapping[str, Any]) -> list[Any]:
    """The future of each graph's latest save, which comes after its earlier ones."""
    return [save for loop in loops_of(config) if (save := getattr(loop, "_put_checkpoint_fut", None))]


def needs_this_thread(save: object) -> bool:
    """Whether the save is a task of the event loop that a sync function would block here."""
    try:
        return isinstance(save, asyncio.Future) and save.get_loop() is asyncio.get_running_loop()
    except RuntimeError:
        return False


async def until_saved(saves: list[Any], api: Api) -> None:
    """It polls, since a save may belong to a thread or to an event loop, and so may the caller."""
    deadline = time.monotonic() + api.timeout
    for save in saves:
        while not save.done():
            if time.monotonic() >= deadline:
                raise Unavailable(
                    f"the graph's checkpointer has not saved the step in {api.timeout:g} seconds"
                )
            await api.transport.sleep(_POLL_SECONDS)
        error = asyncio.CancelledError() if save.cancelled() else save.exception()
        if error:
            message = f"the graph's checkpointer could not save the step: {type(error).__name__}"
            raise Unavailable(message) from error
