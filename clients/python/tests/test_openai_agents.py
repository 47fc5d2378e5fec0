"""The OpenAI Agents SDK, with its own scripted model."""

import asyncio
import threading
from datetime import date
from decimal import Decimal

import pytest
from agents import Agent, FunctionTool, RunContextWrapper, Runner, RunState, WebSearchTool, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call
from govledger import ConfigurationError
from govledger.openai_agents import guard_tools
from harness import PATIENCE_SECONDS, aside, eventually, hangs_up, run
from pydantic import BaseModel


def agent_of(tools, *calls):
    turn = [function_call(name, args, call_id=f"call_{index}") for index, (name, args) in enumerate(calls)]
    return Agent(name="Cashier", tools=tools, model=ScriptedModel([turn, [assistant_message("Done")]]))


def refunds(*amounts):
    return [("refund", {"invoice": "invoice-7", "cents": cents}) for cents in amounts]


def results(agent):
    """What the model reads."""
    return [it["output"] for it in agent.model.last_call.input if it.get("type") == "function_call_output"]


def run_beside(agent, step):
    async def scenario():
        return (await asyncio.gather(Runner.run(agent, "Go"), aside(step)))[1]

    return run(scenario())


def refund_tools(desk, guard=None, **options):
    guard = guard or desk.guard()
    return guard_tools(
        guard, [function_tool(guard.tool(resource="invoice", amount="cents")(desk.refund), **options)]
    )


def test_parallel_refunds_each_run_once(desk):
    agent = agent_of(refund_tools(desk), *refunds(1000, 9000))
    run_beside(agent, lambda: eventually(lambda: desk.ran) and desk.approve())
    assert results(agent) == ["refunded 1000 on invoice-7", "refunded 9000 on invoice-7"]
    assert desk.ran == [1000, 9000]
    assert desk.settled() == [(1000, "succeeded"), (9000, "succeeded")]


def test_ids_that_a_model_reuses_are_other_calls(desk):
    tools = refund_tools(desk, desk.guard(session="support"))
    for _ in range(2):
        run(Runner.run(agent_of(tools, *refunds(100)), "Go"))
    assert desk.ran == [100, 100]


@pytest.mark.parametrize(("session", "outcome"), [("support", "it succeeded"), (None, "outcome is unknown")])
def test_a_saved_run_that_is_resumed_twice_refunds_once(desk, session, outcome):
    async def scenario():
        agent = agent_of(refund_tools(desk, needs_approval=True), *refunds(100))
        paused = await Runner.run(agent, "Go")
        state = paused.to_state()
        state.approve(paused.interruptions[0])
        saved = state.to_string()
        for _ in range(2):
            model = ScriptedModel([[assistant_message("Done")]])
            tools = refund_tools(desk, desk.guard(session=session), needs_approval=True)
            agent = Agent(name="Cashier", tools=tools, model=model)
            await Runner.run(agent, await RunState.from_string(agent, saved))
        return agent

    assert outcome in results(run(scenario()))[0]
    assert desk.ran == [100]


@pytest.mark.parametrize("how", ["task", "stream"])
def test_a_cancelled_run_withdraws_its_request(desk, how):
    agent = agent_of(refund_tools(desk), *refunds(9000))

    async def scenario():
        running = (
            asyncio.create_task(Runner.run(agent, "Go"))
            if how == "task"
            else Runner.run_streamed(agent, "Go")
        )
        await aside(desk.pending)
        running.cancel()

    run(scenario())
    assert (desk.ran, desk.statuses()) == ([], ["withdrawn"])


@pytest.mark.parametrize(("is_decorated", "status"), [(True, "succeeded"), (False, "authorized")])
def test_a_sync_tool_that_outlives_its_run_is_not_settled_as_failed(desk, is_decorated, status):
    guard, started, released = desk.guard(), threading.Event(), threading.Event()

    def refund(invoice: str, cents: int) -> str:
        started.set()
        released.wait(PATIENCE_SECONDS)
        return desk.refund(invoice, cents)

    tool = function_tool(guard.tool()(refund) if is_decorated else refund)
    tools = guard_tools(guard, [tool], resources={"refund": "invoice"}, amounts={"refund": "cents"})

    async def scenario():
        running = asyncio.create_task(Runner.run(agent_of(tools, *refunds(100)), "Go"))
        await aside(started.wait)
        running.cancel()
        await aside(desk.settled)
        released.set()
        await asyncio.wait([running])

    run(scenario())
    assert desk.ran == [100]
    # The SDK may see the thread out, and then the guard gets the result.
    assert desk.settled() in ([(100, status)], [(100, "succeeded")])


def test_a_tool_whose_output_is_invalid_has_still_run(desk):
    run(
        Runner.run(
            agent_of(
                refund_tools(desk, output_type=Customer, failure_error_function=lambda *_: '{"name": "?"}'),
                *refunds(100),
            ),
            "Go",
        )
    )
    assert (desk.ran, desk.settled()) == ([100], [(100, "succeeded")])


def test_nobody_is_asked_about_invalid_arguments(desk):
    def answer(tools):
        agent = agent_of(tools, ("refund", {"invoice": ["invoice-7"], "cents": 9000}))
        run(Runner.run(agent, "Go"))
        return results(agent)

    options = {"failure_error_function": lambda _, error: str(error)}
    guarded = answer(refund_tools(desk, desk.guard(wait=0), **options))
    assert guarded == answer([function_tool(desk.refund, **options)])
    assert "Invalid JSON input" in guarded[0]
    assert (desk.ran, desk.approvals(), desk.actions()) == ([], [], [])


