//! What the gateway makes of odd messages, from either side.

use std::io::Write;

use serde_json::json;

use super::{
    bench::{Bench, call, notification, request, response, stateless, tool},
    has_actions, is_blocked, usual_world,
};

fn with_arguments(id: u64, arguments: &str) -> String {
    format!(
        r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{{"name":"read_a","arguments":{arguments}}}}}"#
    )
}

#[test]
fn no_odd_message_carries_a_call_past_the_gateway() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    for line in [
        json!([call(1, "shred", json!({}))]).to_string(),
        "{".into(),
        r#"{"id":null,"method":"tools/call"}"#.into(),
        // `serde_json` alone would take this member for the JSON in its string.
        with_arguments(1, r#"{"\u0024serde_json::private::RawValue": "{\"to\":\"kim\"}"}"#),
    ] {
        bench.client().say(line);
        assert_eq!(bench.client().hear()["error"]["code"], -32_600);
    }
    assert_eq!(bench.client().ask(request(2, "tools/run", json!({"name": "shred"})))["error"]["code"], 403);
    for topics in [
        json!({"resourceSubscriptions": ["a://b"]}),
        json!({"ResourceSubscriptions": ["a://b"]}),
        json!({"taskIds": ["t"]}),
    ] {
        let asked = request(2, "subscriptions/listen", json!({"notifications": topics}));
        assert_eq!(bench.client().ask(asked)["error"]["code"], 403);
    }
    bench.client().say(notification("tools/call", json!({"name": "shred"})));
    bench.client().say(json!({"jsonrpc": "2.0", "id": 9, "result": {}, "Method": "tools/call"}));
    bench.is_quiet();

    bench
        .client()
        .say(r#"{"id":3,"method":"tools/call","params":{"name":"shred","name":"read_a","Name":"shred"}}"#);
    assert_eq!(bench.server().hear()["params"], json!({"name": "read_a"}));
    assert_eq!(bench.client().ask(call(3, "read_b", json!({})))["error"]["code"], -32_600);
    bench.is_quiet();
}

#[test]
fn the_bytes_that_were_judged_are_forwarded_or_the_call_is_refused() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    let exact =
        r#"{"z": 18446744073709551615, "b": [100000000000000000000, 1.50, -0.0, 1E3], "a": "\u00e9\/"}"#;
    bench.client().say(with_arguments(1, exact));
    let forwarded = bench.server().hear_text();
    assert!(forwarded.contains(exact), "{forwarded}");

    for (arguments, why) in [
        (r#"{"n": 20000000000000000001}"#, "20000000000000000001 has more digits"),
        (r#"{"n": [{"m": 5000.0000000000000001}]}"#, "send it as a string"),
        (r#"{"n": 1e999}"#, "cannot be read exactly"),
        (r#"{"to": "kim", "to": "lee"}"#, "a member twice"),
        (r#"["kim"]"#, "must be an object"),
    ] {
        bench.client().say(with_arguments(2, arguments));
        is_blocked(bench.client().hear()["result"].clone(), why);
    }
    bench.is_quiet();
}

#[test]
fn ids_and_results_come_back_as_they_were_written() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    for id in ["20000000000000000001", "1.0", r#""\ud83d""#] {
        bench.client().say(format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"ping"}}"#));
        let own = bench.server().hear()["id"].clone();
        bench
            .server()
            .say(format!(r#"{{"jsonrpc":"2.0","id":{own},"result":{{"n":20000000000000000001}}}}"#));
        let expected = format!(r#"{{"id":{id},"jsonrpc":"2.0","result":{{"n":20000000000000000001}}}}"#);
        assert_eq!(bench.client().hear_text(), expected);
    }
}

#[test]
fn an_amount_is_a_whole_number_however_it_is_written() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &["--amount=read_a=cents"], &[tool("read_a", &["cents"])]);
    for cents in ["1200.0", "12e2"] {
        bench.client().say(with_arguments(1, &format!(r#"{{"cents": {cents}}}"#)));
        bench.server().answers(json!({}));
        bench.client().hear();
    }
    for cents in [json!(1200.5), json!(-1.0), json!("1200"), json!(1e30), json!(null)] {
        bench.blocks("read_a", json!({"cents": cents}), "`cents` must be a whole amount");
    }
    bench.blocks("read_a", json!({"cents": 1, "Cents": 9_000}), "another case");
    has_actions(&world, json!([{"amount": 1_200}, {"amount": 1_200}]));
    bench.gateway.terminate();
    assert_eq!(bench.gateway.ended().1.matches("blocked a call").count(), 6);
}

#[test]
fn text_that_is_cut_inside_an_emoji_is_settled_or_refused_under_its_id() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    for (cut, is_error) in [(&br"\ud83d"[..], false), (b"\xf0\x9f", true)] {
        bench.client().say(call(1, "read_a", json!({})));
        let id = bench.server().hear()["id"].clone();
        let head = format!(
            r#"{{"jsonrpc":"2.0","id":{id},"result":{{"isError":{is_error},"content":[{{"text":"hi "#
        );
        bench.server().writer.write_all(&[head.as_bytes(), cut, b"\"}]}}\n"].concat()).unwrap();
        assert!(bench.client().hear_text().starts_with(r#"{"id":1,"jsonrpc":"2.0","result""#));
    }
    has_actions(&world, json!([{"status": "succeeded"}, {"status": "failed"}]));

    bench.client().say(with_arguments(7, r#"{"text": "hi \ud83d"}"#));
    let refusal = bench.client().hear();
    assert_eq!(refusal["id"], 7);
    is_blocked(refusal["result"].clone(), "cut inside a character");
    let line = b"{\"method\":\"tools/call\",\"params\":{\"name\":\"read_a\",\"arguments\":{\"a\":\"\xf0\x9f\"}},\"id\":8}\n";
    bench.client().writer.write_all(line).unwrap();
    let refusal = bench.client().hear();
    assert_eq!((&refusal["id"], &refusal["error"]["code"]), (&json!(8), &json!(-32_600)));
    bench.is_quiet();
}

#[test]
fn an_answer_that_is_not_json_ends_its_request_and_a_stray_line_ends_none() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    bench.client().say(call(1, "read_a", json!({})));
    let id = bench.server().hear()["id"].clone();
    bench.server().say(format!("Working on {id}"));
    bench.server().say(json!({"level": "info", "id": id}));
    bench.server().say(json!({"error": "slow", "request": id}));
    bench.is_quiet();
    bench.server().say(format!(r#"{{"result":{{"n":NaN}},"id":{id}}}"#));
    is_blocked(bench.client().hear()["result"].clone(), "not JSON-RPC. The call may have run.");
}

#[test]
fn a_line_that_is_too_long_is_refused_before_its_end_and_the_next_one_counts() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    let long = "a".repeat(33 << 20);
    write!(bench.client().writer, r#"{{"id":5,"method":"tools/call","params":{{"name":"{long}"#).unwrap();
    let refusal = bench.client().hear();
    assert!(
        refusal["id"] == 5 && refusal["error"]["message"].to_string().contains("more than 32 MiB"),
        "{refusal}"
    );
    bench.client().say(call(6, "read_the_rest_of_that_line", json!({})));
    bench.is_quiet();

    bench.client().say(call(7, "read_a", json!({})));
    bench.server().hear();
    write!(bench.server().writer, r#"{{"result":{{"content":"{long}"#).unwrap();
    is_blocked(bench.client().hear()["result"].clone(), "more than 32 MiB");
    bench.server().say("\"}}");
    bench.is_quiet();
}

#[test]
fn a_subscription_keeps_the_id_that_the_client_gave_it() {
    let world = usual_world();
    let mut bench = Bench::new(&world, &[], &[]);
    let topics = json!({"notifications": {"toolsListChanged": true, "resourceSubscriptions": []}});
    bench.client().say(stateless(request("mine", "subscriptions/listen", topics)));
    let asked = bench.server().hear();
    let tagged = |id| json!({"_meta": {"io.modelcontextprotocol/subscriptionId": id}});
    bench.server().say(notification("notifications/tools/list_changed", tagged(asked["id"].clone())));
    assert_eq!(bench.client().hear()["params"], tagged("mine".into()));
    bench.server().say(response(&asked, tagged(asked["id"].clone())));
    assert_eq!(bench.client().hear()["result"], tagged("mine".into()));
}
