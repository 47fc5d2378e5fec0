"""Agents and graphs around a scripted model. As a script, it takes one step of a graph in SQLite."""

import os
import sys

from govledger import Guard
from govledger.langchain import GuardMiddleware
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition

THREAD = {"configurable": {"thread_id": "ticket"}}


class Scripted(BaseChatModel):
    """Makes the calls of each turn, and then says "Done". Its ids repeat in every turn and thread."""

    turns: list

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *args, **options):
        turn = sum(isinstance(it, AIMessage) for it in messages)
        message = AIMessage("Done", tool_calls=[*self.turns, []][turn], id=f"message-{turn}")
        return ChatResult(generations=[ChatGeneration(message=message)])


def calls(*pairs):
    return [{"name": name, "args": args, "id": f"call_{index}"} for index, (name, args) in enumerate(pairs)]


def refunds(*amounts):
    return calls(*[("refund", {"invoice": "invoice-7", "cents": cents}) for cents in amounts])


def results(state):
    assert state["messages"][-1].content == "Done"
    answers = [it for it in state["messages"] if isinstance(it, ToolMessage)]
    return [it.content for it in sorted(answers, key=lambda it: it.tool_call_id)]


def agent_of(middleware, tools, turns, checkpointer=InMemorySaver):
    saver = checkpointer and checkpointer()
    return create_agent(Scripted(turns=turns), tools, middleware=[middleware], checkpointer=saver)


def graph_of(middleware, tools, turns, checkpointer=InMemorySaver, **options):
    model = Scripted(turns=turns)
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_node("tools", middleware.tool_node(tools) if middleware else tools, **options)
    builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge(
        "tools", "model"
    )
    return builder.compile(checkpointer=checkpointer and checkpointer())


if __name__ == "__main__":
    step, guard = sys.argv[1], Guard()

    @guard.tool(resource="invoice", amount="cents")
    def refund(invoice: str, cents: int) -> str:
        """Refunds."""
        print("ran", cents, flush=True)
        if step == "crash":
            os._exit(1)
        return f"refunded {cents}"

    with SqliteSaver.from_conn_string("graph.sqlite") as saver:
        graph = graph_of(GuardMiddleware(guard), [refund], [refunds(1000, 9000)], lambda: saver)
        state = graph.invoke({"messages": [("user", "Go")]} if step == "start" else None, THREAD)
    if step == "resume":
        print(*results(state), sep="\n")
