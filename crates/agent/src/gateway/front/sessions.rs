//! The sessions of the HTTP front: whose they are, how many, and for how long.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::http::StatusCode;
use govledger_client::Client;
use govledger_model::{PrincipalId, TokenId};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    time::sleep,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::responses::Rejection;
use crate::gateway::{
    Listening, Locked, Options,
    backlog::Queued,
    session::{Front, Session},
};

/// The HTTP requests that one agent may have open.
const REQUESTS_PER_AGENT: usize = 128;
/// The messages that are kept for a client that is not listening.
const BACKLOG: usize = 16;
/// How often a session's token is checked, so that no open stream outlives it.
const TOKEN_CHECK_INTERVAL: Duration = Duration::from_secs(30);
/// How long running calls have once the gateway is told to stop. Service managers wait 30 seconds or more.
const LAST_CALLS: Duration = Duration::from_secs(20);

/// Whom the ledger has recognized.
pub(super) struct Agent {
    pub(super) id: PrincipalId,
    pub(super) token: TokenId,
    /// With the agent's token.
    pub(super) ledger: Client,
}

/// A session belongs to the token that opened it, so its id alone is worth nothing. The requests of a token that
/// come without a handshake share the session that has no id.
type Key = (TokenId, Option<String>);

pub(super) struct Entry {
    pub(super) id: Option<String>,
    pub(super) session: Arc<Session>,
    /// What belongs to no request, and what ends the stream that has it now.
    pub(super) general: tokio::sync::Mutex<mpsc::Receiver<Queued>>,
    pub(super) listener: Mutex<CancellationToken>,
    agent: PrincipalId,
    usage: Mutex<Usage>,
}

struct Usage {
    open_requests: usize,
    last: Instant,
}

/// A session is not idle while one of these lives.
pub(super) struct InUse(pub(super) Arc<Entry>);

/// How much of something each agent holds.
#[derive(Default)]
struct Shares(Mutex<HashMap<PrincipalId, Arc<Semaphore>>>);

impl Shares {
    fn take(&self, agent: &Agent, most: usize) -> Option<OwnedSemaphorePermit> {
        let mut shares = self.0.locked();
        shares.retain(|_, share| Arc::strong_count(share) > 1);
        shares
            .entry(agent.id)
            .or_insert_with(|| Arc::new(Semaphore::new(most)))
            .clone()
            .try_acquire_owned()
            .ok()
    }
}

pub(super) struct Sessions {
    options: Arc<Options>,
    listening: Listening,
    entries: Mutex<HashMap<Key, Arc<Entry>>>,
    requests: Shares,
    servers: Shares,
    stopping: CancellationToken,
    living: TaskTracker,
}

impl Sessions {
    pub(super) fn new(options: Arc<Options>, listening: Listening) -> Arc<Self> {
        let (entries, requests, servers, stopping, living) = Default::default();
        Arc::new(Self { options, listening, entries, requests, servers, stopping, living })
    }

    /// A place among the agent's open requests.
    pub(super) fn admit(&self, agent: &Agent) -> Result<OwnedSemaphorePermit, Rejection> {
        self.requests.take(agent, REQUESTS_PER_AGENT).ok_or_else(|| {
            Rejection::new(
                StatusCode::TOO_MANY_REQUESTS,
                format!("this agent has {REQUESTS_PER_AGENT} requests open; wait for one"),
            )
        })
    }

    pub(super) fn find(&self, agent: &Agent, id: &str) -> Result<InUse, Rejection> {
        let entries = self.entries.locked();
        let entry =
            entries.get(&(agent.token, Some(id.to_owned()))).filter(|entry| !entry.session.is_closing());
        let unknown = || {
            Rejection::new(StatusCode::NOT_FOUND, "this token has no such session; send `initialize` again")
        };
        entry.map(InUse::of).ok_or_else(unknown)
    }

