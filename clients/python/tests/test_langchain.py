"""LangChain's agent and LangGraph's graphs, sync and async, with a scripted model."""

import asyncio
import os
import subprocess
import sys
import threading
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import pytest
from govledger import AlreadyRan, ConfigurationError, Unavailable
from govledger.langchain import GuardMiddleware
from graphs import THREAD, Scripted, agent_of, calls, graph_of, refunds, results
from harness import PATIENCE_SECONDS, aside, eventually, hangs_up, run
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolCallId, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode
from langgraph.types import Command, RetryPolicy, interrupt
from pydantic import BaseModel, field_validator

ASK = {"messages": [("user", "Go")]}


@pytest.fixture(params=[agent_of, graph_of])
def build(request):
    return request.param


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    if request.param == "sync":
        return lambda graph, value, config=THREAD: graph.invoke(value, config)
    return lambda graph, value, config=THREAD: run(graph.ainvoke(value, config))


@pytest.fixture
def guard(desk):
    return desk.guard()


@pytest.fixture
def refund(desk, guard):
    return tool(guard.tool(resource="invoice", amount="cents")(desk.refund))


def paused_for(result):
    return sorted(it.value for it in result.get("__interrupt__", []))


RESUMES = {
    "none": lambda _: None,
    "value": lambda _: Command(resume=True),
    "by id": lambda result: Command(resume={it.id: True for it in result["__interrupt__"]}),
}


@pytest.mark.parametrize("resume", RESUMES.values(), ids=RESUMES)
def test_parallel_refunds_each_run_once(desk, build, invoke, resume):
    guard = desk.guard(session="support", pause=interrupt)
    refund = tool(guard.tool(resource="invoice", amount="cents")(desk.refund))
    graph = build(GuardMiddleware(guard), [refund], [refunds(1000, 9000)])
    first = invoke(graph, ASK)
    early = invoke(graph, resume(first))
    assert paused_for(first) == paused_for(early) == [desk.approve()["id"]]
    assert desk.ran == [1000]
    assert results(invoke(graph, resume(early))) == [
        "refunded 1000 on invoice-7",
        "refunded 9000 on invoice-7",
    ]
    assert desk.ran == [1000, 9000]
    assert desk.settled() == [(1000, "succeeded"), (9000, "succeeded")]


def test_langgraphs_own_tool_node_runs_no_call_twice_either(desk, guard, refund):
    middleware = GuardMiddleware(guard)
    node = ToolNode([refund], wrap_tool_call=middleware.wrap_tool_call)
    graph = graph_of(None, node, [refunds(1000, 9000)])
    graph.invoke(ASK, THREAD)
    desk.approve()
    small, large = results(graph.invoke(Command(resume=True), THREAD))
    assert "already run, and it succeeded" in small and large == "refunded 9000 on invoice-7"
    assert desk.ran == [1000, 9000]


def test_editing_a_paused_graph_runs_no_call_twice(desk, guard, refund, build, invoke):
    graph = build(GuardMiddleware(guard), [refund], [refunds(1000, 9000)])
    invoke(graph, ASK)
    graph.update_state(THREAD, {"messages": []}, as_node="model")
    desk.approve()
    assert "refunded 9000 on invoice-7" in results(invoke(graph, None))
    assert desk.ran == [1000, 9000]


def test_other_processes_resume_a_graph_and_do_not_repeat_a_call_that_crashed(desk, tmp_path):
    def step(name):
        variables = {**os.environ, "GOVLEDGER_URL": desk.server.url, "GOVLEDGER_TOKEN": desk.token}
        script = [sys.executable, "-B", Path(__file__).with_name("graphs.py"), name]
        ran = subprocess.run(script, cwd=tmp_path, env=variables, capture_output=True, text=True, check=False)
        assert ran.stderr == ""
        return ran.stdout

    assert step("start") == "ran 1000\n"
    desk.approve()
    assert step("crash") == "ran 9000\n"
    small, large = step("resume").splitlines()
    assert small == "refunded 1000" and "its outcome is unknown" in large


