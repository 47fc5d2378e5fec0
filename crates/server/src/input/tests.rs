use govledger_model::{
    ApprovalFilter, CallTool, CreateCompany, CreateGrant, Dispatch, Paging, SetAllBillingModes, UpdateTask,
    WithReason,
};
use serde_json::json;

use super::*;

const ID: &str = "0190a6f0-7c1e-7abc-8def-0123456789ab";

fn read<T: Body + DeserializeOwned + ToSchema>(text: impl ToString) -> Result<T, Failure> {
    body(text.to_string().as_bytes(), &Type::of::<T>().shape(), 500)
}

fn listed(failure: Failure) -> Vec<String> {
    let mut errors: Vec<_> =
        failure.problem().errors.iter().map(|error| format!("{} {}", error.pointer, error.code)).collect();
    errors.sort();
    errors
}

fn flaws<T: Body + DeserializeOwned + ToSchema>(text: impl ToString) -> Vec<String> {
    read::<T>(text).err().map(listed).unwrap_or_default()
}

#[test]
fn all_flaws_are_listed_at_once() {
    let grant = json!({
        "subject_kind": "robot", "subject_id": 7, "level": null, "a/b": 1, "expires_at": "soon",
        "target_kind": "instance", "reason": "é".repeat(501),
        "resolve_i1": {"switch_to_organization": [ID, ID.to_uppercase(), "x"], "reason": " "},
    });
    let expected = [
        "/a~1b unknown",
        "/expires_at invalid",
        "/level required",
        "/reason too_long",
        "/resolve_i1/reason required",
        "/resolve_i1/switch_to_organization/1 duplicate",
        "/resolve_i1/switch_to_organization/2 invalid",
        "/subject_id invalid",
        "/subject_kind invalid",
    ];
    assert_eq!(flaws::<CreateGrant>(grant), expected);
}

#[test]
fn a_reason_is_measured_after_trimming() {
    let body: WithReason = read(json!({"reason": format!(" {} ", "é".repeat(500))})).unwrap();
    assert_eq!(body.reason.chars().count(), 500);
}

#[test]
fn free_json_is_as_strict_as_the_rest() {
    let call = |arguments: &str| flaws::<CallTool>(format!(r#"{{"tool": "t", "arguments": {arguments}}}"#));
    assert_eq!(
        call(r#"{"a": 1, "\u0061": ["\u0000"]}"#),
        ["/arguments/a duplicate", "/arguments/a/0 invalid"]
    );
    assert_eq!(call(r#"{"a": "\ud800"}"#), ["/arguments/a invalid"]);
    assert_eq!(call(r#"{"\udc00": 1}"#), ["/arguments invalid"]);
    assert_eq!(call(r#"{"$serde_json::private::RawValue": "1"}"#).len(), 1);
    assert!(call(r#"{"b": 1.5, "a": ["\ud83d\ude00", null]}"#).is_empty());
}

#[test]
fn a_body_nests_32_deep_and_no_more() {
    let nested =
        |lists: usize| format!(r#"{{"tool": "t", "arguments": {}{}}}"#, "[".repeat(lists), "]".repeat(lists));
    assert!(read::<CallTool>(nested(31)).is_ok());
    assert!(read::<CallTool>(nested(32)).unwrap_err().problem().detail.contains("more than 32 deep"));
}

#[test]
fn integers_keep_to_their_range() {
    let amount = |amount: &str| flaws::<CallTool>(format!(r#"{{"tool": "t", "amount": {amount}}}"#));
    assert!(amount("9007199254740991").is_empty());
    for beyond in ["-1", "9007199254740992", "99999999999999999999999"] {
        assert_eq!(amount(beyond), ["/amount out_of_range"], "{beyond}");
    }
    assert_eq!(amount("1.5"), ["/amount invalid"]);
    assert_eq!(flaws::<UpdateTask>(json!({"priority": 1_u64 << 31})), ["/priority out_of_range"]);
    let company = json!({"name": "n", "owner": {}, "settings": {"step_up_max_age_seconds": 59}});
    assert_eq!(
        flaws::<CreateCompany>(company),
        ["/owner/name required", "/settings/step_up_max_age_seconds out_of_range"]
    );
}

#[test]
fn a_list_is_neither_empty_nor_endless() {
    let switch = |ids: Vec<String>| {
        flaws::<SetAllBillingModes>(json!({"billing_mode": "organization", "reason": "r", "agent_ids": ids}))
    };
    let ids = |count: u128| (0..count).map(|id| uuid::Uuid::from_u128(id).to_string()).collect();
    assert_eq!(switch(ids(0)), ["/agent_ids required"]);
    assert!(switch(ids(1_000)).is_empty());
    assert_eq!(switch(ids(1_001)), ["/agent_ids too_long"]);
}

#[test]
fn only_one_object_is_a_body() {
    for text in ["", "\u{feff}{}\r\n", r#"{"channel_id": null}"#] {
        assert_eq!(read::<Dispatch>(text).unwrap(), Dispatch::default(), "{text}");
    }
    for text in ["[]", "null", "{} {}", "{", "a=b"] {
        assert_eq!(flaws::<Dispatch>(text), [" invalid"], "{text}");
    }
}

#[test]
fn the_answer_stays_small_however_many_flaws_there_are() {
    let arguments = json!({"k".repeat(100_000): vec!["\0"; 50_000]});
    assert!(flaws::<CallTool>(json!({"tool": "t", "arguments": arguments})).concat().len() < 1 << 20);
}

#[test]
fn a_query_is_closed_too() {
    let shape =
        Shape::merged([Type::of::<Paging>(), Type::of::<ApprovalFilter>()].into_iter().map(Type::shape));
    assert_eq!(query("limit=5&status=pending", &shape).unwrap(), json!({"limit": 5, "status": "pending"}));
    assert_eq!(
        listed(query("limit=1001&offset=x&status=pending&status=lost&state=open", &shape).unwrap_err()),
        ["/limit out_of_range", "/offset invalid", "/state unknown", "/status duplicate", "/status invalid"]
    );
}