def test_a_key_holds_across_runs(desk):
    for cents in (100, 200):
        tools = guard_tools(
            desk.guard(),
            [function_tool(desk.refund)],
            resources={"refund": "invoice"},
            amounts={"refund": "cents"},
            keys={"refund": "invoice"},
        )
        run(Runner.run(agent := agent_of(tools, *refunds(cents)), "Go"))
    assert "only once" in results(agent)[0]
    assert desk.ran == [100]


def test_a_tool_that_times_out_withdraws_its_request(desk):
    @function_tool(timeout=0.5)
    async def refund(invoice: str, cents: int) -> str:
        return desk.refund(invoice, cents)

    agent = agent_of(guard_tools(desk.guard(), [refund], resources={"refund": "invoice"}), *refunds(9000))
    run(Runner.run(agent, "Go"))
    assert "timed out" in results(agent)[0]
    assert (desk.ran, desk.statuses()) == ([], ["withdrawn"])


class Customer(BaseModel):
    name: str


def test_an_async_renamed_tool_takes_rich_arguments_and_a_context(desk):
    guard = desk.guard()

    @function_tool(name_override="refund")
    @guard.tool(resource="invoice", amount="cents")
    async def pay_back(
        context: RunContextWrapper,
        invoice: str,
        cents: int,
        due: date,
        rate: Decimal,
        customer: Customer,
        urgent: bool = False,
    ) -> str:
        return f"{due:%d} {rate * 2} {customer.name} {context.context}"

    sent = {
        "invoice": "invoice-7",
        "cents": "9000",
        "due": "2027-01-31",
        "rate": "0.25",
        "customer": {"name": "Kim"},
    }
    agent = agent_of(guard_tools(guard, [pay_back]), ("refund", sent))
    assert run_beside(agent, desk.approve)["request_payload"] == sent | {
        "cents": 9000,
        "rate": 0.25,
        "urgent": False,
    }
    assert results(agent) == ["31 0.50 Kim None"]
    assert desk.settled() == [(9000, "succeeded")]


@pytest.mark.parametrize("options", [{}, {"failure_error_function": None}, {"output_type": Customer}])
def test_the_model_reads_why_a_call_did_not_run(desk, options):
    def refund(invoice: str, cents: int) -> Customer:
        desk.ran.append(cents)

    tool = function_tool(refund, **options)
    tools = guard_tools(desk.guard(), [tool], resources={"refund": "invoice"}, amounts={"refund": "cents"})
    agent = agent_of(
        tools, ("refund", {"invoice": "frozen-1", "cents": 1}), *refunds(9000, -5), ("refund", "[]")
    )
    run_beside(agent, lambda: desk.reject("It was refunded already"))
    whys = ["policy_denied", "It was refunded already", "whole number", "JSON object"]
    assert [why in text for why, text in zip(whys, results(agent), strict=True)] == [True] * 4
    assert desk.ran == []


def test_no_tool_runs_without_the_ledger(desk, proxy):
    proxy.faults.append(hangs_up)
    agent = agent_of(refund_tools(desk, desk.guard(proxy.url, retries=0)), *refunds(100))
    run(Runner.run(agent, "Go"))
    assert "did not run: no answer" in results(agent)[0]
    assert desk.ran == []


@pytest.mark.parametrize("waiting", [6, 40])
def test_waiting_calls_hold_up_no_other(desk, waiting):
    agent = agent_of(refund_tools(desk), *refunds(*range(9000, 9000 + waiting), 100))
    run_beside(agent, lambda: eventually(lambda: desk.ran == [100]) and desk.approve(waiting))
    assert sorted(desk.ran) == [100, *range(9000, 9000 + waiting)]


def test_a_tool_that_fails_is_settled_and_keeps_its_error_text(desk):
    @function_tool(failure_error_function=lambda _, error: f"Sorry: {error}")
    def read_broken() -> str:
        raise LookupError("no such invoice")

    agent = agent_of(guard_tools(desk.guard(), [read_broken]), ("read_broken", {}))
    run(Runner.run(agent, "Go"))
    assert (results(agent), desk.settled()) == (["Sorry: no such invoice"], [(0, "failed")])


def test_an_agent_and_a_tool_made_by_hand_are_guarded(desk):
    async def invoke(context, arguments):
        return "by hand"

    by_hand = FunctionTool("read_by_hand", "Reads.", {"type": "object", "properties": {}}, invoke)
    inner = agent_of(refund_tools(desk), *refunds(100)).as_tool("read_and_delegate", "Asks another agent.")
    tools = guard_tools(desk.guard(), [by_hand, inner])
    agent = agent_of(tools, ("read_by_hand", {}), ("read_and_delegate", {"input": "Go"}))
    run(Runner.run(agent, "Go"))
    assert results(agent) == ["by hand", "Done"]
    assert desk.settled() == [(0, "succeeded"), (0, "succeeded"), (100, "succeeded")]


def test_a_mistake_in_the_set_up_names_the_next_step(desk, caplog):
    guard = desk.guard()
    unconnected = function_tool(guard.tool(resource="invoice", amount="cents")(desk.refund))
    guard_tools(guard, [unconnected])
    run(Runner.run(agent_of([unconnected], *refunds(100)), "Go"))
    assert "guard_tools(guard, tools)" in caplog.text
    assert desk.ran == []
    with pytest.raises(ConfigurationError, match="WebSearchTool cannot be guarded"):
        guard_tools(guard, [WebSearchTool()])
    with pytest.raises(ConfigurationError, match="no argument `cent`"):
        guard_tools(guard, [unconnected], amounts={"refund": "cent"})