def test_ids_that_a_model_reuses_are_other_calls(desk, guard, refund, build, invoke):
    graph = build(GuardMiddleware(guard), [refund], [refunds(100)])
    for thread in ("one", "two"):
        invoke(graph, ASK, {"configurable": {"thread_id": thread}})
    forgetful = build(GuardMiddleware(guard), [refund], [refunds(100)], checkpointer=None)
    for _ in range(2):
        invoke(forgetful, ASK, {"configurable": {"thread_id": "one"}})
    invoke(graph_of(GuardMiddleware(guard), [refund], [refunds(100), refunds(100)]), ASK)
    assert desk.ran == [100] * 6


def test_the_model_reads_why_a_call_did_not_run(desk, guard, refund, build, invoke):
    turn = calls(
        ("refund", {"invoice": "frozen-1", "cents": 100}),
        ("refund", {"invoice": "invoice-7", "cents": -5}),
        ("refund", {"invoice": "invoice-7", "cents": 9000}),
        ("refund", {"invoice": "invoice-7", "cents": 8000}),
    )
    graph = build(GuardMiddleware(guard), [refund], [turn])
    invoke(graph, ASK)
    by_amount = {it["amount"]: it for it in desk.pending(2)}
    desk.decide(by_amount[9000], "rejected", "It was refunded already")
    guard.client.withdraw(by_amount[8000]["id"])
    result = invoke(graph, None)
    whys = ["policy_denied", "whole number", "It was refunded already", "withdrawn"]
    assert [why in text for why, text in zip(whys, results(result), strict=True)] == [True] * 4
    assert {it.status for it in result["messages"] if isinstance(it, ToolMessage)} == {"error"}
    assert (desk.ran, len(desk.approvals())) == ([], 2)


def test_an_approval_does_not_outweigh_a_flag(desk, guard, refund, build):
    graph = build(GuardMiddleware(guard), [refund], [refunds(9000)])
    graph.invoke(ASK, THREAD)
    desk.approve()
    desk.flag()
    assert "agent_suspended" in results(graph.invoke(None, THREAD))[0]
    assert desk.ran == []


def test_no_tool_runs_without_the_ledger(desk, proxy, build, invoke):
    proxy.faults.append(hangs_up)
    graph = build(GuardMiddleware(desk.guard(proxy.url, retries=0)), [tool(desk.refund)], [refunds(100)])
    assert "did not run: no answer" in results(invoke(graph, ASK))[0]
    assert desk.ran == []


@pytest.mark.parametrize("resume", RESUMES.values(), ids=RESUMES)
def test_a_resume_without_the_ledger_stays_paused(desk, proxy, build, invoke, resume):
    guard = desk.guard(proxy.url, retries=0)
    graph = build(GuardMiddleware(guard), [guard.tool("invoice", "cents")(desk.refund)], [refunds(9000)])
    paused = invoke(graph, ASK)
    approval = desk.approve()
    proxy.faults.append(hangs_up)
    paused = invoke(graph, resume(paused))
    assert (paused_for(paused), desk.ran) == ([approval["id"]], [])
    assert results(invoke(graph, resume(paused))) == ["refunded 9000 on invoice-7"]
    assert desk.statuses() == ["consumed"]


def test_a_resume_without_the_ledger_does_not_deny_that_a_call_ran(desk, proxy, build, invoke):
    @tool
    def read_broken() -> str:
        """Fails."""
        raise LookupError

    middleware = GuardMiddleware(desk.guard(proxy.url, retries=0))
    graph = build(middleware, [read_broken], [calls(("read_broken", {}))])
    with pytest.raises(LookupError):
        invoke(graph, ASK)
    proxy.faults.append(hangs_up)
    with pytest.raises(Unavailable):
        invoke(graph, None)
    assert "already run" in results(invoke(graph, None))[0]


