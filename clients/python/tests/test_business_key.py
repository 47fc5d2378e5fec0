"""`guard.tool(key=...)`. Each call has a guard of its own, as after a restart."""

import threading

import pytest
from govledger import AlreadyRan, Call, ConfigurationError, InvalidCall, Unavailable
from harness import PATIENCE_SECONDS, Desk, hangs_up, in_thread, loses_answer, passes


def refund(desk, *args, function=None, **options):
    decorate = desk.guard(**options).tool("invoice", "cents", name="refund", key="invoice")
    return decorate(function or desk.refund)(*args)


def refusal(desk, *args, **options):
    with pytest.raises(AlreadyRan, match="only once") as raised:
        refund(desk, *args, **options)
    return raised.value.action_id, raised.value.status


def test_one_call_runs_for_each_key_tool_and_agent(desk, server):
    refund(desk, "invoice-7", 100)
    first = desk.actions()[0]["id"], "succeeded"
    refund(other := Desk(server), "invoice-7", 200)
    assert [refusal(desk, "invoice-7", cents) for cents in (100, 300, 9000)] == [first] * 3
    refund(desk, "invoice-8", 400)
    desk.guard().tool(name="read_invoice", key="invoice")(desk.refund)("invoice-7", 500)
    assert (desk.ran, other.ran, desk.approvals()) == ([100, 400, 500], [200], [])


def test_the_first_call_is_found_behind_many_runs(desk):
    refund(desk, "invoice-7", 100)
    client = desk.guard().client
    for index in range(210):
        client.authorize(Call(session=str(index), tool="read_invoice"))
    assert refusal(desk, "invoice-7", 100)[1] == "succeeded"


def test_only_one_of_calls_at_once_runs(desk):
    start = threading.Barrier(8)

    def call():
        start.wait()
        return refund(desk, "invoice-7", 100, session="support")

    errors = [it.exception(PATIENCE_SECONDS) for it in [in_thread(call) for _ in range(8)]]
    assert (desk.ran, sum(isinstance(it, AlreadyRan) for it in errors)) == ([100], 7)


def test_a_call_that_fails_frees_its_key_but_not_its_amount(desk):
    with pytest.raises(ZeroDivisionError):
        refund(desk, "invoice-7", 100, function=lambda invoice, cents: cents / 0)
    refund(desk, "invoice-7", 200)
    assert refusal(desk, "invoice-7", 200) == (desk.actions()[1]["id"], "succeeded")
    [delegation] = desk.owner.request("GET", "/delegations", query={"principal_id": desk.id})["items"]
    assert (desk.ran, delegation["budget_used"]) == ([200], 300)


def test_an_unknown_outcome_holds_its_key_until_a_person_settles_it(desk, proxy):
    proxy.faults.append(loses_answer)
    with pytest.raises(Unavailable):
        refund(desk, "invoice-7", 100, url=proxy.url, retries=0)
    action_id, status = refusal(desk, "invoice-7", 100)
    assert (status, desk.ran) == (None, [])
    desk.server.command("action", "settle", action_id, "--outcome", "failed", "--confirm")
    refund(desk, "invoice-7", 100)
    assert desk.ran == [100]


def test_a_call_tells_its_own_lost_answer_from_another_calls(desk, proxy):
    def lets_another_in(forward):
        proxy.faults += [passes, hangs_up]
        refund(desk, "invoice-8", 200, url=proxy.url, retries=0, session="support")

    proxy.faults.append(loses_answer)
    refund(desk, "invoice-7", 100, url=proxy.url)
    proxy.faults.append(lets_another_in)
    assert refusal(desk, "invoice-8", 200, url=proxy.url, session="support")[1] is None
    assert desk.ran == [100, 200]


def test_an_approval_that_comes_too_late_is_withdrawn(desk):
    def pause(_):
        refund(desk, "invoice-7", 100)
        desk.approve()

    assert refusal(desk, "invoice-7", 9000, pause=pause)[1] == "succeeded"
    assert (desk.ran, desk.statuses()) == ([100], ["withdrawn"])


def test_a_key_must_be_there(desk):
    with pytest.raises(ConfigurationError, match="no argument `ticket`"):
        desk.guard().tool(key="ticket")(desk.refund)
    with pytest.raises(InvalidCall, match="key is missing"):
        desk.guard().tool("invoice", "cents", key=lambda it: it.get("ticket"))(desk.refund)("invoice-7", 100)
    assert desk.ran == []
