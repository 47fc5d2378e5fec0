"""Plain functions, sync and async."""

import asyncio
import enum
import functools
import os
import signal
import subprocess
import sys
import threading
import uuid
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from types import MappingProxyType

import pytest
from govledger import (
    AgentSuspended,
    ApprovalNotUsable,
    ApprovalRejected,
    ApprovalRequired,
    ConfigurationError,
    InvalidCall,
    Refused,
    Unavailable,
)
from harness import PATIENCE_SECONDS, Desk, Server, aside, eventually, hangs_up, in_thread, passes, run
from pydantic import AnyUrl, BaseModel, Field, SecretStr


def async_refund(desk, guard):
    @guard.tool(resource="invoice", amount="cents")
    async def refund(invoice, cents):
        await asyncio.sleep(0)
        return desk.refund(invoice, cents)

    return refund


@pytest.fixture(params=["sync", "async"])
def guarded(request):
    def make(desk, **options):
        guard = desk.guard(**options)
        if request.param == "sync":
            return guard.tool(resource="invoice", amount="cents")(desk.refund)
        return lambda *args: run(async_refund(desk, guard)(*args))

    return make


def test_a_function_runs_only_when_it_is_authorized(desk, guarded, caplog):
    refund = guarded(desk, session="support")
    assert refund("invoice-7", 100) == "refunded 100 on invoice-7"
    with pytest.raises(Refused, match="policy_denied"):
        refund("frozen-1", 200)

    waiting = in_thread(refund, "invoice-7", 9000)
    approval = desk.approve()
    assert waiting.result(PATIENCE_SECONDS) == "refunded 9000 on invoice-7"
    assert f"govledger approval approve {approval['id']} --confirm" in caplog.text

    waiting = in_thread(refund, "invoice-7", 8000)
    desk.reject("Too much")
    assert isinstance(waiting.exception(PATIENCE_SECONDS), ApprovalRejected)

    waiting = in_thread(refund, "invoice-7", 7000)
    desk.guard().client.withdraw(desk.pending()[0]["id"])
    assert isinstance(waiting.exception(PATIENCE_SECONDS), ApprovalNotUsable)

    desk.flag()
    with pytest.raises(AgentSuspended):
        refund("invoice-7", 300)
    assert desk.ran == [100, 9000]
    assert desk.settled() == [(100, "succeeded"), (9000, "succeeded")]
    assert desk.statuses() == ["consumed", "rejected", "withdrawn"]


def test_a_function_that_raises_is_settled_as_failed(desk, guarded):
    desk.ran = None
    with pytest.raises(AttributeError):
        guarded(desk)("invoice-7", 100)
    assert desk.settled() == [(100, "failed")]


def test_a_result_stands_when_it_cannot_be_settled(desk, guarded, proxy, caplog):
    proxy.faults += [passes, hangs_up]
    assert guarded(desk, url=proxy.url, retries=0)("invoice-7", 100) == "refunded 100 on invoice-7"
    assert "is not settled as succeeded" in caplog.text


def test_a_wait_outlasts_a_restart_and_a_stopped_server_blocks(guarded, tmp_path):
    with Server(tmp_path) as server:
        desk = Desk(server)
        waiting = in_thread(guarded(desk, retries=10), "invoice-7", 9000)
        desk.pending()
        server.stop()
        with pytest.raises(Unavailable):
            guarded(desk, retries=1)("invoice-7", 100)
        server.start()
        desk.approve()
        waiting.result(PATIENCE_SECONDS)
        assert desk.ran == [9000]


@pytest.mark.parametrize("is_approved", [False, True])
def test_a_wait_outlasts_its_retries(desk, guarded, proxy, is_approved):
    def approves(forward):
        desk.approve()
        return forward()

    proxy.faults += [passes, approves, hangs_up, hangs_up] if is_approved else [passes, hangs_up, approves]
    guarded(desk, url=proxy.url, retries=0)("invoice-7", 9000)
    assert (desk.ran, desk.statuses()) == ([9000], ["consumed"])


def test_the_new_rules_decide_a_call_whose_request_they_ended(desk, guarded):
    waiting = in_thread(guarded(desk), "invoice-7", 9000)
    desk.pending()
    desk.rule("refund", resource="invoice-7", mode="allow")
    waiting.result(PATIENCE_SECONDS)
    assert (desk.ran, desk.statuses()) == ([9000], ["expired"])


def test_a_call_that_waited_in_vain_passes_when_it_is_repeated(desk, guarded):
    refund = guarded(desk, wait=0.1)
    with pytest.raises(ApprovalRequired):
        refund("invoice-7", 9000)
    desk.approve()
    refund("invoice-7", 9000)
    assert desk.ran == [9000]


def test_a_pause_that_returns_proves_nothing(desk, guarded):
    pauses = []

    def pause(approval_id):
        pauses.append(approval_id)
        assert desk.ran == []
        if len(pauses) == 2:
            desk.approve()

    guarded(desk, pause=pause)("invoice-7", 9000)
    assert (desk.ran, pauses) == ([9000], [desk.approvals()[0]["id"]] * 2)