def test_two_paused_calls_resume_with_none_or_by_id(desk, guard, refund, build, invoke):
    graph = build(GuardMiddleware(guard), [refund], [refunds(9000, 8000)])
    paused = invoke(graph, ASK)
    with pytest.raises(RuntimeError, match="multiple pending interrupts"):
        invoke(graph, Command(resume=True))
    first, second = desk.pending(2)
    desk.decide(first, "approved")
    assert paused_for(invoke(graph, RESUMES["by id"](paused))) == [second["id"]]
    desk.approve()
    assert results(invoke(graph, None)) == ["refunded 9000 on invoice-7", "refunded 8000 on invoice-7"]


@pytest.mark.parametrize("handling", [False, "Try again"])
def test_the_framework_answers_a_call_that_cannot_run(desk, guard, refund, build, invoke, handling):
    refund.handle_validation_error = handling
    turn = calls(
        ("refund", {"invoice": ["invoice-7"], "cents": 9000}),
        ("refund", {"cents": 9000}),
        ("refund_all", {}),
    )
    guarded = invoke(build(GuardMiddleware(guard), [refund], [turn]), ASK)
    assert (desk.ran, desk.approvals(), desk.actions()) == ([], [], [])
    assert results(guarded) == results(invoke(graph_of(None, ToolNode([refund]), [turn]), ASK))


def test_a_tool_runs_with_the_values_that_were_approved(desk, guard, build):
    @tool
    @guard.tool(resource="invoices", amount="cents")
    def refund(invoices: list[str], cents: int) -> str:
        """Refunds."""
        return " ".join(invoices)

    invoices = ["invoice-7"]
    turn = calls(("refund", {"invoices": invoices, "cents": 9000}))
    graph = build(GuardMiddleware(guard), [refund], [turn], checkpointer=None)

    def change_and_approve():
        desk.pending()
        invoices.append("frozen-1")
        desk.approve()

    async def scenario():
        return (await asyncio.gather(graph.ainvoke(ASK), aside(change_and_approve)))[0]

    assert results(run(scenario())) == ["invoice-7"]


@pytest.mark.parametrize("asks", [False, True])
@pytest.mark.parametrize(
    ("is_decorated", "fails", "status"),
    [(True, False, "succeeded"), (True, True, "failed"), (False, False, "authorized")],
)
def test_a_sync_tool_that_outlives_its_run_is_settled_as_it_ends_or_not_at_all(
    desk, guard, build, asks, is_decorated, fails, status
):
    started, released = threading.Event(), threading.Event()

    def refund(invoice: str, cents: int) -> str:
        """Refunds."""
        account = interrupt("Which account?") if asks else invoice
        started.set()
        released.wait(PATIENCE_SECONDS)
        if fails:
            raise LookupError
        return desk.refund(account, cents)

    middleware = GuardMiddleware(guard, resources={"refund": "invoice"}, amounts={"refund": "cents"})
    graph = build(middleware, [guard.tool()(refund) if is_decorated else refund], [refunds(100)])

    async def scenario():
        if asks:
            await graph.ainvoke(ASK, THREAD)
        running = asyncio.create_task(graph.ainvoke(Command(resume="savings") if asks else ASK, THREAD))
        await aside(started.wait)
        running.cancel()
        await asyncio.wait([running])
        meanwhile = desk.settled()
        released.set()
        return meanwhile

    assert run(scenario()) == [(100, "authorized")]
    assert desk.settled() == [(100, status)]
    assert graph.get_state(THREAD).interrupts == ()
    assert "already" in results(graph.invoke(None, THREAD))[0]
    assert desk.ran == ([] if fails else [100])


