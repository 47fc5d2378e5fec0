//! Matches a server's messages with the requests that they belong to.
//!
//! Each request goes out under an id of the gateway's. So clients that share a server cannot collide, and the
//! gateway can ask questions of its own.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use serde_json::value::RawValue;
use tokio::{
    sync::{Semaphore, mpsc, oneshot},
    task::JoinHandle,
};
use tokio_util::sync::CancellationToken;

use super::{Ending, Event, Lost, Outgoing, Port, Sent, Server};
use crate::gateway::{
    Locked,
    backlog::{Backlog, Outlet, Share},
    protocol::{
        headers::{self, Mirror},
        json::Object,
        lines::MESSAGE_BYTES,
        message::{
            self, Answer, CANCELLED, INITIALIZE, Id, LISTEN, Message, Notification, PROGRESS, Request,
        },
    },
};

const ID_PREFIX: &str = "govledger-";
const RESPONSE_MEMBERS: [&str; 3] = ["jsonrpc", "result", "error"];
const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
/// How much may wait for a server that does not read. Each message counts as at least a kibibyte.
const QUEUE_BYTES: usize = 2 * MESSAGE_BYTES;

/// The client's request that a request to the server stands for.
#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) id: Id,
    pub(crate) outlet: Outlet,
    /// The progress that the gateway has reported itself. Progress must rise, so the server's is added to it.
    pub(crate) progress: u32,
    /// Takes the answer's share of the backlog.
    pub(crate) share: Arc<Mutex<Share>>,
}

struct Route {
    origin: Option<Origin>,
    is_subscription: bool,
    answer: oneshot::Sender<Result<Answer, Lost>>,
}

#[derive(Default)]
struct Routes {
    open: BTreeMap<u64, Route>,
    count: u64,
    /// Why the connection has ended.
    end: Option<String>,
}

pub(crate) struct Link {
    outgoing: mpsc::UnboundedSender<Outgoing>,
    room: Arc<Semaphore>,
    routes: Mutex<Routes>,
    is_remote: bool,
}

/// What comes from the server.
pub(crate) struct Incoming {
    link: Arc<Link>,
    events: mpsc::Receiver<Event>,
    backlog: Backlog,
    connection: JoinHandle<String>,
}

/// What a server says that is no response.
pub(crate) enum Unasked {
    Request(Request),
    Notification(Notification),
}

/// A request that the server has yet to answer.
pub(crate) struct Exchange {
    link: Arc<Link>,
    number: u64,
    answer: oneshot::Receiver<Result<Answer, Lost>>,
    dropped: CancellationToken,
    cancels_by_hanging_up: bool,
}

impl Link {
    pub(crate) fn open(server: &Server, ending: Ending) -> Result<(Arc<Self>, Incoming)> {
        let ((sender, outgoing), (events, receiver)) = (mpsc::unbounded_channel(), mpsc::channel(1));
        let backlog = Backlog::new(ending.clone());
        let connection = server.start(Port { outgoing, events, ending })?;
        let link = Arc::new(Self {
            outgoing: sender,
            room: Arc::new(Semaphore::new(QUEUE_BYTES)),
            routes: Mutex::default(),
            is_remote: matches!(server, Server::Remote(_)),
        });
        Ok((link.clone(), Incoming { link, events: receiver, backlog, connection }))
    }

    /// Sends a request. Those that are started one after the other reach a process in that order.
    pub(crate) fn start(
        self: &Arc<Self>,
        method: &str,
        mut params: Object,
        origin: Option<Origin>,
        argument_mirrors: Vec<Mirror>,
    ) -> Exchange {
        let (sender, answer) = oneshot::channel();
        let (number, end) = {
            let mut routes = self.routes.locked();
            routes.count += 1;
            let (number, is_subscription) = (routes.count, method == LISTEN);
            routes.open.insert(number, Route { origin: origin.clone(), is_subscription, answer: sender });
            (number, routes.end.clone())
        };
        // The token holds all that is needed to turn it back, since a task reports progress after its request's end.
        params.edit("_meta", |meta| {
            if let Some((token, origin)) = Id::of(meta, "progressToken").zip(origin) {
                meta.set("progressToken", &format!("{number}:{}:{}", origin.progress, token.written()));
            }
        });
        let mut mirrors = headers::of_request(method, &params);
        let is_stateless = !mirrors.is_empty();
        mirrors.extend(argument_mirrors.into_iter().filter(|_| is_stateless));
        let dropped = CancellationToken::new();
        let sent = Sent { number, is_handshake: method == INITIALIZE, mirrors, dropped: dropped.clone() };
        let line = message::envelope(method, &params).with("id", &format!("{ID_PREFIX}{number}")).to_line();
        if let Err(why) = end.map_or_else(|| self.queue(line, Some(sent)), Err) {
            self.resolve(number, Err(Lost::unsent(why)));
        }
        Exchange {
            link: self.clone(),
            number,
            answer,
            dropped,
            cancels_by_hanging_up: self.is_remote && is_stateless,
        }
    }