    /// A new session with an id, or the token's one without.
    pub(super) fn open(self: &Arc<Self>, agent: &Agent, front: Front) -> Result<InUse, Rejection> {
        let id = (front == Front::HttpSession).then(random_id).transpose()?;
        let (key, mut entries) = ((agent.token, id.clone()), self.entries.locked());
        entries.retain(|_, entry| !entry.session.is_closing());
        if let Some(entry) = entries.get(&key) {
            return Ok(InUse::of(entry));
        }
        // A session that is closing still has its server, so an agent must not open them faster than they end.
        let share = self.servers.take(agent, 2 * self.listening.sessions_per_agent).ok_or_else(|| {
            Rejection::new(
                StatusCode::TOO_MANY_REQUESTS,
                "this agent's last sessions are still closing; try again",
            )
        })?;
        self.make_room(&entries, agent)?;
        let (outlet, general) = mpsc::channel(BACKLOG);
        let session =
            Session::open(agent.ledger.clone(), self.options.clone(), front, outlet, &self.stopping);
        let session = session.map_err(|error| {
            tracing::warn!("{error:#}");
            Rejection::new(
                StatusCode::BAD_GATEWAY,
                "the MCP server does not start; the gateway's log says why",
            )
        })?;
        let entry = Arc::new(Entry {
            id,
            session,
            general: general.into(),
            listener: Mutex::default(),
            agent: agent.id,
            usage: Mutex::new(Usage { open_requests: 0, last: Instant::now() }),
        });
        entries.insert(key.clone(), entry.clone());
        let in_use = InUse::of(&entry);
        let kept = self.clone().keep(key, entry, agent.ledger.clone());
        self.living.spawn(async move { (kept.await, drop(share)) });
        Ok(in_use)
    }

    /// Many clients never end a session, so an agent's longest idle one gives way to its next. Another's never does.
    fn make_room(&self, entries: &HashMap<Key, Arc<Entry>>, agent: &Agent) -> Result<(), Rejection> {
        let Listening { sessions, sessions_per_agent, .. } = self.listening;
        if self.living.len() >= 2 * sessions {
            let why = "too many sessions are still closing; try again";
            return Err(Rejection::new(StatusCode::SERVICE_UNAVAILABLE, why));
        }
        let own: Vec<_> = entries.values().filter(|entry| entry.agent == agent.id).collect();
        if own.len() < sessions_per_agent && entries.len() < sessions {
            return Ok(());
        }
        match own.iter().filter_map(|entry| Some((entry.idle_time()?, entry))).max_by_key(|(idle, _)| *idle) {
            Some((_, entry)) => {
                entry.session.close();
                Ok(())
            }
            None if own.len() >= sessions_per_agent => Err(Rejection::new(
                StatusCode::TOO_MANY_REQUESTS,
                format!("this agent has {sessions_per_agent} busy sessions; end one"),
            )),
            None => Err(Rejection::new(
                StatusCode::SERVICE_UNAVAILABLE,
                format!("the gateway has {sessions} sessions; its operator can raise `--max-sessions`"),
            )),
        }
    }

    /// Ends a session that is idle or whose token has ended, and forgets one that is over.
    async fn keep(self: Arc<Self>, key: Key, entry: Arc<Entry>, ledger: Client) {
        let expire = async {
            let limit = self.listening.idle;
            while let Some(left) = limit.checked_sub(entry.idle_time().unwrap_or_default()) {
                sleep(left).await;
            }
        };
        let lose_token = async {
            sleep(TOKEN_CHECK_INTERVAL).await;
            while !ledger.me().await.is_err_and(|error| error.problem().is_some_and(|it| it.status == 401)) {
                sleep(TOKEN_CHECK_INTERVAL).await;
            }
        };
        tokio::select! {
            () = expire => {}
            () = lose_token => {}
            _ = entry.session.ended() => {}
        }
        entry.session.close();
        if let Some(why) = entry.session.ended().await {
            tracing::warn!(agent = %entry.agent, "a session has ended: {why}");
        }
        let mut entries = self.entries.locked();
        if entries.get(&key).is_some_and(|present| Arc::ptr_eq(present, &entry)) {
            entries.remove(&key);
        }
    }

    /// Lets the calls that are running finish, and then ends every session.
    pub(super) async fn end(&self) {
        let is_busy = || self.entries.locked().values().any(|entry| entry.session.is_busy());
        let began = Instant::now();
        while is_busy() && began.elapsed() < LAST_CALLS {
            sleep(Duration::from_millis(50)).await;
        }
        self.stopping.cancel();
        self.living.close();
        self.living.wait().await;
    }
}

impl Entry {
    /// None while a request is open.
    fn idle_time(&self) -> Option<Duration> {
        let usage = self.usage.locked();
        (usage.open_requests == 0).then(|| usage.last.elapsed())
    }
}

impl InUse {
    fn of(entry: &Arc<Entry>) -> Self {
        entry.usage.locked().open_requests += 1;
        Self(entry.clone())
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        let mut usage = self.0.usage.locked();
        *usage = Usage { open_requests: usage.open_requests - 1, last: Instant::now() };
    }
}

fn random_id() -> Result<String, Rejection> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| Rejection::new(StatusCode::SERVICE_UNAVAILABLE, error.to_string()))?;
    Ok(hex::encode(bytes))
}