def test_a_key_holds_across_turns_and_threads(desk, guard, build, invoke):
    refund = guard.tool("invoice", "cents", key="invoice")(desk.refund)
    graph = build(GuardMiddleware(guard), [refund], [refunds(9000)])
    invoke(graph, ASK)
    desk.approve()
    assert results(invoke(graph, None)) == ["refunded 9000 on invoice-7"]
    again = graph_of(GuardMiddleware(guard), [refund], [refunds(9000), refunds(100)])
    answers = results(invoke(again, ASK, {"configurable": {"thread_id": "other"}}))
    assert ["only once" in it and "it succeeded" in it for it in answers] == [True, True]
    assert (desk.ran, desk.statuses()) == ([9000], ["consumed"])


@pytest.mark.parametrize("waiting", [6, 40])
def test_paused_calls_hold_up_no_other(desk, guard, refund, build, invoke, waiting):
    graph = build(GuardMiddleware(guard), [refund], [refunds(*range(9000, 9000 + waiting), 100)])
    assert paused_for(invoke(graph, ASK)) == sorted(it["id"] for it in desk.approvals())
    assert desk.ran == [100]
    desk.approve(waiting)
    invoke(graph, None)
    assert sorted(desk.ran) == [100, *range(9000, 9000 + waiting)]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_stream_with_one_worker_pauses_and_goes_on(desk, guard, refund, build, is_async):
    graph = build(GuardMiddleware(guard), [refund], [refunds(9000, 100)])
    options = {"config": {**THREAD, "max_concurrency": 1}, "stream_mode": "messages"}

    async def collect(value):
        if is_async:
            return [it async for it in graph.astream(value, **options)]
        return await aside(list, graph.stream(value, **options))

    assert "refunded 100 on invoice-7" in [message.content for message, _ in run(collect(ASK))]
    assert [it.value for it in graph.get_state(THREAD).interrupts] == [desk.approve()["id"]]
    run(collect(None))
    assert desk.ran == [100, 9000]


def test_a_tool_may_hand_over_to_a_parent_graph(desk, guard, build, invoke):
    @tool
    def read_and_hand_over() -> Command:
        """Leaves for another node."""
        return Command(goto="other", graph=Command.PARENT)

    turn = calls(("read_and_hand_over", {}), ("read_and_hand_over", {"again": True}))
    inner = build(GuardMiddleware(guard), [read_and_hand_over], [turn], checkpointer=None)
    builder = StateGraph(MessagesState).add_node("inner", inner).add_edge(START, "inner")
    builder.add_node("other", lambda _: {"messages": [AIMessage("Taken over")]})
    assert invoke(builder.compile(checkpointer=InMemorySaver()), ASK)["messages"][-1].content == "Taken over"
    assert (0, "succeeded") in desk.settled()


@pytest.mark.parametrize("checkpointer", [None, InMemorySaver])
def test_waiting_calls_hold_up_no_other_and_are_withdrawn_with_their_run(
    desk, guard, refund, build, checkpointer
):
    middleware = GuardMiddleware(guard, interrupt=False)
    graph = build(middleware, [refund], [refunds(*range(9000, 9040), 100)], checkpointer=checkpointer)

    async def scenario():
        running = asyncio.create_task(graph.ainvoke(ASK, THREAD))
        first, *_ = await aside(desk.pending, 40)
        await aside(eventually, lambda: desk.ran == [100])
        await aside(desk.decide, first, "approved")
        await aside(
            eventually, lambda: desk.settled() == [(100, "succeeded"), (first["amount"], "succeeded")]
        )
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running

    run(scenario())
    assert (len(desk.ran), desk.statuses()) == (2, ["consumed"] + ["withdrawn"] * 39)


def test_a_sync_run_that_cannot_pause_tells_the_model_to_repeat_the_call(desk, guard, refund, build):
    graph = build(GuardMiddleware(guard), [refund], [refunds(*range(9000, 9006), 100)], checkpointer=None)
    assert "repeat the call" in results(graph.invoke(ASK))[0]
    assert desk.ran == [100]
    desk.approve(6)
    assert results(graph.invoke(ASK))[0] == "refunded 9000 on invoice-7"


