//! Many agents, over Streamable HTTP. Each request has an agent's own token as its bearer.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use axum::{
    Router,
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
    serve::Listener,
};
use futures_util::{StreamExt, stream};
use govledger_client::Client;
use govledger_model::{CompanyId, Kind, company_of_token};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, mpsc},
    task::JoinSet,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use super::{
    responses::{self, BUFFER_BYTES, KEEP_ALIVE, Rejection},
    sessions::{Agent, Entry, InUse, Sessions},
};
use crate::gateway::{
    Locked, Options,
    backlog::Queued,
    protocol::{
        headers,
        json::Object,
        message::{self, DISCOVER, INITIALIZE, LISTEN, Malformed, Message},
    },
    session::{Front, Session},
};

const PATH: &str = "/mcp";
/// Above the largest call that the ledger takes, so that a call that is too large gets the ledger's refusal.
const BODY_BYTES: usize = 4 << 20;
const CONNECTIONS: usize = 4_096;
/// How long a connection may take to send a request's head, again its body, and again to take any part of an answer.
const STALL_TIMEOUT: Duration = Duration::from_secs(30);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

/// Whom the gateway serves over HTTP, and within which bounds.
#[derive(Debug, Clone)]
pub struct Listening {
    /// Only its agents get in. Another company on the same ledger could allow itself everything.
    pub company: CompanyId,
    /// The web pages that may call. A request without `Origin` comes from no page.
    pub origins: Vec<String>,
    pub sessions: usize,
    pub sessions_per_agent: usize,
    /// How long a session lasts without a request.
    pub idle: Duration,
}

struct Gateway {
    /// It has no token.
    ledger: Client,
    listening: Listening,
    sessions: Arc<Sessions>,
}

/// Serves until `signal` completes. `on_ready` is told the URL, once the server has answered and suits the options.
pub async fn listen(
    ledger: Client,
    options: Options,
    listening: Listening,
    mut listener: TcpListener,
    on_ready: impl FnOnce(&str) -> Result<()>,
    signal: impl Future<Output = ()> + Send + 'static,
) -> Result<()> {
    options.check()?;
    let (options, stopping) = (Arc::new(options), super::on_signal(signal));
    let probe =
        Session::open(ledger.clone(), options.clone(), Front::HttpStateless, mpsc::channel(1).0, &stopping)?;
    let checked = probe.check_server().await;
    probe.close();
    probe.ended().await;
    checked?;
    on_ready(&format!("http://{}{PATH}", listener.local_addr()?))?;
    let sessions = Sessions::new(options, listening.clone());
    let gateway = Arc::new(Gateway { ledger, listening, sessions: sessions.clone() });
    let (router, mut connections) = (Router::new().fallback(respond).with_state(gateway), JoinSet::new());
    loop {
        tokio::select! {
            (stream, _) = Listener::accept(&mut listener), if connections.len() < CONNECTIONS => {
                connections.spawn(connection(stream, router.clone(), stopping.clone()));
            }
            Some(_) = connections.join_next() => {}
            () = stopping.cancelled() => break,
        }
    }
    drop(listener);
    sessions.end().await;
    let _ = timeout(DRAIN_TIMEOUT, connections.join_all()).await;
    Ok(())
}

async fn connection(stream: TcpStream, router: Router, stopping: CancellationToken) {
    let _ = stream.set_nodelay(true);
    // The kernel then drops a client that has stopped reading, which frees its share of the backlog.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(STALL_TIMEOUT));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(STALL_TIMEOUT)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
    let mut connection = std::pin::pin!(connection);
    if stopping.run_until_cancelled(&mut connection).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

async fn respond(State(gateway): State<Arc<Gateway>>, request: Request) -> Response {
    let origin = request.headers().get(header::ORIGIN).cloned();
    let is_allowed = |origin: &HeaderValue| {
        gateway
            .listening
            .origins
            .iter()
            .any(|allowed| allowed.as_bytes().eq_ignore_ascii_case(origin.as_bytes()))
    };
    // Or any page in a browser on this network could call, also by rebinding its own name to this address.
    if !request.headers().get_all(header::ORIGIN).iter().all(is_allowed) {
        let why = "requests from this origin are not allowed; the operator can name it with `--allow-origin`";
        return Rejection::new(StatusCode::FORBIDDEN, why).into_response();
    }
    let mut response = match origin.is_some() && request.method() == Method::OPTIONS {
        true => preflight(request.headers()),
        false => gateway.handle(request).await.into_response(),
    };
    if let Some(origin) = origin {
        let headers = response.headers_mut();
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static(headers::SESSION));
        headers.insert(header::VARY, HeaderValue::from_static("origin"));
    }
    response
}

