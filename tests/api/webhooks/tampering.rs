//! What a change in the database, or a lost file, can make a webhook do.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{Sender, answers::Receiver, secret_file};
use crate::harness::{Binary, Database, Ran, eventually};

/// A sender whose webhook has delivered everything and is now switched off, and the size of its log.
fn paused() -> (Sender, u64) {
    let receiver = Receiver::answering(|_| (204, 0));
    let mut sender = Sender::start(Database::new(), &[&receiver.option("default")]);
    sender.company.model("scout");
    let delivered = sender.feed(0).pop().unwrap()["sequence"].clone();
    let cursor = format!("SELECT seq FROM cursors WHERE seq >= {delivered}");
    eventually("the cursor has moved", || !sender.database.sql(&cursor).is_empty());
    sender.crash_and_start(&[]);
    let size = sender.company.log_size();
    (sender, size)
}

fn switch_on(sender: &mut Sender) -> Receiver {
    let receiver = Receiver::answering(|_| (204, 0));
    sender.crash_and_start(&[&receiver.option("default")]);
    receiver
}

#[test]
fn a_changed_or_deleted_row_is_neither_sent_nor_skipped() {
    for change in ["UPDATE view_feed SET type = 'agent.resumed'", "DELETE FROM view_feed"] {
        let (mut sender, delivered) = paused();
        sender.company.flagged("scout").person("sam");
        let honest = sender.feed(delivered);
        sender.database.sql(&format!("{change} WHERE type = 'agent.suspended'"));
        let receiver = switch_on(&mut sender);
        eventually("it says why", || sender.server.output().contains("govledger rebuild"));
        receiver.gets(&[]);

        sender.server.kill();
        Ran::of(Binary::new().command(&["rebuild"]).args(sender.database.arguments())).exits(0);
        switch_on(&mut sender).gets(&honest);
    }
}

#[test]
fn a_cursor_that_is_moved_or_deleted_skips_nothing() {
    for change in
        ["UPDATE cursors SET seq = 999", "UPDATE cursors SET seq = 999, seal = NULL", "DELETE FROM cursors"]
    {
        let (mut sender, _) = paused();
        sender.company.flagged("scout");
        sender.database.sql(change);
        switch_on(&mut sender).gets(&sender.feed(0));
    }
}

#[test]
fn a_webhook_of_the_release_goes_on_where_it_was() {
    let (mut sender, delivered) = paused();
    sender.company.flagged("scout");
    assert_eq!(sender.server.terminate(), Some(0));
    sender.database.sql("UPDATE cursors SET seal = NULL; DELETE FROM feed_seals");
    fs::remove_file(sender.database.data_dir().join("state.json")).unwrap();
    switch_on(&mut sender).gets(&sender.feed(delivered));
}

#[test]
fn a_rotation_repeats_and_skips_nothing_and_replaces_the_secret() {
    let (mut sender, size) = paused();
    let secret = fs::read(secret_file(&sender.database)).unwrap();
    sender.company.flagged("scout");
    sender.server.kill();
    Ran::of(Binary::new().command(&["rotate", "--confirm"]).args(sender.database.arguments())).exits(0);
    let receiver = switch_on(&mut sender);
    sender.company.model("pilot");
    receiver.gets(&sender.feed(size));
    assert_ne!(fs::read(secret_file(&sender.database)).unwrap(), secret);
}

#[test]
fn a_secret_that_was_replaced_does_not_come_back_with_the_loss_of_its_file_or_folder() {
    let (mut sender, _) = paused();
    let (file, folder) = (secret_file(&sender.database), sender.database.data_dir());
    eventually("the log is anchored", || folder.join("anchors").exists());
    let secret_after_start = |sender: &mut Sender| {
        switch_on(sender);
        sender.server.kill();
        fs::read_to_string(&file).unwrap()
    };
    let first = secret_after_start(&mut sender);
    fs::remove_file(&file).unwrap();
    assert_eq!(secret_after_start(&mut sender), first, "it was never replaced");

    sender.database.sql("CREATE TABLE kept AS SELECT * FROM properties");
    fs::write(&file, format!("whsec_{}", BASE64_STANDARD.encode([7; 24]))).unwrap();
    secret_after_start(&mut sender);
    sender.database.sql("DELETE FROM properties; INSERT INTO properties SELECT * FROM kept");
    fs::remove_file(&file).unwrap();
    assert_ne!(secret_after_start(&mut sender), first);

    sender.database.sql("DELETE FROM properties; INSERT INTO properties SELECT * FROM kept");
    ["anchors", "webhooks"].iter().for_each(|name| fs::remove_dir_all(folder.join(name)).unwrap());
    fs::remove_file(folder.join("state.json")).unwrap();
    assert_ne!(secret_after_start(&mut sender), first);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_joins_signs_with_the_same_secret() {
    let ((sender, _), mut folder) = (paused(), Database::sqlite());
    fs::create_dir(folder.data_dir()).unwrap();
    fs::copy(sender.database.data_dir().join("secret.key"), folder.data_dir().join("secret.key")).unwrap();
    folder.url.clone_from(&sender.database.url);
    let _second = Binary::new().serve(&folder, &[&Receiver::answering(|_| (204, 0)).option("default")]);
    assert_eq!(fs::read(secret_file(&folder)).unwrap(), fs::read(secret_file(&sender.database)).unwrap());
}