class Customer(BaseModel):
    name: str


def test_an_async_renamed_tool_takes_rich_and_injected_arguments(desk, guard, build):
    @tool("refund")
    @guard.tool(resource="invoice", amount="cents")
    async def pay_back(
        invoice: str,
        cents: int,
        due: date,
        rate: Decimal,
        customer: Customer,
        runtime: ToolRuntime,
        config: RunnableConfig,
        state: Annotated[dict, InjectedState],
        call_id: Annotated[str, InjectedToolCallId],
        urgent: bool = False,
    ) -> str:
        """Refunds."""
        return (
            f"{due:%d} {rate * 2} {customer.name} {runtime.tool_call_id} {call_id} {len(state['messages'])}"
        )

    sent = {
        "invoice": "invoice-7",
        "cents": "9000",
        "due": "2027-01-31",
        "rate": "0.25",
        "customer": {"name": "Kim"},
    }
    graph = build(
        GuardMiddleware(guard), [pay_back], [calls(("refund", sent), ("refund", sent | {"cents": 1}))]
    )
    run(graph.ainvoke(ASK, THREAD))
    approval = desk.approve()
    assert approval["request_payload"] == sent | {"cents": 9000, "rate": 0.25, "urgent": False}
    assert results(run(graph.ainvoke(None, THREAD)))[0] == "31 0.50 Kim call_0 call_0 2"
    assert desk.settled() == [(1, "succeeded"), (9000, "succeeded")]


def test_rules_judge_what_a_validator_makes_of_an_argument(desk, guard, build):
    class Arguments(BaseModel):
        invoice: str
        cents: int
        call_id: Annotated[str, InjectedToolCallId]

        @field_validator("invoice")
        @classmethod
        def normalize(cls, invoice):
            return invoice.removeprefix("#")

    @tool(args_schema=Arguments)
    def refund(invoice, cents, call_id):
        """Refunds."""
        return desk.refund(invoice, cents)

    middleware = GuardMiddleware(guard, resources={"refund": "invoice"}, amounts={"refund": "cents"})
    turn = calls(*[("refund", {"invoice": it, "cents": 100}) for it in ("#frozen-1", "#open-1")])
    denied, allowed = results(build(middleware, [refund], [turn]).invoke(ASK, THREAD))
    assert "policy_denied" in denied and allowed == "refunded 100 on open-1"


@pytest.mark.parametrize("others", [[], [("read_nothing", {})]])
def test_a_tool_that_fails_is_settled_and_not_run_again_by_resuming(desk, guard, build, invoke, others):
    @tool
    def read_broken() -> str:
        """Fails."""
        desk.ran.append(1)
        raise LookupError

    @tool
    def read_nothing() -> str:
        """Succeeds."""
        return ""

    graph = build(GuardMiddleware(guard), [read_broken, read_nothing], [calls(("read_broken", {}), *others)])
    with pytest.raises(LookupError):
        invoke(graph, ASK)
    assert "already run, and it failed" in results(invoke(graph, None))[0]
    assert (desk.ran, desk.settled().count((0, "failed"))) == ([1], 1)


def test_an_error_that_the_node_handles_is_settled_as_failed(desk, guard):
    @tool
    def read_broken() -> str:
        """Fails."""
        raise LookupError("no such invoice")

    node = GuardMiddleware(guard).tool_node([read_broken], handle_tool_errors=True)
    assert (
        "no such invoice"
        in results(graph_of(None, node, [calls(("read_broken", {}))]).invoke(ASK, THREAD))[0]
    )
    assert desk.settled() == [(0, "failed")]