fn preflight(asked: &HeaderMap) -> Response {
    let mut response =
        (StatusCode::NO_CONTENT, [(header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE")])
            .into_response();
    let names = asked.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    response.headers_mut().extend(names.map(|names| (header::ACCESS_CONTROL_ALLOW_HEADERS, names)));
    response
}

impl Gateway {
    async fn handle(&self, request: Request) -> Result<Response, Rejection> {
        let (head, body) = request.into_parts();
        if head.uri.path() != PATH {
            return Err(Rejection::new(StatusCode::NOT_FOUND, format!("MCP is served at {PATH}")));
        }
        let agent = self.authenticate(&head.headers).await?;
        let place = self.sessions.admit(&agent)?;
        match (head.method, text(&head.headers, headers::SESSION)) {
            (Method::POST, _) => self.post(&agent, &head.headers, body, place).await,
            (Method::GET, Some(id)) => Ok(general_stream(&self.sessions.find(&agent, id)?, place)),
            (Method::DELETE, Some(id)) => {
                self.sessions.find(&agent, id)?.0.session.close();
                Ok(StatusCode::NO_CONTENT.into_response())
            }
            _ => Err(Rejection::new(StatusCode::METHOD_NOT_ALLOWED, "without a session there is only POST")),
        }
    }

    /// The ledger is asked each time, so a revoked token gets no further request through.
    async fn authenticate(&self, headers: &HeaderMap) -> Result<Agent, Rejection> {
        let bearer = text(headers, "authorization").and_then(|value| value.split_once(' '));
        let token =
            bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        let Some((token, company)) = token.and_then(|token| Some((token, company_of_token(token)?))) else {
            let why = "send the token of one of this company's agents, as `Authorization: Bearer TOKEN`";
            return Err(Rejection::new(StatusCode::UNAUTHORIZED, why));
        };
        if company != self.listening.company {
            let why = "the token is of another company than the one that this gateway's `--company-id` names";
            return Err(Rejection::new(StatusCode::UNAUTHORIZED, why));
        }
        let ledger = self.ledger.with_token(token);
        let me = ledger.me().await.map_err(|error| match error.problem().map(|problem| problem.status) {
            Some(401) => Rejection::new(StatusCode::UNAUTHORIZED, error.to_string()),
            Some(403) => Rejection::new(StatusCode::FORBIDDEN, error.to_string()),
            _ => Rejection::new(
                StatusCode::SERVICE_UNAVAILABLE,
                format!("the ledger cannot check the token: {error}"),
            ),
        })?;
        if me.principal.kind != Kind::Model {
            return Err(Rejection::new(StatusCode::FORBIDDEN, "only a model's token can call tools here"));
        }
        Ok(Agent { id: me.principal.id, token: me.credential.id, ledger })
    }

    async fn post(
        &self,
        agent: &Agent,
        headers: &HeaderMap,
        body: Body,
        place: OwnedSemaphorePermit,
    ) -> Result<Response, Rejection> {
        if !text(headers, "content-type")
            .is_some_and(|it| it.to_ascii_lowercase().starts_with("application/json"))
        {
            return Err(Rejection::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "send `Content-Type: application/json`",
            ));
        }
        let body = read_body(body).await?;
        let (mut message, bytes) = (Message::from_client(&body)?, body.len());
        drop(body);
        let (outlet, lines) = mpsc::channel(4);
        let Message::Request(request) = &mut message else {
            // Without a session nothing says whose request a cancellation means, so it counts for nothing.
            if let Some(id) = text(headers, headers::SESSION) {
                self.sessions.find(agent, id)?.0.session.client_said(message, bytes, outlet).await;
            }
            return Ok(StatusCode::ACCEPTED.into_response());
        };
        let in_use = self
            .session_for(agent, headers, request)
            .map_err(|it| it.of_request(Some(request.id.clone())))?;
        let (entry, method) = (in_use.0.clone(), request.method.clone());
        request.mirrors = entry.id.is_none().then(|| argument_mirrors(headers));
        entry.session.client_said(message, bytes, outlet).await;
        // A subscription is always open, and would keep its session from ever being idle.
        let in_use = Some(in_use).filter(|_| method != LISTEN);
        let takes_events =
            text(headers, "accept").is_none_or(|it| it.contains("text/event-stream") || it.contains("*/*"));
        // A server that refuses the first word has no session, and its process is of no further use.
        let opens = method == INITIALIZE || method == DISCOVER && entry.id.is_none();
        let (mut response, error) =
            answer(lines, takes_events && !opens, entry.id.is_none(), (in_use, place)).await;
        if error.is_some_and(|code| method == INITIALIZE || (opens && code == message::METHOD_NOT_FOUND)) {
            entry.session.close();
        } else if let Some(id) = entry.id.as_ref().filter(|_| opens).and_then(|id| id.parse().ok()) {
            response.headers_mut().insert(headers::SESSION, id);
        }
        Ok(response)
    }

    fn session_for(
        &self,
        agent: &Agent,
        headers: &HeaderMap,
        request: &message::Request,
    ) -> Result<InUse, Rejection> {
        if request.method == INITIALIZE {
            return self.sessions.open(agent, Front::HttpSession);
        }
        let mirrors = headers::of_request(&request.method, &request.params);
        if mirrors.is_empty() {
            let missing = || {
                Rejection::new(StatusCode::BAD_REQUEST, "send `initialize`, and then its `Mcp-Session-Id`")
            };
            return self.sessions.find(agent, text(headers, headers::SESSION).ok_or_else(missing)?);
        }
        // A proxy before the gateway may have gone by the headers.
        for (name, value) in mirrors {
            if text(headers, &name).and_then(headers::decode) != Some(value) {
                return Err(Rejection::mismatch(&name));
            }
        }
        self.sessions.open(agent, Front::HttpStateless)
    }
}

/// A header that is there once.
fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

/// A value that cannot be decoded counts as a NUL, which stands out from the argument that it claims to repeat.
fn argument_mirrors(headers: &HeaderMap) -> Vec<headers::Mirror> {
    let sent = headers.iter().filter(|(name, _)| name.as_str().starts_with(headers::ARGUMENT_PREFIX));
    let decoded =
        |value: &HeaderValue| value.to_str().ok().and_then(headers::decode).unwrap_or_else(|| "\0".into());
    sent.map(|(name, value)| (name.to_string(), decoded(value))).collect()
}

async fn read_body(body: Body) -> Result<Vec<u8>, Rejection> {
    let read = async {
        let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            bytes
                .extend(chunk.map_err(|_| {
                    Rejection::new(StatusCode::BAD_REQUEST, "the request's body was cut off")
                })?);
            if bytes.len() > BODY_BYTES {
                let why = format!("the message has more than {} MiB", BODY_BYTES >> 20);
                let id = Malformed::new(&bytes, "").id;
                return Err(Rejection::new(StatusCode::PAYLOAD_TOO_LARGE, why).of_request(id));
            }
        }
        Ok(bytes)
    };
    let late = |_| Rejection::new(StatusCode::REQUEST_TIMEOUT, "the request's body came too slowly");
    timeout(STALL_TIMEOUT, read).await.map_err(late)?
}

/// Plain JSON if the answer comes first and soon, and otherwise a stream. Also returns the code of a plain error.
async fn answer(
    mut lines: mpsc::Receiver<Queued>,
    takes_events: bool,
    is_stateless: bool,
    held: impl Send + 'static,
) -> (Response, Option<i64>) {
    let first = loop {
        let Queued { line, share } = match timeout(KEEP_ALIVE, lines.recv()).await {
            Ok(Some(queued)) => queued,
            Err(_) if !takes_events => continue,
            // A request that was cancelled gets no answer.
            Ok(None) | Err(_) => break None,
        };
        let message = Object::parse(&line).unwrap_or_default();
        if !message.has("method") {
            let status = if is_stateless { responses::stateless_status(&message) } else { StatusCode::OK };
            return (responses::json(status, line, (held, share)), message.object("error").get("code"));
        }
        if takes_events {
            break Some(Queued { line, share });
        }
    };
    let rest = stream::unfold((lines, held), |(mut lines, held)| async {
        Some((lines.recv().await?, (lines, held)))
    });
    (responses::events(stream::iter(first).chain(rest)), None)
}

/// What the server says outside any request. A new stream takes over from an old one, which may be long dead.
fn general_stream(InUse(entry): &InUse, place: OwnedSemaphorePermit) -> Response {
    let replaced = CancellationToken::new();
    std::mem::replace(&mut *entry.listener.locked(), replaced.clone()).cancel();
    let next = |(entry, replaced, place): (Arc<Entry>, CancellationToken, _)| async move {
        let line = tokio::select! {
            biased;
            () = replaced.cancelled() => None,
            line = async { entry.general.lock().await.recv().await } => line,
            _ = entry.session.ended() => None,
        };
        Some((line?, (entry, replaced, place)))
    };
    responses::events(stream::unfold((entry.clone(), replaced, place), next))
}
