//! A server that speaks Streamable HTTP, with sessions or without.

use std::{
    error::Error,
    net::IpAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use govledger_client::{
    BoxError, Http, Method, Transport,
    reqwest::{self, Request, Response, StatusCode, Url, header},
};
use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    Credentials, Event, Lost, Outgoing, Port, Sent,
    credentials::has_ledger_token,
    event_stream::{EventStream, TooLong},
    large_message::{LargeMessage, Turns},
};
use crate::gateway::{
    Locked,
    protocol::{
        headers::{self, Mirror},
        json::Object,
        lines::MESSAGE_BYTES,
        message::{Answer, INITIALIZED, Notification},
    },
};

/// How long the messages may take that others must wait for: the handshake, notifications and responses.
const PROMPT: Duration = Duration::from_secs(30);
const FAREWELL: Duration = Duration::from_secs(1);
/// How often in a row a request's stream is resumed in vain.
const RESUMPTIONS: u32 = 3;
/// A shorter word of a header or the URL, such as `Bearer`, is no secret.
const SHORTEST_KEY: usize = 7;
const RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// The address of a remote server, and its credentials. It has no way to get at a token of the ledger.
#[derive(Clone)]
pub struct Remote {
    url: Url,
    http: Http,
    credentials: Credentials,
}

impl Remote {
    /// No error quotes the URL, which may hold a key.
    pub fn new(url: &str, credentials: Credentials) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("`--url` is not an address such as https://mcp.example.com/mcp")?;
        ensure!(
            url.username().is_empty() && url.password().is_none() && !has_ledger_token(url.as_str()),
            "`--url` holds a credential, which every user of this machine can read; use `--headers FILE`"
        );
        Ok(Self { http: Http::new(&url)?, url, credentials })
    }

    /// A server's error may quote the key that it has refused, which the agent must not learn.
    fn without_credentials(&self, response: String) -> String {
        let is_error = |it: Object| it.has("error") || it.object("result").get("isError") == Some(true);
        if !Object::parse(&response).is_some_and(is_error) {
            return response;
        }
        let query: Vec<_> = self.url.query_pairs().map(|(_, value)| value).collect();
        let written =
            self.url.query().unwrap_or_default().split('&').filter_map(|it| Some(it.split_once('=')?.1));
        let words = self.credentials.words().chain(query.iter().map(AsRef::as_ref)).chain(written);
        words
            .filter(|word| word.len() >= SHORTEST_KEY)
            .fold(response, |text, key| text.replace(key, "[hidden]"))
    }

    /// Whether it runs on this machine, and so sees these files.
    pub(crate) fn is_local(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }
}

/// What the handshake of the versions before 2026-07-28 has settled.
#[derive(Clone, Default)]
struct Handshake {
    session: Option<String>,
    version: Option<String>,
    /// The client's `initialize`, with which a session that the server has lost is opened again.
    request: Option<Arc<str>>,
}

struct Connection {
    remote: Remote,
    events: mpsc::Sender<Event>,
    handshake: Mutex<Handshake>,
    reopening: tokio::sync::Mutex<()>,
    turns: Turns,
    closing: CancellationToken,
}

pub(super) async fn run(remote: Remote, Port { mut outgoing, events, ending }: Port) -> String {
    let (handshake, reopening, closing) = (Mutex::default(), Default::default(), ending.closing.clone());
    let connection =
        Arc::new(Connection { remote, events, handshake, reopening, turns: Turns::new(), closing });
    let relay = async {
        let mut requests = JoinSet::new();
        while let Some(Outgoing { line, request, _room: room }) = Port::next(&mut outgoing, &ending).await {
            while requests.try_join_next().is_some() {}
            match request {
                Some(sent) if sent.is_handshake => connection.clone().request(line, sent).await,
                Some(sent) => {
                    let request = connection.clone().request(line, sent);
                    requests.spawn(async move { (request.await, drop(room)) });
                }
                None => connection.notify(&line).await,
            }
        }
        requests.join_all().await;
    };
    tokio::select! {
        () = relay => {}
        () = ending.out_of_time() => {}
    }
    ending.closing.cancel();
    let handshake = connection.handshake.locked().clone();
    if handshake.session.is_some() {
        let _ = timeout(FAREWELL, connection.send(Method::DELETE, &handshake, &[], None)).await;
    }
    "the gateway has closed its connection to the MCP server".to_owned()
}

impl Connection {
    async fn request(self: Arc<Self>, line: String, sent: Sent) {
        let mut large = self.turns.for_response();
        let exchange = async {
            match sent.is_handshake {
                true => self.shake_hands(line.into(), sent.number).await,
                false => self.exchange(&line, &sent, &mut large).await,
            }
        };
        let event = match sent.dropped.run_until_cancelled(exchange).await {
            Some(Ok(response)) => {
                Event::Message(self.remote.without_credentials(response), Some(sent.number))
            }
            Some(Err(lost)) => Event::Lost(sent.number, lost),
            None => Event::Lost(sent.number, Lost::unanswered("the request was cancelled")),
        };
        let _ = self.events.send(event).await;
    }

