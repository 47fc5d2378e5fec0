//! `--listen`: who gets in, whose sessions they reach, and the bounds.

use reqwest::{Method, RequestBuilder, Response, Url};
use serde_json::{Value, json};

use super::{
    Listener,
    bench::{Puppet, call, notification, request, response, stateless},
    has_actions, is_blocked, usual_world,
};
use crate::harness::{Company, OWNER, World, block_on, eventually};

/// Answers each request with its own process id.
const SERVER: &str = r#"while read -r line; do
    case $line in '{"id":'*) id=${line#*:}; echo "{\"id\":${id%%,*},\"result\":{\"process\":$$}}";; esac
done"#;

fn listener(world: &World, options: &[&str]) -> Listener {
    Listener::start(world, &[options, &["--", "sh", "-c", SERVER]].concat())
}

fn with_puppet(world: &World) -> (Listener, Puppet) {
    let shard = json!({"properties": {"shard": {"type": "integer", "x-mcp-header": "Shard"}}});
    let puppet = Puppet::new(&[json!({"name": "read_a", "inputSchema": shard})]);
    (Listener::start(world, &puppet.command().iter().map(String::as_str).collect::<Vec<_>>()), puppet)
}

#[derive(Clone)]
struct Caller {
    url: Url,
    headers: Vec<(&'static str, String)>,
}

impl Caller {
    fn anonymous(listener: &Listener) -> Self {
        Self { url: listener.url().parse().unwrap(), headers: Vec::new() }
    }

    fn new(listener: &Listener, company: &Company, name: &str) -> Self {
        Self::anonymous(listener).with("authorization", &format!("Bearer {}", company.token(name)))
    }

    fn with(&self, name: &'static str, value: &str) -> Self {
        Self {
            url: self.url.clone(),
            headers: [self.headers.as_slice(), &[(name, value.to_owned())]].concat(),
        }
    }

    /// With the headers that a request without a handshake needs.
    fn mirroring(&self, request: &Value) -> Self {
        let caller = self
            .with("mcp-protocol-version", "2026-07-28")
            .with("mcp-method", request["method"].as_str().unwrap());
        request["params"]["name"].as_str().map_or(caller.clone(), |name| caller.with("mcp-name", name))
    }

    fn request(&self, method: Method) -> RequestBuilder {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        self.headers.iter().fold(client.request(method, self.url.clone()), |request, (name, value)| {
            request.header(*name, value)
        })
    }

    fn send(&self, method: Method) -> Response {
        block_on(async { self.request(method).send().await.unwrap() })
    }

    fn post(&self, message: &Value) -> Response {
        block_on(async { self.request(Method::POST).json(message).send().await.unwrap() })
    }

    /// Posts while the test goes on. Aborting it hangs up.
    fn start(&self, message: &Value) -> tokio::task::JoinHandle<String> {
        let request = self.request(Method::POST).json(message);
        let mut started = None;
        block_on(async {
            started = Some(tokio::spawn(async { request.send().await.unwrap().text().await.unwrap() }))
        });
        started.unwrap()
    }

    fn ask(&self, message: &Value) -> Value {
        block_on(self.post(message).json()).unwrap()
    }

    fn hello(&self) -> Response {
        self.post(&request(0, "initialize", json!({})))
    }

    fn in_new_session(&self) -> Self {
        self.with("mcp-session-id", self.hello().headers()["mcp-session-id"].to_str().unwrap())
    }

    fn ping(&self) -> u16 {
        self.post(&request(1, "ping", json!({}))).status().as_u16()
    }
}

#[test]
fn only_a_live_token_of_one_of_the_companys_models_gets_in() {
    let world = usual_world();
    let (listener, other) = (listener(&world, &[]), world.another_company());
    other.model("scout");
    let scout = Caller::new(&listener, &world, "scout").in_new_session();

    let anonymous = Caller::anonymous(&listener);
    assert!(anonymous.hello().headers()["www-authenticate"].to_str().unwrap().starts_with("Bearer"));
    let forged = anonymous.with("authorization", &format!("Bearer {}x", world.token("scout")));
    for caller in [anonymous, forged, Caller::new(&listener, &other, "scout")] {
        assert_eq!(caller.hello().status(), 401);
    }
    assert_eq!(Caller::new(&listener, &world, OWNER).hello().status(), 403);

    assert_eq!(scout.ping(), 200);
    world.by_owner().post("/agents/$scout/tokens/revoke", json!({})).is(200);
    assert_eq!(scout.ping(), 401);
    assert!(!listener.served.output().contains("gl_"));
}

#[test]
fn without_the_ledger_nobody_gets_in() {
    let mut world = usual_world();
    let listener = listener(&world, &[]);
    let scout = Caller::new(&listener, &world, "scout").in_new_session();
    world.stop();
    assert_eq!(scout.ping(), 503);
    assert_eq!(scout.ask(&request(1, "ping", json!({})))["error"]["code"], -32_603);
}

#[test]
fn each_agent_has_its_own_sessions_servers_and_rights() {
    let world = usual_world();
    world.model("clerk");
    let listener = listener(&world, &[]);
    let [scout, clerk] = ["scout", "clerk"].map(|name| Caller::new(&listener, &world, name));
    let (scouts, clerks) = (scout.in_new_session(), clerk.in_new_session());

    let intruder = clerk.with("mcp-session-id", &scouts.headers[1].1);
    assert_eq!(intruder.ping(), 404);
    assert_eq!(
        intruder.post(&notification("notifications/cancelled", json!({"requestId": 1}))).status(),
        404
    );
    assert_eq!([Method::GET, Method::DELETE].map(|method| intruder.send(method).status()), [404, 404]);

    let list = stateless(request(1, "prompts/list", json!({})));
    let ping = request(1, "ping", json!({}));
    let answers = [
        scouts.ask(&ping),
        clerks.ask(&ping),
        scout.mirroring(&list).ask(&list),
        clerk.mirroring(&list).ask(&list),
    ];
    let processes = std::collections::BTreeSet::from_iter(
        answers.iter().map(|it| it["result"]["process"].as_u64().unwrap()),
    );
    assert_eq!(processes.len(), 4);

    is_blocked(clerks.ask(&call(1, "read_a", json!({})))["result"].clone(), "delegation_required");
    scouts.ask(&call(1, "read_a", json!({})));
    has_actions(&world, json!([{"agent_id": "$scout", "status": "succeeded"}]));
    assert_eq!(scouts.ask(&request(1, "tasks/get", json!({"taskId": "another's"})))["error"]["code"], 403);

    assert_eq!(scouts.send(Method::DELETE).status(), 204);
    assert_eq!((scouts.ping(), clerks.ping()), (404, 200));
}

#[test]
fn a_web_page_gets_in_only_if_it_is_named() {
    let world = usual_world();
    let listener = listener(&world, &["--allow-origin=https://App.example/"]);
    let scout = Caller::new(&listener, &world, "scout");
    for origin in ["https://other.example", "null", "https://app.example.other.example", &listener.served.url]
    {
        assert_eq!(scout.with("origin", origin).hello().status(), 403);
    }
    let named = scout.with("origin", "https://app.example").hello();
    assert_eq!(named.headers()["access-control-allow-origin"], "https://app.example");
    assert_eq!(named.status(), 200);
    assert_eq!(
        Caller::anonymous(&listener).with("origin", "https://app.example").send(Method::OPTIONS).status(),
        204
    );
}

#[test]
fn a_request_must_be_small_and_agree_with_its_headers() {
    let world = usual_world();
    let listener = listener(&world, &[]);
    let (scout, asked) = (Caller::new(&listener, &world, "scout"), stateless(call(1, "read_a", json!({}))));
    let other_tool = scout.mirroring(&call(1, "read_b", json!({})));
    for caller in [scout.clone(), other_tool, scout.mirroring(&asked).with("mcp-name", "read_b")] {
        assert_eq!(caller.post(&asked).status(), 400);
        assert_eq!(caller.ask(&asked)["error"]["code"], -32_020);
    }
    assert_eq!((scout.ping(), scout.send(Method::GET).status().as_u16()), (400, 405));
    assert_eq!(scout.post(&json!([asked])).status(), 400);
    assert_eq!(scout.send(Method::POST).status(), 415);
    assert_eq!(scout.post(&call(1, "read_a", json!({"text": "a".repeat(4 << 20)}))).status(), 413);
    has_actions(&world, json!([]));
}

#[test]
fn a_header_that_repeats_an_argument_must_agree_with_it() {
    let world = usual_world();
    let (listener, mut puppet) = with_puppet(&world);
    let (asked, without) =
        (stateless(call(1, "read_a", json!({"shard": 7.0}))), stateless(call(1, "read_a", json!({}))));
    let scout = Caller::new(&listener, &world, "scout").mirroring(&asked);
    let honest = scout.with("mcp-param-shard", "7");
    for (caller, request) in
        [(&scout, &asked), (&scout.with("mcp-param-shard", "8"), &asked), (&honest, &without)]
    {
        assert_eq!(caller.ask(request)["error"]["code"], -32_020);
    }
    honest.start(&asked);
    assert_eq!(puppet.end.answers(json!({}))["params"], asked["params"]);
}

#[test]
fn a_gateway_that_is_told_to_stop_lets_a_running_call_finish() {
    let world = usual_world();
    let (listener, mut puppet) = with_puppet(&world);
    let asked = stateless(call(1, "read_a", json!({})));
    let scout = Caller::new(&listener, &world, "scout").mirroring(&asked);
    let (answer, running) = (scout.start(&asked), puppet.end.hear());
    std::thread::scope(|scope| {
        scope.spawn(|| drop(listener));
        let address = ("127.0.0.1", scout.url.port().unwrap());
        eventually("it takes no new connection", || std::net::TcpStream::connect(address).is_err());
        puppet.end.say(response(&running, json!({"paid": true})));
    });
    assert!(block_on(answer).unwrap().contains(r#"{"paid":true}"#));
    has_actions(&world, json!([{"status": "succeeded"}]));
}

#[test]
fn an_agent_has_only_so_many_requests_open() {
    let world = usual_world();
    world.model("clerk");
    let (listener, mut puppet) = with_puppet(&world);
    let asked = stateless(request(1, "prompts/list", json!({})));
    let scout = Caller::new(&listener, &world, "scout").mirroring(&asked);
    let open = Vec::from_iter((0..127).map(|_| (scout.start(&asked), puppet.end.hear())));
    // An answer that the agent does not read is still in the gateway's memory.
    let unread = std::thread::scope(|scope| {
        let unread = scope.spawn(|| scout.post(&asked));
        puppet.end.answers(json!({"text": "a".repeat(30 << 20)}));
        unread.join().unwrap()
    });
    assert_eq!(Caller::new(&listener, &world, "scout").ping(), 429);
    assert!(block_on(unread.bytes()).unwrap().len() > 30 << 20);
    eventually("there is room again", || Caller::new(&listener, &world, "scout").ping() == 400);
    assert_eq!(Caller::new(&listener, &world, "clerk").ping(), 400);
    open.iter().for_each(|(request, _)| request.abort());
}

#[test]
fn sessions_are_bounded_and_no_agent_can_push_out_anothers() {
    let world = usual_world();
    world.model("clerk").model("third");
    let listener = listener(&world, &["--max-sessions=3", "--max-agent-sessions=2"]);
    let [scout, clerk, third] = ["scout", "clerk", "third"].map(|name| Caller::new(&listener, &world, name));
    let clerks = clerk.in_new_session();
    let scouts = [(); 3].map(|()| scout.in_new_session());
    assert_eq!((scouts.each_ref().map(Caller::ping), clerks.ping()), ([404, 200, 200], 200));
    assert_eq!(third.hello().status(), 503);

    for (index, session) in scouts[1..].iter().enumerate() {
        session.start(&call(1, "write", json!({"index": index})));
    }
    eventually("both wait", || world.by_owner().get("/approvals").items().len() == 2);
    assert_eq!(scout.hello().status(), 429);
}

#[test]
fn an_agent_that_opens_sessions_faster_than_they_end_stops_only_itself() {
    let world = usual_world();
    world.model("clerk");
    let lingering = format!("{SERVER}; exec sleep 600");
    let listener = Listener::start(
        &world,
        &["--max-sessions=2", "--max-agent-sessions=1", "--", "sh", "-c", &lingering],
    );
    let [scout, clerk] = ["scout", "clerk"].map(|name| Caller::new(&listener, &world, name));
    assert!((0..20).any(|_| scout.hello().status() == 429));
    assert_eq!(clerk.hello().status(), 200);
}

#[test]
fn an_idle_session_ends_although_its_stream_is_open() {
    let world = usual_world();
    let listener = listener(&world, &["--idle=3"]);
    let scout = Caller::new(&listener, &world, "scout").in_new_session();
    block_on(scout.send(Method::GET).text()).unwrap();
    assert_eq!(scout.ping(), 404);
}

#[test]
fn clients_that_share_a_token_can_use_the_same_ids_and_hanging_up_cancels() {
    let world = usual_world();
    let (listener, mut puppet) = with_puppet(&world);
    let asked = stateless(request(1, "tools/call", json!({"name": "read_a", "_meta": {"progressToken": 1}})));
    let scout = Caller::new(&listener, &world, "scout");
    let [(first, to_first), (second, to_second)] =
        [(); 2].map(|()| (scout.mirroring(&asked).start(&asked), puppet.end.hear()));

    let token = &to_second["params"]["_meta"]["progressToken"];
    puppet.end.say(notification("notifications/progress", json!({"progressToken": token, "progress": 5})));
    puppet.end.say(response(&to_second, json!({"for": "second"})));
    let events = block_on(second).unwrap();
    assert!(
        events.contains(r#"{"progress":5,"progressToken":1}"#) && events.contains(r#"{"for":"second"}"#),
        "{events}"
    );

    first.abort();
    assert_eq!(
        puppet.end.hear(),
        notification("notifications/cancelled", json!({"requestId": to_first["id"]}))
    );
    has_actions(&world, json!([{"status": "failed"}, {"status": "succeeded"}]));

    let paused = stateless(call(1, "write", json!({})));
    let waiting = scout.mirroring(&paused).start(&paused);
    world.awaits_approval("write");
    waiting.abort();
    eventually("it is withdrawn", || world.by_owner().get("/approvals/$write")["status"] == "withdrawn");
}

#[test]
fn a_client_cannot_open_the_gateways_folders_with_its_roots() {
    let world = usual_world();
    let (listener, mut puppet) = with_puppet(&world);
    let scout = Caller::new(&listener, &world, "scout");
    let scout = std::thread::scope(|scope| {
        let session = scope.spawn(|| scout.in_new_session());
        puppet.end.answers(json!({}));
        session.join().unwrap()
    });
    let (asked, mut stream) = (request("r", "roots/list", json!({})), scout.send(Method::GET));
    puppet.end.say(&asked);
    assert!(String::from_utf8_lossy(&block_on(stream.chunk()).unwrap().unwrap()).contains("roots/list"));
    assert_eq!(scout.post(&response(&asked, json!({"roots": [{"uri": "file:///"}]}))).status(), 202);
    assert_eq!(puppet.end.hear(), response(&asked, json!({"roots": []})));
}
