//! `policy add`, `remove` and `observe`, and the table of `show`.

use serde_json::json;

use super::world;
use crate::{
    cli::{User, row},
    harness::OWNER,
};

const REFUNDS: &str = "policy add refund --name refunds --class write --approval-above 10 --amount-from cents \
    --limit-calls 20/minute --limit-amount 500/month:approval --approvers finance --count 2 --final --confirm";

#[test]
fn the_policy_is_edited_a_rule_at_a_time() {
    let world = world();
    let (morgan, scout) = (User::new(&world, OWNER), User::new(&world, "scout"));
    let refund = |amount: u64| scout.types(&format!("call refund --amount {amount} --confirm"));
    refund(5).exits(1).says("no_mutation_policy");
    morgan.does("policy observe scout --confirm");
    refund(5).exits(0).says("only because the agent is observed");
    morgan.does("policy show").says("Observed: Scout");
    morgan.does("policy observe scout --stop --confirm");
    morgan.does("policy add refund --class payment --confirm").says("Added deny `refund` (payment)");
    refund(5).exits(1).says("policy_denied");
    let add = "policy add tool:refund --class write --approval-above 10 --owner-decides --confirm";
    morgan.does(add).says("Changed deny").says("has 2 rules");
    morgan.does(add).says("There is already");
    refund(10).exits(0).says("under the rule for `tool:refund`");
    refund(11).exits(1).says("approval_required");
    assert_eq!(row(&morgan.does("policy show"), "refund"), "tool:refund write allow 0.10 USD an owner");
    morgan.types("policy remove refund --agent scout --confirm").exits(1).says("no such rule");
    let removed = morgan.json("policy remove refund --confirm");
    assert_eq!(removed["rules"].as_array().unwrap().len(), 1);
    assert_eq!(removed["receipt"]["sequence"], world.log_size());
    refund(5).exits(1).says("no_mutation_policy");
}

#[test]
fn every_member_has_an_option_and_shows_in_words() {
    let world = world();
    let morgan = User::new(&world, OWNER);
    morgan.does(REFUNDS);
    assert_eq!(
        row(&morgan.does("policy show"), "refunds"),
        "refunds tool:refund write allow, final /cents 0.10 USD 20 calls per minute, 5.00 USD per month \
         (then ask) 2 members of Finance"
    );
    let added = morgan.json(
        r#"policy add mail --class write --accountable-owner --when '/to domains a.example,b.example' --when 'size at_most 2.5' --when '/kind in memo,5,"6"' --when '/subject equals Hello there' --confirm"#,
    );
    let conditions = json!([
        {"argument": "/to", "domains": ["a.example", "b.example"]}, {"argument": "/size", "at_most": 2.5},
        {"argument": "/kind", "in": ["memo", 5, "6"]}, {"argument": "/subject", "equals": "Hello there"},
    ]);
    assert_eq!(added["rule"]["when"], conditions);
    morgan.does("policy show").says("`/to` is at a.example or b.example and").says("accountable owner");

    let refused = |options: &str| morgan.types(&format!("policy add x --class write {options} --confirm"));
    refused("--when '/to is x'").exits(2).says("at_least");
    refused("--when '/n at_least few'").exits(2).says("no number");
    refused("--limit-calls 20").exits(2).says("20/minute");
    refused("--limit-calls 20/fortnight").exits(2).says("is not one of: minute");
    refused("--count 6").exits(2).says("1..=5");
    refused("--approvers legal").exits(1).says("no group named `legal`");
    refused("--resource ~/.ssh/*").exits(1).says("/resource: invalid").says("`**/.ssh/*`");
    refused("--name refunds").exits(1).says("Another rule is called");
}

#[test]
fn a_replacement_drops_no_member_and_takes_no_other_rules_place() {
    let world = world();
    let morgan = User::new(&world, OWNER);
    let mut expected = morgan.json(REFUNDS)["rule"].clone();
    let add = |options: &str| morgan.json(&format!("policy add refund --class write {options} --confirm"));
    (expected["version"], expected["approval_above"]) = (json!(2), json!(20));
    assert_eq!(add("--approval-above 20")["rule"], expected);
    let edited = add("--approval-above 20 --limit-calls 5/minute --count 1")["rule"].clone();
    assert_eq!(edited["limits"], json!([expected["limits"][1], {"calls": 5, "per": "minute"}]));
    assert_eq!(edited["approvers"], json!({"group_id": world.id("finance"), "count": 1}));

    let large = add("--name large --approval-above 900");
    assert_eq!(large["rules"][1], edited);
    world.name("large", large["rule"]["id"].as_str().unwrap());
    morgan.types("policy add refund --class read --confirm").exits(2).says("--name").says(&world.id("large"));
    morgan.types("policy remove refund --confirm").exits(2).says("2 rules could be meant");
    assert_eq!(add("--when '/vip equals true' --mode allow")["rules"].as_array().unwrap().len(), 4);

    let denial = add("--name refunds --mode deny")["rule"].clone();
    assert_eq!((&denial["id"], &denial["final"], denial.get("limits")), (&edited["id"], &json!(true), None));
    morgan.does("policy remove $large --confirm").says("Removed \"large\"");
    morgan.does("policy remove refunds --confirm").says("has 2 rules");
    morgan.types("policy remove --name refund --confirm").exits(1).says("no such rule");
}

#[test]
fn edits_at_the_same_time_all_take_effect() {
    let world = world();
    let morgan = User::new(&world, OWNER);
    let add = |number| format!("policy add tool_{number} --class read --confirm");
    assert_eq!(morgan.runs_at_once((0..12).map(add)), [Some(0); 12]);
    let remove = |number| format!("policy remove tool_{number} --confirm");
    let observe = "policy observe scout --confirm".to_owned();
    assert_eq!(
        morgan.runs_at_once((0..6).map(remove).chain([observe]).chain((12..15).map(add))),
        [Some(0); 10]
    );
    let policy = morgan.json("policy show");
    assert_eq!(policy["rules"].as_array().unwrap().len(), 10);
    assert_eq!(policy["observe_agent_ids"], json!([world.id("scout")]));
}

#[test]
fn it_says_when_a_rule_will_not_do_what_was_meant() {
    let world = world();
    let morgan = User::new(&world, OWNER);
    let create = "agent create Cashier --tools refund --allow refund --ask refnud --confirm";
    morgan.does(create).says("`tool:refnud` is not among its `--tools`");
    let add = "policy add refund --class write --confirm --approval-above";
    morgan.types(&format!("{add} 50.00")).exits(2).says("minor units");
    morgan.does(&format!("{add} 5000")).says("gives way to 1 narrower rule, such as the agent's rule for");

    let real = world.database.scratch().canonicalize().unwrap();
    std::os::unix::fs::symlink(&real, real.join("link")).unwrap();
    let real = real.display();
    let deny = format!("policy add * --class read --mode deny --resource {real}/link/hr/* --confirm");
    morgan.does(&deny).says(&format!("add the rule for `{real}/hr/*` too"));
}