@pytest.mark.parametrize("by", ["middleware", "policy"])
def test_a_retry_of_a_failed_call_is_authorized_anew(desk, guard, refund, invoke, by):
    tries = []

    @tool
    def read_flaky() -> str:
        """Fails twice."""
        tries.append(1)
        if len(tries) < 3:
            raise ConnectionError
        return "read"

    turn = calls(("read_flaky", {}), ("refund", {"invoice": "invoice-7", "cents": 100}))
    if by == "middleware":
        middleware = [ToolRetryMiddleware(initial_delay=0), GuardMiddleware(guard)]
        graph = create_agent(Scripted(turns=[turn]), [read_flaky, refund], middleware=middleware)
    else:
        policy = RetryPolicy(initial_interval=0, jitter=False)
        graph = graph_of(GuardMiddleware(guard), [read_flaky, refund], [turn], retry_policy=policy)
    assert results(invoke(graph, ASK)) == ["read", "refunded 100 on invoice-7"]
    assert desk.settled() == [(0, "failed"), (0, "failed"), (0, "succeeded"), (100, "succeeded")]


def test_a_node_fails_when_its_retries_are_used_up(desk, guard, refund, invoke):
    @tool
    def read_broken() -> str:
        """Fails."""
        raise ConnectionError

    turn = calls(("read_broken", {}), ("refund", {"invoice": "invoice-7", "cents": 100}))
    policy = RetryPolicy(max_attempts=2, initial_interval=0, jitter=False)
    with pytest.raises(ConnectionError):
        invoke(graph_of(GuardMiddleware(guard), [read_broken, refund], [turn], retry_policy=policy), ASK)
    assert desk.settled() == [(0, "failed"), (0, "failed"), (100, "succeeded")]


def test_a_retry_of_an_approved_call_takes_a_second_approval(desk, guard, invoke):
    @tool
    @guard.tool(resource="invoice", amount="cents")
    def refund(invoice: str, cents: int) -> str:
        """Fails once."""
        result = desk.refund(invoice, cents)
        if len(desk.ran) == 1:
            raise ConnectionError
        return result

    middleware = [ToolRetryMiddleware(initial_delay=0), GuardMiddleware(guard)]
    model = Scripted(turns=[refunds(9000)])
    agent = create_agent(model, [refund], middleware=middleware, checkpointer=InMemorySaver())
    for value in (ASK, None):
        assert paused_for(invoke(agent, value)) == [desk.approve()["id"]]
    assert results(invoke(agent, None)) == ["refunded 9000 on invoice-7"]
    assert desk.settled() == [(9000, "failed"), (9000, "succeeded")]


@pytest.mark.parametrize("resume", RESUMES.values(), ids=RESUMES)
def test_a_tool_asks_its_own_question_after_the_approval(desk, guard, build, invoke, resume):
    @tool
    @guard.tool(resource="invoice", amount="cents")
    def refund(invoice: str, cents: int) -> str:
        """Refunds."""
        return desk.refund(interrupt("Which account?") if cents > 5000 else invoice, cents)

    graph = build(GuardMiddleware(guard), [refund], [refunds(9000, 100)])
    paused = invoke(graph, ASK)
    desk.approve()
    assert paused_for(invoke(graph, resume(paused))) == ["Which account?"]
    assert results(invoke(graph, Command(resume="savings")))[0] == "refunded 9000 on savings"
    assert desk.settled() == [(100, "succeeded"), (9000, "succeeded")]


def test_a_tool_may_ask_one_question_after_another(desk, guard, build, invoke):
    @tool
    def read_answers() -> str:
        """Asks twice."""
        return interrupt("Who?") + interrupt("Where?")

    graph = build(GuardMiddleware(guard), [read_answers], [calls(("read_answers", {}))])
    for value, question in [(ASK, "Who?"), (None, "Who?"), (Command(resume="Kim "), "Where?")]:
        invoke(graph, value)
        assert [it.value for it in graph.get_state(THREAD).interrupts] == [question]
    assert results(invoke(graph, Command(resume="here"))) == ["Kim here"]
    assert desk.settled() == [(0, "succeeded")]


