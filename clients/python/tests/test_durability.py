"""A graph whose checkpointer lags, under LangGraph's default durability."""

import asyncio
import copy
import threading
import time
import uuid

import pytest
from govledger import AlreadyRan, ConfigurationError, Unavailable
from govledger.langchain import GuardMiddleware
from graphs import THREAD, Scripted, agent_of, graph_of, refunds
from harness import PATIENCE_SECONDS, run
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

ASK = {"messages": [("user", "Go")]}


class Slow(InMemorySaver):
    """Lags in the outermost graph. It keeps no task's writes, which may lag as well."""

    def put(self, config, *args):
        time.sleep(0 if config["configurable"]["checkpoint_ns"] else 0.2)
        return super().put(config, *args)

    async def aput(self, *args):
        return await asyncio.to_thread(self.put, *args)

    def put_writes(self, *args):
        pass

    def after_a_crash(self):
        saver = InMemorySaver()
        saver.storage, saver.blobs = copy.deepcopy((self.storage, self.blobs))
        return saver


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    if request.param == "sync":
        return lambda graph, value: graph.invoke(value, THREAD)
    return lambda graph, value: run(graph.ainvoke(value, THREAD))


@pytest.fixture(autouse=True)
def new_ids_for_each_answer(monkeypatch):
    generate = Scripted._generate

    def with_new_ids(*args, **options):
        result = generate(*args, **options)
        message = result.generations[0].message
        message.id = uuid.uuid4().hex
        message.tool_calls = [it | {"id": uuid.uuid4().hex} for it in message.tool_calls]
        return result

    monkeypatch.setattr(Scripted, "_generate", with_new_ids)


def around(node, saver):
    builder = StateGraph(MessagesState).add_node("first", lambda _: None).add_node("node", node)
    return builder.add_edge(START, "first").add_edge("first", "node").compile(checkpointer=saver)


@pytest.mark.parametrize("shape", ["agent", "graph", "subgraph", "node"])
def test_a_crash_after_a_refund_does_not_repeat_it(desk, invoke, shape):
    guard, slow, crashed = desk.guard(), Slow(), []

    @guard.tool(resource="invoice", amount="cents")
    def refund(invoice: str, cents: int) -> str:
        """Refunds."""
        crashed.append(slow.after_a_crash())
        return desk.refund(invoice, cents)

    def node(state):
        try:
            refund("invoice-7", 100)
        except AlreadyRan as error:
            return {"messages": [AIMessage(str(error))]}

    def build(saver):
        parts = GuardMiddleware(guard), [refund], [refunds(100)]
        if shape in ("node", "subgraph"):
            return around(node if shape == "node" else agent_of(*parts, None), saver)
        return (agent_of if shape == "agent" else graph_of)(*parts, lambda: saver)

    invoke(build(slow), ASK)
    restarted = build(crashed[0])
    state = invoke(restarted, None if restarted.get_state(THREAD).next else ASK)
    assert desk.ran == [100]
    assert any("already run, and it succeeded" in it.text for it in state["messages"])


def test_no_tool_runs_when_its_step_cannot_be_saved(desk, invoke):
    class Full(Slow):
        def put(self, config, checkpoint, metadata, versions):
            saved = super().put(config, checkpoint, metadata, versions)
            if metadata["step"] == 1:
                raise OSError("the disk is full")
            return saved

    middleware = GuardMiddleware(desk.guard(), resources={"refund": "invoice"}, amounts={"refund": "cents"})
    with pytest.raises(OSError, match="full"):
        invoke(graph_of(middleware, [desk.refund], [refunds(100)], Full), ASK)
    assert (desk.ran, desk.actions()) == ([], [])


def test_the_wait_for_a_save_has_an_end(desk, invoke):
    class Stuck(InMemorySaver):
        def put(self, *args):
            assert told.wait(PATIENCE_SECONDS)
            return super().put(*args)

        async def aput(self, *args):
            return await asyncio.to_thread(self.put, *args)

    def node(state):
        with pytest.raises(Unavailable, match="has not saved the step"):
            refund("invoice-7", 100)
        told.set()

    told, refund = threading.Event(), desk.guard(timeout=0.1).tool("invoice", "cents")(desk.refund)
    invoke(around(node, Stuck()), ASK)
    assert desk.ran == []


def test_a_sync_function_must_not_block_the_loop_that_saves(desk):
    refund = desk.guard().tool("invoice", "cents")(desk.refund)

    async def blocking(state):
        refund("invoice-7", 100)

    async def in_a_thread(state):
        await asyncio.to_thread(refund, "invoice-7", 200)

    with pytest.raises(ConfigurationError, match="asyncio.to_thread"):
        run(around(blocking, InMemorySaver()).ainvoke(ASK, THREAD))
    run(around(blocking, None).ainvoke(ASK))
    run(around(in_a_thread, Slow()).ainvoke(ASK, THREAD))
    assert desk.ran == [100, 200]
