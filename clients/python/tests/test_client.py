"""Both clients, and where they find their token."""

import asyncio
import importlib.metadata
import inspect
import json
import logging
import subprocess
import sys
import traceback
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import govledger
import pytest
from govledger import (
    AgentSuspended,
    ApprovalNotUsable,
    ApprovalRejected,
    ApprovalRequired,
    AsyncClient,
    Call,
    Client,
    ConfigurationError,
    Guard,
    Refused,
    Unavailable,
)
from harness import CHECKOUT, eventually, hangs_up, loses_answer, run
from packaging.requirements import Requirement

SMALL = Call(session="desk", tool="refund", resource="invoice-7", amount=1000)
LARGE = replace(SMALL, amount=9000)


class EachInItsOwnLoop:
    def __init__(self, *args, **kwargs):
        self.client = AsyncClient(*args, **kwargs)

    def __getattr__(self, name):
        return lambda *args, **kwargs: run(getattr(self.client, name)(*args, **kwargs))


@pytest.fixture(params=[Client, EachInItsOwnLoop])
def connect(request, desk):
    return lambda url=desk.server.url, **options: request.param(url, token=desk.token, **options)


def test_the_package_under_test_is_the_wheel_of_this_source():
    installed, source = Path(govledger.__file__).parent, CHECKOUT / "clients/python/src/govledger"
    assert installed.is_relative_to(sys.prefix)
    for file in [*source.rglob("*.py"), source / "py.typed"]:
        assert (installed / file.relative_to(source)).read_bytes() == file.read_bytes(), "run tests/run"
    package = importlib.metadata.distribution("govledger")
    assert package.read_text("licenses/LICENSE") == (CHECKOUT / "LICENSE").read_text()
    assert [it for it in package.requires if "extra" not in it] == ["httpx<1,>=0.29"]


def test_the_extras_admit_the_versions_that_are_tested():

    for required in map(Requirement, importlib.metadata.requires("govledger")):
        assert importlib.metadata.version(required.name) in required.specifier


def test_importing_it_imports_no_framework():
    code = "import sys, govledger; print({'agents', 'langchain_core', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_clients_have_the_same_methods():
    def methods(client):
        public = (name for name in vars(client) if not name.startswith("_") and "close" not in name)
        return {name: inspect.signature(getattr(client, name)) for name in ["__init__", *public]}

    assert methods(Client) == methods(AsyncClient)


def test_a_call_is_authorized_and_settled(connect, desk):
    client = connect()
    action = client.authorize(SMALL)
    assert (action.status, action.repeated, action.json["resource"]) == ("authorized", False, "invoice-7")
    assert client.settle(action.id, "succeeded", amount=1200).status == "succeeded"
    assert desk.settled() == [(1200, "succeeded")]
    assert client.request("GET", "/actions", query={"limit": 1})["items"][0]["id"] == action.id


def test_each_refusal_has_its_type_and_code(connect, desk):
    client = connect()
    with pytest.raises(Refused) as denied:
        client.authorize(replace(SMALL, resource="frozen-1"))
    assert (denied.value.status, denied.value.code) == (403, "policy_denied")
    with pytest.raises(Refused, match="validation_failed(.|\n)*/amount"):
        client.authorize(replace(SMALL, amount=-1))

    with pytest.raises(ApprovalRequired) as paused:
        client.authorize(LARGE)
    approval_id = paused.value.approval_id
    assert client.wait(approval_id, timeout=0).status == client.approval(approval_id).status == "pending"
    assert client.withdraw(approval_id, reason="A slip").status == "withdrawn"
    with pytest.raises(ApprovalNotUsable):
        client.authorize(replace(LARGE, approval_id=approval_id))

    with pytest.raises(ApprovalRequired) as paused:
        client.authorize(LARGE)
    desk.reject("Too much")
    assert client.wait(paused.value.approval_id).status == "rejected"
    with pytest.raises(ApprovalRejected) as rejected:
        client.authorize(LARGE)
    assert rejected.value.decision_reason == "Too much"

    desk.flag()
    with pytest.raises(AgentSuspended):
        client.authorize(SMALL)


def test_a_key_outlives_a_refusal_and_then_shows_a_repeat(connect, desk):
    client = connect()
    with pytest.raises(ApprovalRequired):
        client.authorize(LARGE, idempotency_key="k")
    desk.approve()
    first = client.authorize(LARGE, idempotency_key="k")
    client.settle(first.id, "failed")
    again = client.authorize(LARGE, idempotency_key="k")
    assert (first.repeated, again.repeated, again.id, again.status) == (False, True, first.id, "failed")


@pytest.mark.parametrize("key", [None, "k"])
def test_a_lost_answer_is_asked_for_again_and_counts_once(connect, desk, proxy, key):
    problem = json.dumps({"status": 503, "code": "overloaded", "detail": "Later."}).encode()
    proxy.faults += [loses_answer, lambda _: (503, {"retry-after": "0"}, problem)]
    action = connect(proxy.url).authorize(SMALL, idempotency_key=key)
    keys = [it.headers["Idempotency-Key"] for it in proxy.requests if it.command == "POST"]
    assert (len(keys), len(set(keys)), action.repeated) == (3, 1, False)
    assert desk.settled() == [(1000, "authorized")]