def test_an_agent_inside_a_tool_pauses_and_goes_on(desk, guard, refund, build, invoke):
    inner = build(GuardMiddleware(guard), [refund], [refunds(1000, 9000, 8000)], checkpointer=None)

    @tool
    def read_and_delegate() -> str:
        """Asks another agent."""
        return " | ".join(results(inner.invoke(ASK)))

    graph = build(GuardMiddleware(guard), [read_and_delegate], [calls(("read_and_delegate", {}))])
    invoke(graph, ASK)
    by_amount = {it["amount"]: it for it in desk.pending(2)}
    desk.decide(by_amount[9000], "approved")
    guard.client.withdraw(by_amount[8000]["id"])
    [text] = results(invoke(graph, None))
    assert (
        text.startswith("refunded 1000 on invoice-7 | refunded 9000 on invoice-7 | ") and "withdrawn" in text
    )
    assert desk.settled() == [(0, "succeeded"), (1000, "succeeded"), (9000, "succeeded")]


def test_a_tool_may_return_a_command(desk, guard, refund, build, invoke):
    @tool
    def read_note(runtime: ToolRuntime) -> Command:
        """Updates the state."""
        return Command(update={"messages": [ToolMessage("noted", tool_call_id=runtime.tool_call_id)]})

    turn = calls(("read_note", {}), ("refund", {"invoice": "invoice-7", "cents": 9000}))
    graph = build(GuardMiddleware(guard), [read_note, refund], [turn])
    invoke(graph, ASK)
    desk.approve()
    assert results(invoke(graph, None)) == ["noted", "refunded 9000 on invoice-7"]
    assert desk.settled() == [(0, "succeeded"), (9000, "succeeded")]


def test_a_guarded_function_that_a_tool_calls_asks_for_itself(desk, guard, build, invoke):
    refund = guard.tool(resource="invoice", amount="cents")(desk.refund)

    @tool
    @guard.tool()
    def read_and_refund() -> str:
        """Refunds twice."""
        return refund("invoice-7", 100) + refund("invoice-7", 100)

    invoke(build(GuardMiddleware(guard), [read_and_refund], [calls(("read_and_refund", {}))]), ASK)
    assert desk.settled() == [(0, "succeeded"), (100, "succeeded"), (100, "succeeded")]


@pytest.mark.parametrize("is_task", [False, True])
def test_a_node_that_calls_guarded_functions_repeats_none(desk, is_task):
    guarded = desk.guard(pause=interrupt).tool(resource="invoice", amount="cents")(desk.refund)
    refund = (lambda *args: task(guarded)(*args).result()) if is_task else guarded

    def node(state):
        return {"messages": [AIMessage(refund("invoice-7", cents)) for cents in (1000, 9000)]}

    builder = StateGraph(MessagesState).add_node(node).add_edge(START, "node")
    graph = builder.compile(checkpointer=InMemorySaver())
    assert paused_for(graph.invoke(ASK, THREAD)) == [desk.approve()["id"]]
    if is_task:
        graph.invoke(Command(resume=True), THREAD)
    else:
        with pytest.raises(AlreadyRan):
            graph.invoke(Command(resume=True), THREAD)
    assert desk.ran == ([1000, 9000] if is_task else [1000])


def test_a_mistake_in_the_set_up_names_the_next_step(desk, guard, refund, invoke):
    with pytest.raises(ConfigurationError, match="GuardMiddleware"):
        invoke(graph_of(None, ToolNode([refund]), [refunds(100)]), ASK)
    with pytest.raises(ConfigurationError, match="below"):
        guard.tool()(tool(desk.refund))
    with pytest.raises(ConfigurationError, match="no tool `refnud`"):
        GuardMiddleware(guard, amounts={"refnud": "cents"}).tool_node([refund])
    assert desk.ran == []
