"""The two ways of doing I/O.

The protocol is written once, as coroutines over a `Transport`. Over `BlockingTransport` they never
suspend, so `run_blocking` runs them with no event loop, also in a thread that already has one.
"""

import asyncio
import contextvars
import inspect
import ipaddress
import threading
import time
import weakref
from collections.abc import AsyncGenerator, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

import httpx

from ._errors import ConfigurationError

T = TypeVar("T")


class Transport(Protocol):
    async def send(self, request: httpx.Request) -> httpx.Response: ...

    async def sleep(self, seconds: float) -> None: ...

    async def call_back(self, callback: Callable[[str], object], argument: str) -> None:
        """Calls a function of the user's that may block for long."""

    async def finish(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Lets `work` end before a cancellation takes effect. It may be started twice."""


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    coroutine.close()
    raise RuntimeError("a coroutine over the blocking transport suspended")


def _pool_options(url: str) -> dict[str, Any]:
    server = httpx.URL(url)
    try:
        is_loopback = ipaddress.ip_address(server.host).is_loopback
    except ValueError:
        is_loopback = server.host == "localhost"
    return {
        # A long poll holds a connection. With a limit, waiting calls would leave none for the others.
        "limits": httpx.Limits(max_connections=None, max_keepalive_connections=20),
        # A proxy from the environment cannot reach this machine's loopback, and must not see its token.
        "trust_env": not (is_loopback and server.scheme == "http"),
    }


class BlockingTransport:
    def __init__(self, url: str) -> None:
        self._pool = httpx.Client(**_pool_options(url))
        self.close = weakref.finalize(self, self._pool.close)

    async def send(self, request: httpx.Request) -> httpx.Response:
        return self._pool.send(request)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251 (there is no event loop to block)

    async def call_back(self, callback: Callable[[str], object], argument: str) -> None:
        if inspect.iscoroutinefunction(callback):
            raise ConfigurationError("an async `pause` can pause only async tools")
        callback(argument)

    async def finish(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        try:
            await work()
        except KeyboardInterrupt:
            await work()
            raise


class AsyncioTransport:
    """Keeps a pool for each event loop, because a guard outlives `asyncio.run` and a connection does not."""

    def __init__(self, url: str) -> None:
        self._options = _pool_options(url)
        self._pools: dict[asyncio.AbstractEventLoop, tuple[httpx.AsyncClient, AsyncGenerator[None]]] = {}
        self._lock = threading.Lock()

    async def _pool(self) -> httpx.AsyncClient:
        loop = asyncio.get_running_loop()
        if known := self._pools.get(loop):
            return known[0]
        pool = httpx.AsyncClient(**self._options)
        closer = self._close_with_loop(loop, pool)
        with self._lock:
            self._pools = {it: kept for it, kept in self._pools.items() if not it.is_closed()}
            self._pools[loop] = pool, closer
        await anext(closer)
        return pool

    async def _close_with_loop(
        self, loop: asyncio.AbstractEventLoop, pool: httpx.AsyncClient
    ) -> AsyncGenerator[None]:
        """A loop has no hook for its end, but it closes each async generator that is still open."""
        try:
            yield
        finally:
            with self._lock:
                self._pools.pop(loop, None)
            await pool.aclose()

    async def close(self) -> None:
        if known := self._pools.get(asyncio.get_running_loop()):
            await known[1].aclose()

    async def send(self, request: httpx.Request) -> httpx.Response:
        return await (await self._pool()).send(request)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def call_back(self, callback: Callable[[str], object], argument: str) -> None:
        # The loop's own executor is small, and the frameworks run their sync tools in it.
        thread, context = ThreadPoolExecutor(1), contextvars.copy_context()
        try:
            result = await asyncio.wrap_future(thread.submit(context.run, callback, argument))
        finally:
            thread.shutdown(wait=False)
        if inspect.isawaitable(result):
            await result

    async def finish(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        task = asyncio.create_task(work())
        cancellation = None
        while not task.done():
            try:
                await asyncio.wait([task])
            except asyncio.CancelledError as error:
                cancellation = error
            # The end of `asyncio.run` cancels every task there is, and then waits for them.
            if task.cancelled():
                task = asyncio.create_task(work())
        task.result()
        if cancellation:
            raise cancellation
