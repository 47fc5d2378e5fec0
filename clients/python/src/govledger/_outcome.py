"""What the end of a tool says about its effect."""

from ._resources import Outcome


def is_instance(value: object, package: str, name: str) -> bool:
    """`isinstance` for a class of a framework that may not be installed."""
    return any(
        (it.__module__.partition(".")[0], it.__name__) == (package, name) for it in type(value).__mro__
    )


def outcome_of_result(result: object) -> Outcome:
    is_error = is_instance(result, "langchain_core", "ToolMessage") and vars(result)["status"] == "error"
    return "failed" if is_error else "succeeded"


def outcome_of_exception(error: BaseException) -> Outcome | None:
    """A cancellation, Ctrl-C or exit gives `None`: the tool may have had its effect, or go on in a thread."""
    # LangGraph raises this to hand a result to a parent graph.
    if is_instance(error, "langgraph", "ParentCommand"):
        return "succeeded"
    return "failed" if isinstance(error, Exception) else None
