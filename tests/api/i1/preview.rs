//! What a grant would do.

use serde_json::json;

use super::sam_on_notes;
use crate::harness::{World, grant, resolving};

#[test]
fn a_preview_follows_the_switch_and_the_heartbeat_and_records_nothing() {
    let world = World::example();
    world.pass_seconds(300);
    let preview = |body| world.by_owner().post("/grants/preview", body).is(200).records(&[]);
    let effects = json!([{"principal_id": "$sam", "old_level": null, "new_level": "trigger"}]);

    for is_ready in [false, true] {
        let size = world.log_size();
        let conflict =
            json!({"agent_id": "$assistant", "principal_ids": ["$sam"], "organization_ready": is_ready});
        preview(sam_on_notes())
            .has(json!({"allowed": false, "effects": effects, "invariant_violations": [conflict]}));

        let resolved = preview(resolving(sam_on_notes(), &["$assistant"]));
        let text = resolved
            .has(json!({"allowed": true, "effects": effects, "invariant_violations": []}))
            .string("text");
        assert!(
            text.starts_with("Sam gets trigger on Notes.\nAssistant ")
                && text.contains("organization then pays")
        );
        assert_eq!(text.contains("Warning"), !is_ready, "{text}");
        assert_eq!(world.log_size(), size);

        let report = json!({"billing_modes_supported": ["personal", "organization"]});
        world.by("assistant").post("/agents/me/heartbeat", report).is(200);
    }
}

#[test]
fn it_has_a_line_for_each_person_whose_level_rises_in_their_language() {
    let world = World::example();
    world.group("team", &["alex", "sam", "robin"]).granted("low", grant("user $sam", "read", "instance"));
    for (language, text) in [
        ("fr", "Sam gets write on Support, up from read.\nRobin gets write on Support."),
        (
            "de-CH, en;q=0.8",
            "Sam erhält die Stufe Schreiben für Support, bisher Lesen.\nRobin erhält die Stufe Schreiben für Support.",
        ),
    ] {
        let owner = world.by_owner().header("accept-language", language);
        let effects = json!([{"principal_id": "$sam", "old_level": "read"}, {"principal_id": "$robin"}]);
        owner
            .post("/grants/preview", grant("group $team", "write", "space $support"))
            .has(json!({"text": text, "effects": effects}));
    }
}

#[test]
fn it_refuses_whom_the_grant_would_refuse() {
    let world = World::example();
    let preview = |body| world.by("alex").post("/grants/preview", body).records(&[]);
    preview(sam_on_notes()).fails(404, "not_found");
    preview(grant("user $sam", "read", "space $support"))
        .fails(403, "forbidden")
        .has(json!({"reason": "owner_only"}));
}