def test_a_pause_may_be_async(desk):
    async def pause(_):
        await aside(desk.approve)

    run(async_refund(desk, desk.guard(pause=pause))("invoice-7", 9000))
    assert desk.ran == [9000]


def test_equal_calls_each_need_an_approval(desk, guarded):
    refund = guarded(desk)
    waiting = [in_thread(refund, "invoice-7", 9000) for _ in range(2)]
    desk.approve()
    eventually(lambda: desk.ran)
    desk.reject("Once is enough")
    assert {type(it.exception(PATIENCE_SECONDS)) for it in waiting} == {type(None), ApprovalRejected}
    assert desk.ran == [9000]


async def cancel(task):
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


def test_only_the_last_of_equal_calls_withdraws_their_request(desk, caplog):
    async def scenario():
        refund = async_refund(desk, desk.guard())
        first, second = (asyncio.create_task(refund("invoice-7", 9000)) for _ in range(2))
        await aside(eventually, lambda: caplog.text.count("waits for") == 2)
        await cancel(first)
        assert desk.statuses() == ["pending"]
        await cancel(second)

    run(scenario())
    assert (desk.ran, desk.statuses()) == ([], ["withdrawn"])


@pytest.mark.parametrize("ending", ["cancel", "end of the loop"])
@pytest.mark.parametrize(
    ("cents", "settled", "statuses"), [(100, [(100, "failed")], []), (9000, [], ["withdrawn"])]
)
def test_a_call_that_is_cancelled_before_its_answer_leaves_nothing_open(
    desk, proxy, ending, cents, settled, statuses
):
    decided, released = threading.Event(), threading.Event()

    def holds_answer(forward):
        answer = forward()
        decided.set()
        released.wait(PATIENCE_SECONDS)
        return answer if ending == "cancel" else None

    async def scenario():
        task = asyncio.create_task(async_refund(desk, desk.guard(proxy.url))("invoice-7", cents))
        await aside(decided.wait)
        if ending == "cancel":
            task.cancel()
            await asyncio.sleep(0)
            released.set()
            await cancel(task)

    proxy.faults.append(holds_answer)
    run(scenario())
    released.set()
    assert (desk.ran, desk.settled(), desk.statuses()) == ([], settled, statuses)


def test_a_function_that_is_cancelled_while_it_runs_stays_unsettled(desk, caplog):
    async def scenario():
        started = asyncio.Event()

        @desk.guard().tool()
        async def read_slowly():
            started.set()
            await asyncio.Event().wait()

        task = asyncio.create_task(read_slowly())
        await started.wait()
        await cancel(task)

    run(scenario())
    assert desk.settled() == [(0, "authorized")]
    assert f"govledger action settle {desk.actions()[0]['id']}" in caplog.text


@pytest.mark.parametrize(
    ("kind", "call"), [("def", "refund(9000)"), ("async def", "asyncio.run(refund(9000))")]
)
def test_ctrl_c_withdraws_the_request(desk, kind, call):
    code = f"""
import asyncio, govledger, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
@govledger.Guard().tool(resource=lambda _: "invoice-7", amount="cents")
{kind} refund(cents): pass
{call}"""
    variables = {**os.environ, "GOVLEDGER_URL": desk.server.url, "GOVLEDGER_TOKEN": desk.token}
    with subprocess.Popen(
        [sys.executable, "-c", code], env=variables, stderr=subprocess.PIPE, text=True
    ) as process:
        assert "waits for" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.stderr.read()
    assert desk.statuses() == ["withdrawn"]


def test_more_waiting_calls_than_long_polls_block_nothing(desk):
    async def scenario():
        refund = async_refund(desk, desk.guard())
        waiting = [asyncio.create_task(refund("invoice-7", 9000 + index)) for index in range(120)]
        await aside(desk.pending, 120)
        await refund("invoice-7", 100)
        assert desk.ran == [100]
        # The latest have no long poll, and must not need one of the others to end.
        for approval in desk.approvals()[-10:]:
            await aside(desk.decide, approval, "approved")
        await aside(eventually, lambda: len(desk.ran) == 11)
        for task in waiting:
            task.cancel()
        await asyncio.wait(waiting)

    run(scenario())
    assert desk.statuses() == ["withdrawn"] * 110 + ["consumed"] * 10


class Colour(enum.Enum):
    RED = "red"


@dataclass
class Line:
    price: Decimal


class Order(BaseModel):
    due: date
    lines: list[Line]
    site: AnyUrl
    password: SecretStr
    hidden: str = Field("shown", exclude=True)
    nonce: uuid.UUID = Field(default_factory=uuid.uuid4)