    async fn exchange(
        self: &Arc<Self>,
        line: &str,
        sent: &Sent,
        large: &mut LargeMessage,
    ) -> Result<String, Lost> {
        let mut handshake = self.handshake.locked().clone();
        let mut response = self.send(Method::POST, &handshake, &sent.mirrors, Some(line)).await?;
        // A server that does not know the session has run nothing. A client on standard input cannot open another.
        if response.status() == StatusCode::NOT_FOUND
            && handshake.session.is_some()
            && sent.mirrors.is_empty()
        {
            handshake = self.reopen(&handshake, sent.number).await?;
            response = self.send(Method::POST, &handshake, &[], Some(line)).await?;
        }
        self.response_in(response, &handshake, sent.number, large).await
    }

    async fn shake_hands(self: &Arc<Self>, request: Arc<str>, number: u64) -> Result<String, Lost> {
        let exchange = async {
            let response = self.send(Method::POST, &Handshake::default(), &[], Some(&request)).await?;
            let session = response.headers().get(headers::SESSION).and_then(|id| id.to_str().ok());
            let mut handshake = Handshake { session: session.map(str::to_owned), ..Handshake::default() };
            let response =
                self.response_in(response, &handshake, number, &mut self.turns.for_response()).await?;
            if let Some(result) = Object::parse(&response).and_then(|it| it.get::<Object>("result")) {
                (handshake.version, handshake.request) =
                    (result.text("protocolVersion"), Some(request.clone()));
                *self.handshake.locked() = handshake.clone();
                let (connection, closing) = (self.clone(), self.closing.clone());
                tokio::spawn(closing.run_until_cancelled_owned(connection.listen(handshake)));
            }
            Ok(response)
        };
        let late = |_| Lost::unsent("the MCP server has not answered the handshake");
        timeout(PROMPT, exchange).await.map_err(late)?
    }

    async fn reopen(self: &Arc<Self>, lost: &Handshake, number: u64) -> Result<Handshake, Lost> {
        let _alone = self.reopening.lock().await;
        let is_still_lost = self.handshake.locked().session == lost.session;
        if let Some(request) = lost.request.clone().filter(|_| is_still_lost) {
            self.shake_hands(request, number).await.map_err(|lost| Lost::unsent(lost.why))?;
            self.notify(&Notification::new(INITIALIZED, Object::default()).to_line()).await;
        }
        Ok(self.handshake.locked().clone())
    }

    /// Sends what gets no answer.
    async fn notify(&self, line: &str) {
        let handshake = self.handshake.locked().clone();
        match timeout(PROMPT, self.send(Method::POST, &handshake, &[], Some(line))).await {
            Ok(Ok(response)) if response.status().is_success() => {}
            Ok(Ok(response)) => {
                tracing::warn!(status = %response.status(), "the MCP server refused a message")
            }
            Ok(Err(lost)) => tracing::warn!("{}", lost.why),
            Err(_) => tracing::warn!("the MCP server has not taken a message in time"),
        }
    }

    /// Relays what the server says outside any request, for as long as this session lasts and it offers a stream.
    async fn listen(self: Arc<Self>, handshake: Handshake) {
        let (mut stream, mut pause) = (EventStream::default(), RETRY);
        while handshake.session.is_some() && self.handshake.locked().session == handshake.session {
            match self.resume(&handshake, &mut stream).await {
                Ok(response) if is_event_stream(&response) => {
                    if let Err(lost) =
                        self.relay(response, &mut stream, None, &mut self.turns.for_response()).await
                    {
                        tracing::warn!("{}", lost.why);
                        stream = EventStream::default();
                    }
                    pause = stream.retry.unwrap_or(RETRY).clamp(RETRY, LONGEST_RETRY);
                }
                Ok(response) if !matches!(response.status().as_u16(), 400 | 409 | 429 | 500..) => return,
                Ok(_) | Err(_) => pause = LONGEST_RETRY.min(pause * 2),
            }
            sleep(pause).await;
        }
    }

    /// The JSON-RPC response in an HTTP response. The messages before it are relayed.
    async fn response_in(
        &self,
        mut response: Response,
        handshake: &Handshake,
        number: u64,
        large: &mut LargeMessage,
    ) -> Result<String, Lost> {
        if !is_event_stream(&response) {
            return whole(response, large).await;
        }
        let broken = || Lost::unanswered("the MCP server closed the connection before it answered");
        let (mut stream, mut failures) = (EventStream::default(), 0);
        loop {
            let before = stream.last_id.clone();
            if let Some(answer) = self.relay(response, &mut stream, Some(number), large).await? {
                return Ok(answer);
            }
            // A server may close a stream on purpose, and expect to be asked for the rest.
            failures = if stream.last_id == before { failures + 1 } else { 0 };
            response = loop {
                if stream.last_id.is_none() || failures > RESUMPTIONS {
                    return Err(broken());
                }
                sleep(stream.retry.unwrap_or(RETRY).min(LONGEST_RETRY)).await;
                match self.resume(handshake, &mut stream).await {
                    Ok(response) if is_event_stream(&response) => break response,
                    Ok(_) | Err(_) => failures += 1,
                }
            };
        }
    }

