//! `policy check`, `diff` and `explain`, which change nothing.

use serde_json::json;

use super::{rule, world};
use crate::{cli::User, harness::OWNER};

#[test]
fn check_lists_what_is_odd_and_fails_on_what_is_dead() {
    let world = world();
    let (morgan, size) = (User::new(&world, OWNER), world.log_size());
    let rules = [
        rule("*", "read", "name = 'secrets'; mode = 'deny'; resource = '/secrets/*'"),
        rule("read", "read", "resource = '/secrets/public/*'"),
        rule("read", "read", ""),
    ];
    let text = format!("observe = ['scout']\n{}", rules.concat());
    let checked = morgan.saves("p", &text).does("policy check p").says("3 rules, with nothing dead");
    checked.says("line 8: exception: ").says("line 12: overruled: ");
    morgan.does("policy diff p").says("add     \"secrets\": deny every tool").says("observe Scout");
    morgan.saves("p", text.replace("mode =", "final = true\nmode ="));
    morgan.types("policy check p").exits(1).says("line 9: dead: ").says("is final");
    let finding = &morgan.types("policy check p --json").exits(1).json()["findings"][0];
    assert_eq!((&finding["kind"], &finding["line"]), (&json!("dead"), &json!(9)));
    morgan.saves("bad", rule("Bash(ls)", "read", ""));
    for command in ["check", "diff"] {
        morgan
            .types(&format!("policy {command} bad"))
            .exits(1)
            .says("line 2")
            .says("Write the action `tool:Bash`");
    }
    morgan.does("policy check").says("The policy in force is valid: 1 rule");
    User::new(&world, "kim").types("policy check").exits(1).says("403");
    assert_eq!(world.log_size(), size);
    morgan.does("policy set p --confirm").says("It has 1 dead part");
    morgan.types("policy check").exits(1).says("rule 2: dead: ");
}

#[test]
fn explain_says_which_rule_decides_and_what_else_stands_in_the_way() {
    let world = world();
    world.model("idle");
    let rules = [
        rule("*", "read", "name = 'secrets'; mode = 'deny'; resource = '/secrets/*'"),
        rule("read", "read", "name = 'public'; resource = '/secrets/public/*'"),
        rule(
            "pay",
            "write",
            "name = 'pay'; approval_above = 50; approvers = { group = 'finance', count = 2 }",
        ),
        "limits = [{ amount = 100, per = 'month' }]".to_owned(),
    ];
    let (morgan, scout) = (User::new(&world, OWNER), User::new(&world, "scout"));
    morgan.saves("p", rules.concat()).does("policy set p --confirm");
    scout.does("call pay --amount 30 --confirm");
    let size = world.log_size();
    let explain = |call: &str| morgan.does(&format!("policy explain --agent scout {call}"));
    let public = "read --resource /secrets/public/a";
    explain(public).says("it is allowed").says("gives way  \"secrets\"").says("decides    \"public\"");
    explain(&format!("{public} --resource /secrets/x/../key"))
        .says("it is refused")
        .says("match `/secrets/key`");
    explain(&format!("{public} --mention /secrets/key")).says("where it mentions");
    explain(&format!("{public} --opaque")).says("it is paused").says("could not read the call whole");
    explain("sh --command 'rm -r x'").says("No policy rule permits `sh` on `rm -r x`");
    explain("pay --amount 60").says("Must approve: 2 members of Finance").says("0.30 USD used of 1.00 USD");
    morgan.does(&format!("policy explain --agent idle {public}")).says("is allowed").says("no delegation");
    assert_eq!(scout.json("policy explain --agent me pay --amount 71")["outcome"], "limit_exceeded");

    // The rule keeps what it has counted, as it would after `set`.
    morgan.saves("p", morgan.opens("p").replace("amount = 100", "amount = 40"));
    explain("pay --amount 11 --file p").says("it is refused").says("0.30 USD used of 0.40 USD");
    let idle = morgan.json("policy explain --agent idle pay --amount 11 --file p");
    assert_eq!((&idle["outcome"], &idle["refusal"]), (&json!("allow"), &json!("delegation_required")));
    morgan
        .saves("p", rule("a,b", "read", ""))
        .types("policy explain --agent scout a --file p")
        .exits(1)
        .says("line 2");
    morgan.types("policy explain --agent nobody a").exits(1).says("no principal named");
    morgan.types("policy explain --agent scout a --arguments {").exits(2).says("not JSON");
    assert_eq!(world.log_size(), size);
}
