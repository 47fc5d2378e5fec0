//! The files in `schemas/` are what the code generates, and they describe what the server writes.

use std::{env, fs, path::Path};

use serde_json::Value;

use crate::{api::conventions::catalogue, harness::OPENAPI};

const REFRESH: &str = "GOVLEDGER_REFRESH_SCHEMAS";

#[test]
fn the_files_are_current() {
    for (name, schema) in
        [("openapi.json", &*OPENAPI), ("event.schema.json", &govledger_server::event_schema())]
    {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas").join(name);
        if env::var_os(REFRESH).is_some() {
            fs::write(&path, format!("{schema:#}\n")).unwrap();
        }
        let stored = serde_json::from_slice::<Value>(&fs::read(&path).unwrap()).ok();
        assert!(
            stored.as_ref() == Some(schema),
            "schemas/{name} is stale. Run: {REFRESH}=1 cargo test --test integration schemas"
        );
    }
}

#[test]
fn every_event_of_a_busy_company_fits_the_event_schema() {
    let world = catalogue::furnished();
    world.by("rogue").ask(Value::Bool(true)).is(423);
    catalogue::commands(&world).iter().for_each(|command| drop(command.succeeds()));
    let schema =
        jsonschema::options().should_validate_formats(true).build(&govledger_server::event_schema()).unwrap();

    for line in world.by_root().get("/log/events").is(200).text.lines() {
        let mut event: Value = serde_json::from_str(line).unwrap();
        schema.validate(&event).unwrap_or_else(|error| panic!("{error}: {line}"));
        event["action"] = "no.such_action".into();
        assert!(!schema.is_valid(&event));
    }
}
