//! `agent`, `stop`, `owner`, `transfer` and `feed`.

use serde_json::json;

use super::{User, row};
use crate::harness::{OWNER, World};

#[test]
fn an_admin_flags_and_only_an_owner_lifts() {
    let world = World::without_step_up();
    world.admin("sam").model("scout");
    let (morgan, sam) = (User::new(&world, OWNER), User::new(&world, "sam"));
    sam.does("agent flag scout --reason 'It loops' --confirm")
        .says("is suspended")
        .says("Receipt governance:");
    let shown = sam.does("agent show scout");
    assert_eq!(row(&shown, "id"), world.expand("id $scout"));
    assert_eq!(row(&shown, "flag.reason"), "suspension.flag.reason It loops");
    assert!(
        row(&sam.does("agent list --suspended"), "Scout").ends_with("model active true Morgan organization")
    );
    sam.types("agent lift scout --reason Fixed --confirm")
        .exits(1)
        .says("member_reserved_owner_required")
        .says("receipt: ");
    morgan
        .types("agent lift scout --flag-id $nobody --reason Fixed --confirm")
        .exits(1)
        .says("flag_not_open");
    morgan.does("agent lift scout --reason Fixed --confirm").says("can work again");
    assert!(row(&sam.does("feed"), "agent.resumed").contains("Scout"));

    world.model("pilot");
    sam.does("stop --reason Incident --confirm").says("Stopped 2 models");
    world.by_owner().get("/agents/$pilot/suspension").has(json!({"suspended": true}));
}

#[test]
fn create_makes_a_model_unless_told_otherwise() {
    let world = World::without_step_up();
    let morgan = User::new(&world, OWNER);
    assert_eq!(morgan.makes("sam", "agent create Sam --role admin")["kind"], "human");
    assert_eq!(morgan.makes("sync", "agent create Sync --kind service")["kind"], "service");
    let create = "agent create Scout --owner Sam --skills a,b --adapter-config {\"n\":1} --external-id s-1";
    morgan.makes("scout", create);
    morgan.does(&format!("{create} --confirm")).says("has that external id already");
    morgan.does("agent update scout --name Ranger --status disabled --confirm");
    world.by_owner().get("/agents/$scout").has(json!({
        "kind": "model", "name": "Ranger", "status": "disabled", "owner_id": "$sam", "skills": ["a", "b"], "adapter_config": {"n": 1},
    }));
    morgan.does("agent delete ranger --confirm");
    morgan.does("agent list --status deleted").says("Ranger");
}

#[test]
fn create_with_tools_delegates_and_prints_the_token_and_the_hook() {
    let world = World::without_step_up();
    let morgan = User::new(&world, OWNER);
    let scout = morgan.makes(
        "scout",
        "agent create Scout --tools Read,Bash,Edit --allow Read --ask Bash --resources src/* --budget 5 --amount sent --save-as scout",
    );
    world.hand_token("scout", scout["token"].as_str().unwrap());
    let settings = &scout["claude_code_settings"];
    assert!(
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
            .as_str()
            .unwrap()
            .contains("--profile=scout")
    );
    assert!(!settings.to_string().contains("gl_"), "{settings}");
    let call =
        |tool: &str, resource: &str| world.by("scout").call(json!({"tool": tool, "resource": resource}));
    call("Read", "src/a.rs").is(201);
    call("Read", "secrets").fails(403, "delegation_required");
    call("Bash", "src/run").fails(403, "approval_required");
    call("Edit", "src/a.rs").fails(403, "no_mutation_policy");

    let printed =
        morgan.does("agent create Pilot --tools read_*,Edit --confirm").says("shown only this once: gl_");
    printed.says("No policy rule covers all of tool:Edit.");
}

#[test]
fn a_budget_needs_to_know_where_amounts_come_from() {
    let world = World::without_step_up();
    let morgan = User::new(&world, OWNER);
    let create = "agent create Cashier --tools * --budget 100";
    morgan.types(&format!("{create} --allow refund --confirm")).exits(2).says("--amount TOOL=ARGUMENT");
    morgan.types(&format!("{create} --amount refund=cents --confirm")).exits(1).says("No rule permits");
    for rules in ["--allow refund", "--allow *"] {
        let cashier = morgan.makes("cashier", &format!("{create} {rules} --amount refund=cents"));
        world.hand_token("cashier", cashier["token"].as_str().unwrap());
        let refund =
            |cents: u64| world.by("cashier").call(json!({"tool": "refund", "arguments": {"cents": cents}}));
        refund(9_000).fails(403, "budget_exceeded");
        refund(60).is(201);
        refund(60).fails(403, "budget_exceeded");
    }
}

#[test]
fn create_with_tools_leaves_nothing_half_made_and_keeps_a_payment_a_payment() {
    let world = World::without_step_up();
    world
        .admin("sam")
        .policy(json!([{"action": "tool:pay*", "class": "payment", "mode": "approval", "required_authority": "owner"}]));
    let morgan = User::new(&world, OWNER);
    world.changes_nothing(|| {
        User::new(&world, "sam")
            .types("agent create Scout --tools read_* --confirm")
            .exits(1)
            .says("only an owner");
        morgan
            .types("agent create Scout --tools pay_bill --allow pay_bill --confirm")
            .exits(1)
            .says("as `payment`");
    });
    morgan.makes("scout", "agent create Scout --tools pay_bill --ask pay_bill --observe");
    let mut policy = morgan.json("policy show");
    policy["rules"][1].as_object_mut().unwrap().retain(|member, _| member != "id" && member != "version");
    let rule = json!({"action": "tool:pay_bill", "class": "payment", "mode": "approval", "agent_id": world.id("scout"), "required_authority": "owner"});
    assert_eq!((&policy["rules"][1], &policy["observe_agent_ids"]), (&rule, &json!([world.id("scout")])));
}

