//! The Python example that guards a tool function.

use std::thread;

use serde_json::json;

use crate::harness::{Binary, OWNER, Ran, World};

fn refund(world: &World, cents: &str) -> Ran {
    Ran::of(Binary::by(world, "scout").python("examples/guard.py").args(["invoice-7", cents]))
}

#[test]
#[ignore = "needs Python"]
fn a_guarded_function_runs_only_when_it_is_authorized() {
    let mut world = World::without_step_up();
    let rule = json!({"action": "tool:refund", "class": "write", "mode": "allow", "approval_above": 5_000});
    world.model("scout").delegate("scout", &["tool:refund"]).policy(json!([rule]));
    let paused = |decision| {
        thread::scope(|scope| {
            let ran = scope.spawn(|| refund(&world, "9000"));
            world.awaits_approval(decision).decide(OWNER, decision, decision).is(200);
            ran.join().unwrap().says(&world.id(decision))
        })
    };
    let is_stopped = |ran: Ran, why| assert_eq!(ran.exits(1).says("not refunded").says(why).stdout, "");

    refund(&world, "100").exits(0).says("refunded 100 on invoice-7");
    paused("approved").exits(0).says("refunded 9000 on invoice-7");
    is_stopped(paused("rejected"), "approval_rejected");
    thread::scope(|scope| {
        let ran = scope.spawn(|| refund(&world, "8000"));
        world
            .awaits_approval("unwanted")
            .by("scout")
            .post("/approvals/$unwanted/withdraw", json!({}))
            .is(200);
        is_stopped(ran.join().unwrap(), "was withdrawn");
    });
    world.flagged("scout");
    is_stopped(refund(&world, "100"), "agent_suspended");
    world.by_owner().get("/actions").lists(json!([
        {"resource": "invoice-7", "amount": 100, "status": "succeeded"},
        {"resource": "invoice-7", "amount": 9_000, "status": "succeeded", "approval_id": "$approved"},
    ]));
    world.stop();
    is_stopped(refund(&world, "100"), "Connection refused");
}
