"""One real server for all tests, and an agent of its own for each."""

import os
import tempfile

# The frameworks read their variables on import, and must find nobody's key, proxy or tracer.
_HOME = tempfile.TemporaryDirectory()
_KEPT = {name: os.environ[name] for name in ("PATH", "GOVLEDGER_TEST_BINARY")}
os.environ.clear()
os.environ.update(
    _KEPT,
    HOME=_HOME.name,
    LANGSMITH_TRACING="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    OPENAI_API_KEY="dummy",
    OTEL_SDK_DISABLED="true",
)

import pytest
from harness import Desk, Proxy, Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def desk(server):
    desk = Desk(server)
    yield desk
    # A failed test must leave no thread waiting.
    for approval in desk.approvals("pending"):
        desk.decide(approval, "rejected")


@pytest.fixture
def proxy(server):
    with Proxy(server.url) as proxy:
        yield proxy