#[test]
fn agents_that_are_created_at_once_are_each_whole_or_absent() {
    let world = World::without_step_up();
    world.policy(json!([{"action": "tool:pay", "class": "payment"}]));
    let morgan = User::new(&world, OWNER);
    let create = |number: usize| {
        let tool = if number % 5 == 4 { "pay" } else { "send" };
        format!("agent create bot{number} --tools {tool} --allow {tool} --observe --confirm")
    };
    let expected = Vec::from_iter((0..25).map(|number| Some(i32::from(number % 5 == 4))));
    assert_eq!(morgan.runs_at_once((0..25).map(create)), expected);
    let count = |line: &str, member: &str| morgan.json(line)[member].as_array().unwrap().len();
    assert_eq!([count("agent list", "items"), count("token list", "items")], [21, 21]);
    assert_eq!([count("policy show", "rules"), count("policy show", "observe_agent_ids")], [21, 20]);
    assert_eq!(count("delegation list", "items"), 20);

    let plan =
        morgan.does("agent create Pilot --tools send --ask send --budget 5 --amount sent --dry-run").json();
    assert!(plan["url"].as_str().unwrap().ends_with("/agents/setup"));
    assert_eq!((&plan["body"]["ask"], &plan["body"]["budget"]), (&json!(["tool:send"]), &json!(5)));
}

#[test]
fn owners_come_and_go_but_for_the_last() {
    let world = World::without_step_up();
    world.person("alex");
    let morgan = User::new(&world, OWNER);
    morgan.types("owner remove me --confirm").exits(1).says("last_owner");
    morgan.does("owner add alex --reason Partner --confirm");
    morgan.does("owner remove me --role admin --confirm");
    assert!(!morgan.does("owner list").says("Alex").stdout.contains("Morgan"));
}

#[test]
fn an_agent_changes_hands() {
    let world = World::without_step_up();
    world.person("alex").admin("sam").model("scout");
    let [morgan, alex, sam] = [OWNER, "alex", "sam"].map(|name| User::new(&world, name));
    let start = "transfer start scout --to alex --reason 'New team'";
    morgan.makes("first", start);
    morgan.types("transfer accept scout --confirm").exits(1).says("403");
    morgan.does("transfer cancel $first --confirm");
    morgan.types("transfer cancel $scout --confirm").exits(1).says("no transfer in flight");
    morgan.makes("second", start);
    alex.does("transfer reject scout --reason Busy --confirm");
    alex.types("transfer accept $second --confirm").exits(1).says("transfer_not_pending");
    morgan.makes("third", start);
    assert!(row(&alex.does("transfer list --status pending"), "Scout").contains("Scout Morgan Alex pending"));
    alex.does("transfer accept scout --confirm").says("You now answer");
    assert_eq!(row(&alex.does("transfer show $third"), "status"), "status accepted");

    morgan.does("agent deprovision alex --successor sam --reason Left --confirm").says("opened 1 transfer.");
    sam.does("transfer force scout --to me --reason Urgent --confirm");
    let history = morgan.does("transfer history scout").stdout;
    let holders: Vec<_> = history.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(holders, ["OWNER", "Morgan", "Alex", "Sam"]);

    sam.makes("later", "transfer start scout --to morgan --effective-at 2d --reason Holiday");
    morgan.does("transfer accept $later --confirm").says("You answer for the agent from 20");
}

#[test]
fn a_stop_is_lifted_in_one_command_and_an_overrun_is_corrected() {
    let world = World::new();
    world.model("scout").model("rogue").flagged("rogue");
    let morgan = User::new(&world, OWNER);
    morgan.does("stop --reason Incident --confirm").says("Stopped 2 models");
    morgan.does("stop --lift --reason Over --confirm").says("with it 1 flag").says("other reasons: 1 model");

    morgan.does("delegation create scout --scopes tool:* --budget 10 --reason Job --confirm");
    let scout = User::new(&world, "scout");
    scout.makes("call", "call read_file --amount 1");
    scout.does("action settle $call --outcome succeeded --amount 70 --confirm").says("60 more than was left");
    morgan.does("agent list").says("budget_overrun");
    morgan.does("action correct $call --amount 7 --reason Typo --confirm").says("counts as 7");
    scout.makes("unpaid", "call read_file --amount 3");
    scout.does("action settle $unpaid --outcome failed --amount 0 --confirm").says("still counts as 3");
}

#[test]
fn a_departure_says_which_tokens_of_others_end_and_which_stay() {
    let world = World::new();
    world
        .admin("ada")
        .admin("ben")
        .model("scout")
        .mint("ada", "scout", "from-ada")
        .mint("ben", "scout", "from-ben");
    let morgan = User::new(&world, OWNER);
    morgan
        .does("agent deprovision ada --reason Left --confirm")
        .says(&world.expand("now revoked: $from-ada"));
    morgan
        .does("agent deprovision ben --keep-minted --reason Left --confirm")
        .says(&world.expand("to be replaced: $from-ben"));
}
