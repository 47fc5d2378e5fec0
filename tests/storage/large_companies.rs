//! Commands and answers that would grow with the company stay bounded, and still say all that is so.

use std::collections::BTreeSet;

use govledger_store::Fault;
use serde_json::{Value, json};

use super::rig::*;
use crate::harness::{Binary, Database, TOKENS, World, because, eventually, grant, personal, race, with};

/// More than one command flags, and than one answer lists.
const MANY: usize = 1_008;

fn in_parallel<T: Send>(count: usize, make: impl Fn(usize) -> T + Sync) -> Vec<T> {
    race(16, |client| Vec::from_iter((client..count).step_by(16).map(&make))).into_iter().flatten().collect()
}

fn create(world: &World, count: usize, members: &Value) -> Vec<String> {
    let body = |number| with(json!({"name": format!("Number {number}")}), members.clone());
    in_parallel(count, |number| world.by_owner().post("/agents", body(number)).is(201).string("id"))
}

fn length(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[test]
fn a_large_stop_holds_from_its_one_event_on_and_a_crash_does_not_leave_a_model_out() {
    let mut world = scene(Database::new());
    create(&world, MANY, &json!({"adapter_type": "http"}));
    world.model("last").delegate("last", &["tool:*"]).flagged("scout");
    let faults = Faults::restart(&mut world);
    world.by_owner().get("/me").is(200);
    let mut commit_count = 0;
    faults.plan(move |statement| {
        commit_count += usize::from(moves_head(statement));
        (commit_count > 1 && moves_head(statement)).then_some(Fault::Before)
    });

    let stop = world.by_owner().post("/suspensions", json!({"reason": "Zanzibar"})).is(201);
    assert_eq!(length(&stop["flagged_agent_ids"]), MANY + 2);
    let (stopped_at, flags) = (stop.sequence(), "SELECT count(*) FROM view_flags WHERE lifted_at IS NULL");
    read_file(world.by("last")).fails(503, "unavailable");
    may_read_file(world.by("scout")).fails(503, "unavailable");
    assert_eq!(number(&world.database, flags), 1);
    world.crash();
    world.start();

    eventually("the flags follow unasked", || number(&world.database, flags) == MANY as u64 + 2);
    read_file(world.by("last")).fails(423, "agent_suspended");
    let copies =
        |world: &World| number(&world.database, "SELECT count(*) FROM view_flags WHERE reason = 'Zanzibar'");
    assert_eq!(copies(&world), MANY as u64 + 1);
    world.shows("/agents/$last/suspension", json!({"flag": {"reason": "Zanzibar", "flagged_by": "$morgan"}}));
    world.shows("/agents/$scout/suspension", json!({"flag": {"reasons": [{}, {"reason": "Zanzibar"}]}}));

    world.by_owner().post("/suspensions", because()).is(201).records(&["agent.flag_all"]);
    assert_eq!(world.log_size(), stopped_at + MANY as u64 + 4);

    let lift = world.by_owner().post("/suspensions/lift", because()).is(200);
    assert_eq!(length(&lift.has(json!({"flagged_agent_ids": ["$scout"]}))["lifted_agent_ids"]), MANY + 1);
    read_file(world.by("last")).is(201);
    world
        .by_owner()
        .get("/flags?agent_id=$last")
        .lists(json!([{"reason": "Zanzibar", "lifted_by": "$morgan"}]));
    assert_eq!(number(&world.database, flags), 1);
    is_sound(&world.database, &world);
    world.stop();
    operate(&world.database, &["rebuild"]).exits(0);
    world.start();
    assert_eq!(copies(&world), MANY as u64 + 1);

    world.by_owner().post("/erasures", json!({"sequences": [stopped_at], "reason": "Asked for"})).is(201);
    assert_eq!(copies(&world), 0);
    world.by_owner().get("/flags?agent_id=$last").lists(json!([{"reason": null}]));
    is_sound(&world.database, &world);
    world.stop();
    operate(&world.database, &["rebuild"]).exits(0);
    operate(&world.database, &["drift"]).exits(0);
}

#[test]
#[ignore = "takes long"]
fn a_large_group_and_a_preview_of_its_grant_are_listed_in_part_and_counted() {
    let world = scene(Database::new());
    world.group("all", &[]);
    let people = create(&world, MANY, &json!({"kind": "human"}));
    let add =
        |person: &String| world.by_owner().post("/groups/$all/members", json!({"user_id": person})).is(201);
    // Without the harness, which would check each answer's thousand members against the schema.
    let (client, group) = (world.client("morgan"), world.id("all").parse().unwrap());
    in_parallel(1_000, |index| {
        let member = serde_json::from_value(json!({"user_id": people[index]})).unwrap();
        crate::harness::block_on(client.add_member(group, &member).into_future()).unwrap();
    });
    let in_view = || number(&world.database, "SELECT count(members) FROM view_groups");
    assert_eq!(in_view(), 1);
    let group = people[1_000..].iter().map(add).last().unwrap();
    assert_eq!((length(&group["members"]), group.number("member_count"), in_view()), (1_000, MANY as u64, 0));
    let listed = all_pages(&world, "/groups/$all/members?limit=1000");
    assert_eq!(
        BTreeSet::from_iter(listed.concat().iter().map(|it| it["user_id"].as_str().unwrap().to_owned())),
        BTreeSet::from_iter(people.clone())
    );

    in_parallel(MANY, |number| {
        let model = json!({"name": format!("Model {number}"), "adapter_type": "http"});
        let id = world.by_owner().post("/agents", model).is(201).string("id");
        world.by_owner().if_match(1).put(&format!("/agents/{id}/billing-mode"), personal()).is(200);
    });
    let everything = grant("group $all", "trigger", "instance");
    let preview = world.by_owner().post("/grants/preview", everything.clone()).is(200);
    let preview = preview.has(json!({"allowed": false, "effect_count": MANY, "violation_count": MANY}));
    let conflict = &preview["invariant_violations"][0];
    assert_eq!((length(&preview["effects"]), length(&preview["invariant_violations"])), (1_000, 1_000));
    assert_eq!((length(&conflict["principal_ids"]), &conflict["principal_count"]), (30, &json!(MANY)));
    let text = preview.string("text");
    assert_eq!(text.lines().count(), 202);
    for words in ["The same for 908 more.", "and 978 more could trigger", "Not allowed either for 908 more"] {
        assert!(text.contains(words), "{words}");
    }
    let refusal = world.by_owner().post("/grants", everything).fails(409, "i1_violation");
    assert_eq!((length(&refusal["conflicts"]), refusal.number("conflict_count")), (1_000, MANY as u64));
    is_sound(&world.database, &world);
}

#[test]
fn tokens_leave_memory_when_they_end_and_are_still_found_listed_and_revoked() {
    let mut world = scene(Database::new());
    let state_bytes = |world: &mut World| {
        world.config.snapshot_every = 1;
        world.restart();
        world.by_owner().get("/me").is(200);
        world.restart();
        number(&world.database, "SELECT length(body) FROM snapshots")
    };
    let before = state_bytes(&mut world);
    let mint =
        |body: Value| world.by("scout").post(TOKENS, with(json!({"principal_id": "$scout"}), body)).is(201);
    let mut ended = in_parallel(200, |_| {
        let id = mint(json!({})).string("id");
        world.by("scout").delete(&format!("{TOKENS}/{id}")).is(200).has(json!({"status": "revoked"}));
        id
    });
    let brief = mint(json!({"expires_at": world.in_seconds(60)})).named("brief").string("token");
    ended.sort();
    world.pass_seconds(60);
    world.by_owner().get("/me").is(200);
    let after = state_bytes(&mut world);
    assert!(after < before + 500, "{before} bytes have become {after}");

    world.with_token(&brief).get("/me").fails(401, "unauthenticated").has(json!({"reason": "token_expired"}));
    let path = format!("{TOKENS}/{}", ended[0]);
    world.shows(&path, json!({"status": "revoked", "minted_with": "$scout-token"}));
    world.by("scout").delete(&path).is_no_change();
    world.person("sam").by("sam").get(&path).fails(404, "not_found");
    let ids = |query: &str| {
        let items = all_pages(&world, &format!("{TOKENS}?limit=70&{query}")).concat();
        Vec::from_iter(items.iter().map(|token| token["id"].as_str().unwrap().to_owned()))
    };
    assert_eq!(ids("status=revoked"), ended);
    assert_eq!(ids("status=expired&minted_with=$scout-token"), [world.id("brief")]);
    let mut all = [vec![world.id("scout-token")], ended, vec![world.id("brief")]].concat();
    assert_eq!(ids("principal_id=$scout"), all);
    all.reverse();
    assert_eq!(ids("principal_id=$scout&order=desc"), all);
    world.by("sam").get(TOKENS).lists(json!([{"principal_id": "$sam"}]));
    is_sound(&world.database, &world);
}

#[test]
#[cfg(target_os = "linux")]
fn a_list_does_not_read_past_the_large_copies_of_text_in_its_rows() {
    const COUNT: usize = 8;
    let (binary, database) = (Binary::new(), Database::sqlite());
    let mut served = binary.serve(&database, &[]);
    let company = scene_at(&served.url, &database);
    let large = json!({"text": "ab ".repeat(100_000)});
    for number in 0..COUNT {
        company.by("scout").ask(with(large.clone(), json!({"number": number}))).is(201);
        company.by_owner().post("/tasks", json!({"title": "Task", "context": large})).is(201);
    }
    // A new server has nothing in its cache.
    served.terminate();
    let served = binary.serve(&database, &[]);
    let owner = || company.by_owner().on(&served.url);
    owner().get("/me").is(200);
    let read_bytes = || {
        let counters = std::fs::read_to_string(format!("/proc/{}/io", served.pid())).unwrap();
        counters.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse::<usize>().unwrap()
    };
    // A page needs each of its texts once, from its event.
    for list in ["/approvals", "/tasks"] {
        let before = read_bytes();
        let page = owner().get(list).is(200);
        let (read, sent) = (read_bytes() - before, page.text.len());
        assert!(page.items().len() == COUNT && read < sent * 3 / 2, "{list} read {read} bytes for {sent}");
    }
}
