"""Guards the tools of LangChain agents and LangGraph graphs. It needs the extra `langchain`."""

from ._middleware import GuardMiddleware

__all__ = ["GuardMiddleware"]