def test_a_lost_answer_does_not_hide_an_earlier_authorization(connect, proxy):
    def an_hour_later(forward):

        status, headers, body = forward()
        return status, headers | {"date": format_datetime(datetime.now(UTC) + timedelta(hours=1), True)}, body

    client = connect(proxy.url)
    client.authorize(SMALL, idempotency_key="k")
    proxy.faults += [loses_answer, an_hour_later]
    assert client.authorize(SMALL, idempotency_key="k").repeated


@pytest.mark.parametrize(
    "answer",
    [
        None,
        (200, {"content-type": "text/html"}, b"<p>Sign in</p>"),
        (200, {"content-type": "application/json"}, b'{"id": "1", "status": "ok"}'),
        (201, {"content-type": "application/json"}, b"{"),
        (307, {"location": "/api/tool-calls"}, b""),
        (403, {}, b"Forbidden"),
        (502, {}, b"Bad Gateway"),
    ],
)
def test_what_is_not_the_ledgers_answer_authorizes_nothing(connect, proxy, answer):
    proxy.faults.append(lambda _: answer)
    with pytest.raises(Unavailable, match=proxy.url):
        connect(proxy.url, retries=0).authorize(SMALL)
    assert len(proxy.requests) == 1


def test_a_server_that_asks_for_a_long_pause_is_not_asked_sooner(connect, proxy):
    problem = json.dumps({"status": 429, "code": "too_many_requests", "detail": "Later."}).encode()
    proxy.faults.append(lambda _: (429, {"retry-after": "900"}, problem))
    with pytest.raises(Unavailable) as error:
        connect(proxy.url).authorize(SMALL)
    assert (error.value.code, len(proxy.requests)) == ("too_many_requests", 1)


def test_a_server_that_is_silent_times_out(connect, proxy):
    ended = []
    proxy.faults.append(lambda _: eventually(lambda: ended) and None)
    with pytest.raises(Unavailable, match="no answer"):
        connect(proxy.url, timeout=0.1, retries=0).authorize(SMALL)
    ended.append(True)


def test_a_proxy_from_the_environment_is_not_used_for_loopback(connect, proxy, monkeypatch):
    monkeypatch.setenv("http_proxy", proxy.url)
    proxy.faults.append(hangs_up)
    connect().authorize(SMALL)
    assert proxy.requests == []


def test_clients_close_their_connections(desk):
    with Client(desk.server.url, token=desk.token) as client:
        client.authorize(SMALL)
    with pytest.raises(RuntimeError, match="closed"):
        client.authorize(SMALL)

    async def use(client):
        async with client:
            await asyncio.gather(client.authorize(SMALL), client.authorize(SMALL))

    client = AsyncClient(desk.server.url, token=desk.token)
    run(use(client))
    run(client.authorize(SMALL))
    assert client._transport._pools == {}


def test_the_token_is_in_no_repr_log_or_traceback(desk, proxy, caplog):
    caplog.set_level(logging.DEBUG)
    guard = desk.guard(proxy.url, retries=0)
    shown = [guard, vars(guard), vars(guard.client._api), guard.client.authorize(SMALL)]
    proxy.faults.append(hangs_up)
    for fail in [
        lambda: guard.client.authorize(SMALL),
        lambda: Client(proxy.url, token=f"{desk.token}\nx"),
        lambda: Client(proxy.url.replace("//", f"//me:{desk.token}@"), token="t"),
    ]:
        with pytest.raises(govledger.GovledgerError) as error:
            fail()
        shown += traceback.format_exception(error.value)
    assert "tool-calls" in caplog.text
    assert desk.token not in repr(shown) + caplog.text


def test_the_token_is_found_as_by_the_command_line(desk, proxy, monkeypatch):
    def name(client):
        return client.request("GET", "/me")["name"]

    desk.server.command("agent", "create", "saved", "--tools=refund", "--save-as=saved", "--confirm")
    with pytest.raises(ConfigurationError, match="not logged in"):
        Client()
    monkeypatch.setenv("GOVLEDGER_CONFIG_DIR", str(desk.server.config))
    assert name(Client()) == "Morgan"
    with pytest.raises(ConfigurationError, match="the agent has no token"):
        Guard()
    with pytest.raises(ConfigurationError, match="saved token is for"):
        Client(proxy.url, profile="saved")
    for profile, why in [
        ("nobody", "no profile `nobody`"),
        ("../config/saved", "only letters"),
        ("", "only letters"),
    ]:
        with pytest.raises(ConfigurationError, match=why):
            Client(profile=profile)

    monkeypatch.setenv("GOVLEDGER_TOKEN", f"{desk.token}\n")
    assert name(Client()) == name(Guard().client) != "Morgan"
    assert name(Guard(profile="saved").client) == "saved"
    monkeypatch.setenv("GOVLEDGER_PROFILE", "saved")
    assert name(Client()) == "saved"
    assert name(Client(token=desk.token)).startswith("cashier")
    with pytest.raises(ConfigurationError, match="both"):
        Guard()
    assert proxy.requests == []


def test_a_damaged_profile_is_named_and_not_quoted(tmp_path, monkeypatch):
    (tmp_path / "govledger").mkdir()
    (tmp_path / "govledger/default.json").write_text('{"token": "hunter2"')
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    with pytest.raises(ConfigurationError, match="default.json is no profile") as error:
        Client()
    assert "hunter2" not in "".join(traceback.format_exception(error.value))