    /// Asks a question of the gateway's own.
    pub(crate) async fn ask(self: &Arc<Self>, method: &str, params: Object) -> Result<Answer, Lost> {
        self.start(method, params, None, Vec::new()).answer().await
    }

    /// Sends a notification or a response.
    pub(crate) fn send(&self, line: String) {
        if let Err(why) = self.queue(line, None) {
            tracing::warn!("dropped a message: {why}");
        }
    }

    /// The outlets of the client's requests that the server is working on, oldest first.
    pub(crate) fn busy_outlets(&self) -> Vec<Outlet> {
        let routes = self.routes.locked();
        let origins =
            routes.open.values().filter(|it| !it.is_subscription).filter_map(|it| it.origin.as_ref());
        origins.map(|it| it.outlet.clone()).filter(|outlet| !outlet.is_closed()).collect()
    }

    fn queue(&self, line: String, request: Option<Sent>) -> Result<(), String> {
        let room = self
            .room
            .clone()
            .try_acquire_many_owned(u32::try_from(line.len().max(1 << 10)).unwrap_or(u32::MAX));
        let room = room.map_err(|_| "the MCP server does not keep up with its input")?;
        let queued = self.outgoing.send(Outgoing { line, request, _room: room });
        queued.map_err(|_| "the connection to the MCP server has ended".to_owned())
    }

    fn resolve(&self, number: u64, mut answer: Result<Answer, Lost>) {
        let Some(route) = self.routes.locked().open.remove(&number) else { return };
        if let (Ok(Answer::Result(result)), Some(origin), true) =
            (&mut answer, &route.origin, route.is_subscription)
        {
            result.edit("_meta", |meta| meta.set(SUBSCRIPTION_KEY, &origin.id));
        }
        let _ = route.answer.send(answer);
    }

    /// The same for what the server has sent, which counts until the client has read it.
    fn answer(&self, number: u64, answer: Result<Answer, Lost>, share: Share) {
        if let Some(origin) = self.origin(number) {
            *origin.share.locked() = share;
        }
        self.resolve(number, answer);
    }

    fn lose_all(&self, why: &str) {
        for route in std::mem::take(&mut self.routes.locked().open).into_values() {
            let _ = route.answer.send(Err(Lost::unanswered(why)));
        }
    }

    fn origin(&self, number: u64) -> Option<Origin> {
        self.routes.locked().open.get(&number)?.origin.clone()
    }

    /// Gives a notification the client's ids back, and returns the request that it belongs to.
    fn restore(&self, Notification { method, params }: &mut Notification) -> Option<u64> {
        if method == PROGRESS {
            let token = params.text("progressToken")?;
            let (number, rest) = token.split_once(':')?;
            let (offset, original) = rest.split_once(':')?;
            params.set("progressToken", &RawValue::from_string(original.to_owned()).ok()?);
            let offset = offset.parse::<f64>().ok().filter(|offset| *offset > 0.0);
            for name in ["progress", "total"] {
                params
                    .get::<f64>(name)
                    .zip(offset)
                    .inspect(|(value, offset)| params.set(name, &(value + offset)));
            }
            return number.parse().ok();
        }
        let cancelled =
            Id::of(params, "requestId").filter(|_| method == CANCELLED).as_ref().and_then(number_of);
        let subscription = Id::of(&params.object("_meta"), SUBSCRIPTION_KEY).as_ref().and_then(number_of);
        let number = cancelled.or(subscription)?;
        let id = self.origin(number)?.id;
        cancelled.inspect(|_| params.set("requestId", &id));
        subscription.inspect(|_| params.edit("_meta", |meta| meta.set(SUBSCRIPTION_KEY, &id)));
        Some(number)
    }
}

