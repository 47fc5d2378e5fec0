//! The feed is what the log says, or nothing.

use govledger_model::FeedItem;

use super::rig::*;
use crate::harness::{Database, because, block_on};

#[test]
fn a_row_that_is_changed_added_or_deleted_stops_the_feed_until_a_rebuild() {
    let mut world = scene(Database::new());
    let after = world.log_size();
    world.flagged("scout").model("pilot").person("sam");
    let (path, last) = ("/events?limit=1000", "(SELECT id FROM view_feed ORDER BY id DESC LIMIT 1)");
    let (honest, flag) = (world.by_owner().get(path).items(), "type = 'agent.suspended'");
    let forged = format!(
        "INSERT INTO view_feed SELECT company_id, '{}', sequence, 'agent.resumed', correlation_id, \
         permission_version, resource, payload FROM view_feed WHERE {flag}",
        FeedItem::id(after + 1, 99)
    );
    for sql in [
        &format!("UPDATE view_feed SET type = 'agent.resumed' WHERE {flag}"),
        &format!("UPDATE view_feed SET payload = '{{}}' WHERE {flag}"),
        &format!("UPDATE view_feed SET sequence = 9999 WHERE {flag}"),
        &forged,
        &format!("DELETE FROM feed_seals; {forged}"),
        &format!("DELETE FROM view_feed WHERE {flag}"),
        &format!("DELETE FROM view_feed WHERE id = {last}"),
        "DELETE FROM view_feed; DELETE FROM feed_seals",
    ] {
        world.sql(sql);
        for path in [path, &format!("/events?after={after}")] {
            assert_eq!(world.by_owner().get(path)["code"], "view_drifted", "{sql}");
        }
        let for_webhooks = block_on(world.ledger().whole_feed(world.id("company").parse().unwrap(), after));
        assert_eq!(for_webhooks.unwrap_err().problem().code, "view_drifted", "{sql}");
        world.stop();
        operate(&world.database, &["rebuild"]).exits(0);
        world.start();
        assert_eq!(world.by_owner().get(path).items(), honest);
    }
}

#[test]
fn lost_seals_are_made_again_but_never_from_a_changed_log() {
    let mut world = scene(Database::new());
    let flag = world.flagged("scout").log_size();
    let honest = world.model("pilot").by_owner().get("/events").items();
    world.sql("DELETE FROM feed_seals");
    assert_eq!(world.by_owner().get("/events").items(), honest);

    world.restart();
    world.by_owner().get("/me").is(200);
    world.database.drop_guards();
    world.sql(&format!("DELETE FROM feed_seals; DELETE FROM events WHERE seq = {flag}"));
    world.by_owner().get("/events").fails(503, "ledger_broken");
    assert_eq!(number(&world.database, "SELECT count(*) FROM feed_seals"), 0);
}

#[test]
fn a_webhook_gets_no_time_that_is_not_the_logs() {
    let world = scene(Database::new());
    let (flag, company) = (world.flagged("scout").log_size(), world.id("company").parse().unwrap());
    let changed = stored_events(&world).pop().unwrap().replacen(r#""at":"2"#, r#""at":"3"#, 1);
    world.database.drop_guards();
    world.database.sql(&format!(
        "UPDATE events SET body = {} WHERE seq = {flag}",
        world.database.literal(changed.as_bytes())
    ));
    let failure = block_on(world.ledger().whole_feed(company, flag - 1)).unwrap_err();
    assert_eq!(failure.problem().code, "ledger_broken");
}

#[test]
fn rows_of_a_lost_history_cannot_be_put_back() {
    let mut world = scene(Database::new());
    let after = world.flagged("scout").log_size();
    back_up(&world.database);
    world.by_owner().post("/agents/$scout/suspension/lift", because()).is(200);
    let lost = format!("WHERE id > '{}'", FeedItem::id(after, u64::MAX));
    let rows = world.sql(&format!("SELECT * FROM view_feed {lost}"));
    let is_postgres = world.database.is_postgres();
    let literals = ["company_id", "id", "previous_id", "seal"].map(|column| {
        if is_postgres { format!("quote_literal({column})") } else { format!("quote({column})") }
    });
    let seals = world.sql(&format!("SELECT {} FROM feed_seals", literals.join(", ")));
    assert!(!rows.is_empty());
    lose_disk(&mut world);
    world.start();
    world.by_root().post("/log/accept", because()).is(200);

    for row in rows {
        world.database.sql(&format!("INSERT INTO view_feed VALUES ('{}')", row.join("', '")));
    }
    world.sql("DELETE FROM feed_seals");
    for seal in seals {
        world.database.sql(&format!("INSERT INTO feed_seals VALUES ({})", seal.join(", ")));
    }
    world.by_owner().get(&format!("/events?after={after}")).fails(503, "view_drifted");
}