def test_a_person_sees_every_kind_of_argument(desk):
    class Shop:
        @desk.guard(wait=0).tool(
            resource=lambda it: it["order"].site, amount="cents", name="refund", ignore=["db"]
        )
        def pay_back(self, order, cents, db, *more, force=False, **options):
            desk.ran.append(cents)

    def call():
        order = Order(
            due="2027-01-31", lines=[Line(Decimal("12.50"))], site="https://a.example", password="x"
        )
        exotic = [2**60, Decimal("0.1234567890123456789"), float("nan"), b"\xff", b"text", Path("a/b")]
        Shop().pay_back(
            order, Decimal("9000.00"), object(), *exotic, tags={"b", "a"}, by={Colour.RED: 0.1, 1: None}
        )

    with pytest.raises(ApprovalRequired):
        call()
    approval = desk.approve()
    assert approval["request_payload"]["order"].pop("password") != "x"
    assert (approval["subject"], approval["amount"]) == ("https://a.example/", 9000)
    assert approval["request_payload"] == {
        "order": {
            "due": "2027-01-31",
            "lines": [{"price": 12.5}],
            "site": "https://a.example/",
            "hidden": "shown",
        },
        "cents": 9000,
        "more": [str(2**60), "0.1234567890123456789", "NaN", {"base64": "/w=="}, "text", "a/b"],
        "force": False,
        "tags": ["a", "b"],
        "by": {"red": 0.1, "1": None},
    }
    call()
    assert desk.ran == [9000]


LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    ("invoice", "cents", "why"),
    [
        *[("invoice-7", cents, "whole number") for cents in (-1, 0.5, True, "100", 2**53, float("inf"))],
        (object(), 100, "no JSON form"),
        (iter("a"), 100, "no JSON form"),
        ({"a": 1}, 100, "its resource"),
        ({1: 1, "1": 2}, 100, "two keys"),
        (LOOP, 100, "holds itself"),
    ],
)
def test_a_call_that_cannot_be_described_does_not_run(desk, invoice, cents, why):
    with pytest.raises(InvalidCall, match=why):
        desk.guard().tool(resource="invoice", amount="cents")(desk.refund)(invoice, cents)
    assert desk.ran == []


def test_each_path_is_judged_by_where_it_leads_and_by_its_name(desk, tmp_path, monkeypatch):
    desk.rule("read_files", resource=f"{tmp_path}/secret*", mode="deny")
    monkeypatch.chdir(tmp_path)
    Path("link").symlink_to("secret")
    Path("secret-link").symlink_to("notes")
    read_files = desk.guard().tool(resource="paths", name="read_files")(lambda paths: "read")
    assert read_files([Path("notes")]) == "read"
    for name in ("secret", "link", "secret-link"):
        with pytest.raises(Refused, match="policy_denied"):
            read_files([Path("notes"), Path(name)])


class Basket(BaseModel):
    items: list[str] = Field(default_factory=list)


@pytest.mark.parametrize("is_async", [False, True])
def test_a_function_runs_with_the_values_that_were_approved(desk, is_async):
    to, flags, basket, connection = ["kim"], {"test": True}, Basket(), []
    basket.items.append("hat")

    def refund(cents, to, *more, db, **options):
        db.append((list(to), repr(more[0]), list(options["basket"].items)))

    async def refund_async(cents, to, *more, db, **options):
        refund(cents, to, *more, db=db, **options)

    def pause(_):
        assert desk.approve()["request_payload"]["basket"] == {"items": ["hat"]}
        to.append("lee")
        flags["test"] = 1
        basket.items.append("car")

    decorate = desk.guard(pause=pause).tool(lambda _: "invoice-7", "cents", name="refund", ignore=["db"])
    call = decorate(refund_async if is_async else refund)(9000, to, flags, db=connection, basket=basket)
    if is_async:
        run(call)
    assert connection == [(["kim"], "{'test': True}", ["hat"])]


def test_a_function_may_change_its_callers_objects(desk):
    lines = []
    desk.guard().tool(name="read_into")(lambda lines: lines.append("read"))(lines)
    assert lines == ["read"]


@pytest.mark.parametrize("changed", ["link", "view"])
def test_a_change_that_no_copy_undoes_blocks_the_call(desk, tmp_path, changed):
    link, options = tmp_path / "link", {"to": "kim"}
    link.symlink_to("notes")

    def pause(_):
        desk.approve()
        if changed == "link":
            link.unlink()
            link.symlink_to("secret")
        else:
            options["to"] = "lee"

    decorate = desk.guard(pause=pause).tool("path", "cents", name="refund")
    with pytest.raises(InvalidCall, match="changed while"):
        decorate(lambda path, cents, options: desk.ran.append(cents))(link, 9000, MappingProxyType(options))
    assert (desk.ran, desk.settled()) == ([], [(9000, "failed")])


def test_a_hidden_coroutine_is_settled_when_it_has_run(desk):
    async def read_later():
        raise LookupError

    hidden = functools.wraps(read_later)(lambda: read_later())
    with pytest.raises(LookupError):
        run(desk.guard().tool()(hidden)())
    assert desk.settled() == [(0, "failed")]


def test_a_mistake_is_found_when_the_function_is_decorated(desk):
    def lines():
        yield

    with pytest.raises(ConfigurationError, match="no argument `cent`, only: invoice, cents"):
        desk.guard().tool(amount="cent")(desk.refund)
    with pytest.raises(ConfigurationError, match="generator"):
        desk.guard().tool()(lines)
