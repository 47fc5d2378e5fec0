//! Approvals that named people decide, and those that end without a decision.

use serde_json::json;

use super::{User, row};
use crate::harness::{OWNER, World};

const PAY: &str = "call pay --resource a --resource b --command 'wire it' --mention /c --opaque \
    --note 'Quite safe' --confirm";

fn world() -> World {
    let world = World::without_step_up();
    world.model("scout").delegate("scout", &["tool:*"]).person("kim").person("lee").admin("sam");
    world.group("finance", &["kim", "lee"]);
    let approvers = json!({"group_id": world.id("finance"), "count": 2});
    world.policy(
        json!([{"name": "payments", "action": "tool:pay", "class": "write", "approvers": approvers}]),
    );
    world
}

#[test]
fn plain_members_see_the_whole_request_and_approve_it_together() {
    let world = world();
    let [scout, kim, lee, sam] = ["scout", "kim", "lee", "sam"].map(|name| User::new(&world, name));
    scout.types(PAY).exits(1).says("The rule \"payments\" pauses");
    let listed = kim.does("approvals --requested-by scout").says("IN THE MODEL'S OWN WORDS");
    assert!(row(&listed, "Scout").contains("pending Scout tool:pay a, b, wire it /c opaque medium"));
    assert!(row(&listed, "Scout").ends_with("the rule \"payments\" 2 members of Finance Quite safe"));
    for shown in [kim.does("approval show scout"), kim.types("approval approve scout").exits(2)] {
        (shown.says("agent        Scout ("))
            .says("resource     \"a\"\nresource     \"b\"\ncommand      \"wire it\"\nmention      \"/c\"\nopaque ")
            .says("the model's own words, which nothing checks: \"Quite safe\"")
            .says("paused by    the rule \"payments\"\nneeds        2 members of Finance");
    }
    sam.types("approval approve scout --confirm").exits(1).says("403");
    let first = kim.does("approval approve scout --confirm").says("more must approve").says("and has Kim.");
    assert_eq!(first.stderr, "");
    kim.types("approval approve scout --confirm").exits(1).says("409");
    lee.does("approval approve scout --confirm").says("approved by  Kim").says("Approved, for one use.");
    scout.does(PAY).says("by an approval").says("under the rule \"payments\"");

    scout.types("call pay --no-resource --confirm").exits(1);
    lee.does("approval reject scout --reason 'Paid already' --confirm").says("Rejected.");
    scout.types("call pay --no-resource --confirm").exits(1).says("Their reason: \"Paid already\"");
    kim.types("approval show nobody").exits(1).says("no principal named `nobody`");
}

#[test]
fn an_approver_never_guesses_between_agents_of_one_name() {
    let world = world();
    world.model("twin").delegate("twin", &["tool:*"]);
    User::new(&world, OWNER).does("agent update twin --name Scout --confirm");
    world.paused("scout", json!({"tool": "pay"}), "first").paused("twin", json!({"tool": "pay"}), "second");
    let kim = User::new(&world, "kim");
    kim.types("approval approve scout --confirm").exits(2).says("several agents are named");
    kim.does("approval approve $second --confirm").says(&world.id("twin"));
}

#[test]
fn a_request_is_withdrawn_or_outdated() {
    let world = world();
    let (morgan, scout) = (User::new(&world, OWNER), User::new(&world, "scout"));
    world.paused("scout", json!({"tool": "pay"}), "first");
    User::new(&world, "kim").types("approval withdraw $first --confirm").exits(1).says("403");
    scout.types("approval withdraw me").exits(2).says("nothing was changed");
    scout.does("approval withdraw me --reason 'Not needed' --confirm").says("Withdrew");
    world.shows("/approvals/$first", json!({"status": "withdrawn"}));
    scout.types("approval withdraw me --confirm").exits(1).says("no pending approval");

    world.paused("scout", json!({"tool": "pay"}), "second");
    morgan.does("policy remove payments --confirm");
    morgan.does("approval show $second").says("the rules that decide its call have changed");
    morgan.does("approvals").says("expired (policy_changed)");
}