    /// Relays a stream until it ends, or until it gives the response to the request `within`.
    async fn relay(
        &self,
        mut response: Response,
        stream: &mut EventStream,
        within: Option<u64>,
        large: &mut LargeMessage,
    ) -> Result<Option<String>, Lost> {
        while let Ok(Some(chunk)) = response.chunk().await {
            large.hold(stream.unfinished_bytes() + chunk.len()).await?;
            for message in stream.read(&chunk).map_err(|TooLong| too_long())? {
                if within.is_some() && !Object::parse(&message).is_some_and(|it| it.has("method")) {
                    return Ok(Some(message));
                }
                let _ = self.events.send(Event::Message(message, within)).await;
            }
            large.hold(stream.unfinished_bytes()).await?;
        }
        Ok(None)
    }

    async fn resume(&self, handshake: &Handshake, stream: &mut EventStream) -> Result<Response, Lost> {
        stream.restart();
        let mut request = self.http_request(Method::GET, handshake, &[]);
        if let Some(id) = stream.last_id.as_ref().and_then(|id| id.parse().ok()) {
            request.headers_mut().insert("last-event-id", id);
        }
        self.remote.http.send(request).await.map_err(unreachable)
    }

    async fn send(
        &self,
        method: Method,
        handshake: &Handshake,
        mirrors: &[Mirror],
        body: Option<&str>,
    ) -> Result<Response, Lost> {
        let mut request = self.http_request(method, handshake, mirrors);
        if let Some(body) = body {
            request
                .headers_mut()
                .insert(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"));
            *request.body_mut() = Some(body.to_owned().into());
        }
        self.remote.http.send(request).await.map_err(unreachable)
    }

    fn http_request(&self, method: Method, handshake: &Handshake, mirrors: &[Mirror]) -> Request {
        let mut request = Request::new(method, self.remote.url.clone());
        *request.headers_mut() = self.remote.credentials.0.clone();
        let own = [
            ("accept", Some("application/json, text/event-stream".to_owned())),
            (headers::SESSION, handshake.session.clone().filter(|_| mirrors.is_empty())),
            (headers::VERSION, handshake.version.clone()),
        ];
        let mirrored = mirrors.iter().map(|(name, value)| (name.as_str(), Some(headers::encode(value))));
        for (name, value) in own.into_iter().chain(mirrored) {
            if let (Ok(name), Some(Ok(value))) =
                (name.parse::<header::HeaderName>(), value.map(|it| it.parse()))
            {
                let _ = request.headers_mut().try_insert(name, value);
            }
        }
        request
    }
}

fn is_event_stream(response: &Response) -> bool {
    let media_type = response.headers().get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok());
    response.status().is_success()
        && media_type.is_some_and(|it| it.to_ascii_lowercase().starts_with("text/event-stream"))
}

/// A body that is one JSON-RPC response. Any other is not passed on, since it may quote a credential.
async fn whole(mut response: Response, large: &mut LargeMessage) -> Result<String, Lost> {
    let status = response.status();
    if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        return Err(Lost::unsent(format!(
            "the MCP server refused the gateway's credentials ({status}); its operator sets them with `--headers`"
        )));
    }
    if status.is_redirection() {
        return Err(Lost::unsent(format!(
            "the MCP server redirects ({status}), which the gateway does not follow; give the final address as `--url`"
        )));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| unreachable(error.without_url().into()))? {
        if body.len() + chunk.len() > MESSAGE_BYTES {
            return Err(too_long());
        }
        large.hold(body.len() + chunk.len()).await?;
        body.extend_from_slice(&chunk);
    }
    let body = String::from_utf8_lossy(&body).into_owned();
    match Object::parse(&body).filter(|it| it.has("jsonrpc")).as_ref().and_then(Answer::of) {
        Some(_) => Ok(body),
        None => Err(Lost {
            why: format!("the MCP server answered with {status} and no JSON-RPC response"),
            may_have_run: !status.is_client_error(),
        }),
    }
}

fn too_long() -> Lost {
    Lost::unanswered(format!("the MCP server sent a message of more than {} MiB", MESSAGE_BYTES >> 20))
}

fn unreachable(error: BoxError) -> Lost {
    let error: &(dyn Error + 'static) = &*error;
    let cause = std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error);
    Lost {
        why: format!("cannot reach the MCP server: {cause}"),
        may_have_run: !error.downcast_ref::<reqwest::Error>().is_some_and(reqwest::Error::is_connect),
    }
}