impl Incoming {
    /// Hands each response to its exchange, and returns the next other message, with the outlet of its request if
    /// that is known. None when the connection has ended.
    pub(crate) async fn next(&mut self) -> Option<(Unasked, Option<Outlet>, Share)> {
        loop {
            let event = self.events.recv().await?;
            let share = match &event {
                Event::Message(text, _) => self.backlog.reserve(text.len()).await,
                Event::TooLong(_) | Event::Lost(..) => None,
            };
            let (message, number) = match event {
                Event::Message(text, within) => match (Message::parse(&text), within) {
                    (Some(Message::Request(request)), _) => (Unasked::Request(request), within),
                    (Some(Message::Notification(mut notification)), _) => {
                        let number = self.link.restore(&mut notification).or(within);
                        (Unasked::Notification(notification), number)
                    }
                    (Some(Message::Response(id, answer)), _) => {
                        within
                            .or_else(|| number_of(&id))
                            .inspect(|number| self.link.answer(*number, Ok(answer), share));
                        continue;
                    }
                    (None, _) => {
                        self.unreadable(&text, within, share);
                        continue;
                    }
                },
                Event::TooLong(fragment) => {
                    let why =
                        format!("the MCP server sent a message of more than {} MiB", MESSAGE_BYTES >> 20);
                    match Id::in_fragment(&String::from_utf8_lossy(&fragment)).as_ref().and_then(number_of) {
                        Some(number) => self.link.resolve(number, Err(Lost::unanswered(why))),
                        // It may answer any open request, which would then wait for ever.
                        None => self.link.lose_all(&why),
                    }
                    continue;
                }
                Event::Lost(number, lost) => {
                    self.link.resolve(number, Err(lost));
                    continue;
                }
            };
            let outlet = number.and_then(|number| self.link.origin(number)).map(|it| it.outlet);
            return Some((message, outlet, share));
        }
    }

    /// Fails what is still open, and says why the connection has ended.
    pub(crate) async fn finish(self) -> String {
        drop(self.events);
        let why = self.connection.await.unwrap_or_else(|error| error.to_string());
        self.link.routes.locked().end = Some(why.clone());
        self.link.lose_all(&why);
        why
    }

    fn unreadable(&self, text: &str, within: Option<u64>, share: Share) {
        let quoted = || text.split_once(&format!("\"{ID_PREFIX}"))?.1.split_once('"')?.0.parse().ok();
        let object = Object::parse(text);
        // A server that logs JSON to its output may quote the id of a request that it is still working on.
        let is_log = |object: &Object| {
            !object.has("id") || !object.names().any(|name| RESPONSE_MEMBERS.contains(&name))
        };
        let may_answer = text.trim_start().starts_with('{') && !object.as_ref().is_some_and(is_log);
        let Some(number) = within.or_else(|| may_answer.then(quoted)?) else {
            return tracing::warn!("dropped a line of the MCP server's that is no JSON-RPC message");
        };
        // Over HTTP, an error may come without its request's id.
        let answer = object.as_ref().and_then(Answer::of);
        self.link.answer(
            number,
            answer.ok_or_else(|| Lost::unanswered("the MCP server's answer is not JSON-RPC")),
            share,
        );
    }
}

impl Exchange {
    /// It may be awaited again if it was dropped before its end.
    pub(crate) async fn answer(&mut self) -> Result<Answer, Lost> {
        (&mut self.answer).await.unwrap_or_else(|_| Err(Lost::unanswered("the MCP server has gone")))
    }

    /// Asks the server to stop. It may still answer.
    pub(crate) fn cancel(&self) {
        if self.cancels_by_hanging_up {
            return self.dropped.cancel();
        }
        let params = Object::default().with("requestId", &format!("{ID_PREFIX}{}", self.number));
        self.link.send(Notification::new(CANCELLED, params).to_line());
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.dropped.cancel();
        self.link.routes.locked().open.remove(&self.number);
    }
}

fn number_of(id: &Id) -> Option<u64> {
    id.text()?.strip_prefix(ID_PREFIX)?.parse().ok()
}
