//! The ledger's public face. The work is done in the folders beside this file.

use std::path::Path;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use govledger_log::{Cosigned, SignedCheckpoint};
use govledger_model::{
    AnyResource, Assertion, Command, Company, CompanyId, CompanyPage, DamagedCompany, Digest, FeedItem,
    Forbidden, IssueToken, Key, KeySet, Kind, Paging, PrincipalId, Problem, Refusal, Seq, Signature,
    Timestamp, Verbatim,
};
use govledger_rules::Credential;
use govledger_store::Store;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use crate::auth::authenticator_label;
use crate::auth::bearer::Authenticator;
use crate::auth::sessions::Sessions;
use crate::auth::{capabilities, data_folder};
use crate::clock::SteadyClock;
use crate::company::gauges::Gauges;
use crate::company::peers::Peers;
use crate::company::registry::{Entry, Registry};
use crate::company::{background, create, witnessing};
use crate::integrity::anchors::Anchors;
use crate::integrity::witnessed::Witnessed;
use crate::metrics::Metrics;
use crate::quotas::{Holder, Quotas};
use crate::read::paging::Window;
use crate::shared::Shared;
use crate::write::submit::submit;
use crate::{
    Answer, Bearer, Config, Cursors, Damage, Error, Reading, Result, Seeds, Session, SessionKind, Share,
    Submission, admin, files,
};
use govledger_rules::Caller;

/// So many companies are loaded at once to list them.
const LOADED_AT_ONCE: usize = 4;
/// With less room than this, a disk counts as full. Small writes can still succeed there, in space that files hold.
const LEAST_FREE_BYTES: u64 = 16 << 20;

/// Every company of one store. Cheap to clone.
#[derive(Clone)]
pub struct Ledger {
    shared: Arc<Shared>,
    registry: Arc<Registry>,
    authenticator: Arc<Authenticator>,
    gauges: Arc<Gauges>,
    is_new: bool,
    _stops_tasks_with_the_last_clone: Arc<DropGuard>,
}

/// Opening, closing and health.
impl Ledger {
    /// Opens a ledger, and makes its folder, secrets and schema where they are missing.
    pub async fn open(config: Config) -> Result<Self> {
        let store = config.store()?;
        Self::open_with_store(config, store).await
    }

    /// The same, over a store that the caller has made.
    pub async fn open_with_store(config: Config, store: Store) -> Result<Self> {
        files::make_data_folder(&config.data_dir)?;
        admin::migrate_and_log(&store).await?;
        // A role that a migration has left without its rights should stop the start, not the first command.
        store.packed_chunk(CompanyId::default().0, 0, 1, govledger_store::Parts::All).await?;
        store.next_merge_step(CompanyId::default().0, 1).await?;
        let (master, is_new) = data_folder::open_key(&config.data_dir, &store).await?;
        // A log name that cannot be an origin should stop the start, not the first company.
        master.for_company(CompanyId::default()).signer(&config.first_origin(CompanyId::default()))?;
        let closing = CancellationToken::new();
        let shared = Arc::new(Shared {
            anchors: Anchors::new(&config.data_dir, master.clone()),
            clock: Arc::new(SteadyClock::new(Arc::clone(&config.clock))),
            quotas: Quotas::default(),
            metrics: Metrics::new(),
            witnessed: Witnessed::new(&config.data_dir),
            tasks: TaskTracker::new(),
            waits_ended: closing.child_token(),
            closing: closing.clone(),
            config,
            store,
            master,
        });
        admin::take_over(&shared.config.data_dir, &shared.store, &shared.master, &shared.anchors).await?;
        let peers = Peers::join(&shared).await?;
        let root_token =
            data_folder::open_root_token(&shared.config.data_dir, &shared.master, &shared.seeds()).await?;
        let authenticator = Arc::new(Authenticator::new(shared.master.clone(), &root_token));
        let registry = Arc::new(Registry::new(Arc::clone(&shared)));
        background::start(&registry, peers);
        Ok(Self {
            shared,
            registry,
            authenticator,
            gauges: Arc::default(),
            is_new,
            _stops_tasks_with_the_last_clone: Arc::new(closing.drop_guard()),
        })
    }

    /// Whether the master key was made just now.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// Answers the commands that wait, writes snapshots and anchors, compacts after an erasure, and lets go of the store.
    pub async fn close(&self) {
        let shared = &self.shared;
        self.registry.close();
        shared.tasks.close();
        shared.tasks.wait().await;
        if let Err(error) = shared.anchors.write().await {
            tracing::error!(%error, "the last anchors were not written");
        }
        if let Err(error) = shared.store.compact().await {
            tracing::error!(%error, "erased text may still be in the database's file");
        }
        shared.store.close().await;
    }

    /// Makes long polls answer now, and from now on.
    pub fn end_waits(&self) {
        self.shared.waits_ended.cancel();
    }

    /// Checks that the store answers and, after a failed write, that it takes writes again; and that the disk has
    /// room, and anchors reach it.
    pub async fn ready(&self) -> Result<()> {
        let shared = &self.shared;
        let unready = |detail| Err(Error::Deferred(Problem::new(503, "unavailable", detail).into(), 1));
        if shared.closing.is_cancelled() {
            return Err(Error::Closing);
        }
        if fs4::available_space(self.data_dir()).is_ok_and(|bytes| bytes < LEAST_FREE_BYTES) {
            return unready("The disk of the server's data folder is full: it has less than 16 MiB free.");
        }
        shared.store.check().await?;
        if shared.anchors.is_failing() && shared.anchors.write().await.is_err() {
            return unready(
                "The server cannot write to `anchors/` in its data folder. Its log has the cause.",
            );
        }
        Ok(())
    }

    /// Measures the metrics that describe what is stored. Call it before they are read.
    pub async fn refresh_metrics(&self) {
        self.gauges.refresh(&self.registry).await;
    }

    /// Adds the ledger's metrics to a registry.
    pub fn register_metrics(&self, registry: &mut prometheus_client::registry::Registry) {
        self.shared.metrics.register(registry);
    }

    /// Serves the followers' metrics with the ledger's own, also from a registry that exists already. Call it once.
    pub fn set_follower_metrics(&self, collector: impl prometheus_client::collector::Collector) {
        self.shared.metrics.of_followers.set(collector);
    }

    /// What the ledger's clock shows.
    pub fn now(&self) -> Timestamp {
        self.shared.now()
    }

    /// That clock, for whoever must not keep the ledger open.
    pub fn clock(&self) -> Arc<SteadyClock> {
        Arc::clone(&self.shared.clock)
    }

    /// The store.
    pub fn store(&self) -> &Store {
        &self.shared.store
    }

    /// The data folder.
    pub fn data_dir(&self) -> &Path {
        &self.shared.config.data_dir
    }

    /// A key that all servers with this master key share, and that serves no other purpose.
    pub fn server_key(&self, purpose: &str) -> [u8; 32] {
        self.shared.master.for_server(purpose)
    }

    /// Makes the secrets that servers share.
    pub fn seeds(&self) -> Seeds<'_> {
        self.shared.seeds()
    }

    /// How far the follower of this name, such as a webhook, has come in each log.
    pub fn cursors<'a>(&'a self, name: &'a str) -> Cursors<'a> {
        Cursors { store: self.store(), master: &self.shared.master, folder: &self.shared.anchors.state, name }
    }

    /// The key that signs a company's webhooks.
    pub fn webhook_key(&self, company: CompanyId) -> [u8; 32] {
        self.shared.master.for_company(company).webhooks
    }
}

/// Tokens and sessions.
impl Ledger {
    /// Recognizes a token. `company` is the one that the request names, if it names one.
    pub fn identify(&self, token: &str, company: Option<CompanyId>) -> Result<Bearer> {
        self.authenticator.identify(token, company)
    }

    /// Refuses any token but root's.
    pub fn require_root(&self, token: &str) -> Result<()> {
        self.authenticator.require_root(token)
    }

    /// Root's credential, for the operator's own tasks in this process.
    pub fn root(&self, company: CompanyId) -> Bearer {
        Bearer::root(company)
    }

    /// Checks that the credential is live.
    pub async fn authenticate(&self, bearer: &Bearer) -> Result<()> {
        self.read(bearer).await.map(drop)
    }

    /// The public key of a company's run capabilities.
    pub async fn capability_keys(&self, company: CompanyId) -> Result<KeySet> {
        Ok(capabilities::key_set(&self.registry.load(company).await?.company.keys))
    }

    /// Begins a browser session for a person's live token.
    pub async fn begin_session(&self, bearer: &Bearer, kind: SessionKind) -> Result<Session> {
        let is_person = self.read(bearer).await?.me().await?.principal.kind == Kind::Human;
        let (Credential::Token(token_hash), true) = (&*bearer.credential, is_person) else {
            return Err(Refusal::from(Forbidden::InteractiveTokenRequired).into());
        };
        self.sessions(kind).begin(bearer.company(), *token_hash).await
    }

    /// Begins a browser session for the person whose passkey signed the statement of a sign-in.
    pub async fn sign_in(
        &self,
        (company, person): (CompanyId, PrincipalId),
        credential_id: &str,
        (statement, assertion): (Verbatim, Assertion),
    ) -> Result<Session> {
        let anonymous = Bearer::new(company, Credential::Token(Digest::default()));
        let current = self.company_of(&anonymous).await?.company.current().await?;
        let is_it = |key: &&Key| {
            key.public_key.passkey.as_ref().is_some_and(|it| *it.credential_id == *credential_id)
        };
        let key = current
            .state()
            .keys
            .held_by(person)
            .map(|it| &it.key)
            .find(is_it)
            .ok_or(Refusal::Unauthenticated)?;
        let signature =
            Signature { key: key.fingerprint.clone(), statement, ssh: None, webauthn: Some(assertion) };
        let bearer = Bearer::new(company, Credential::Passkey(signature.into()));
        let command = Command::IssueToken(IssueToken { principal_id: Some(person), ..IssueToken::default() });
        let AnyResource::Token(token) = self.execute(&bearer, command.into()).await?.body.resource else {
            return Err(Error::internal("a sign-in gave no token"));
        };
        let hash = govledger_rules::token_hash(token.token.as_deref().unwrap_or_default());
        self.sessions(SessionKind::Cookie).begin(company, hash).await
    }

    /// The token that a live session stands for. A link is used up by this.
    pub async fn identify_session(&self, secret: &str, kind: SessionKind) -> Result<Bearer> {
        self.sessions(kind).identify(secret).await
    }

    /// Ends the session of a cookie, on every server.
    pub async fn end_session(&self, secret: &str) -> Result<()> {
        self.sessions(SessionKind::Cookie).end(secret).await
    }

    fn sessions(&self, kind: SessionKind) -> Sessions<'_> {
        Sessions { store: self.store(), master: &self.shared.master, kind, now: self.now() }
    }
}

/// Room for large requests and answers.
impl Ledger {
    /// Waits until the caller may hold a body of this size. A credential that is not live gets no room.
    pub async fn room_for_body(&self, bearer: &Bearer, bytes: usize) -> Result<Share> {
        self.shared.quotas.bodies.take(self.holder(bearer).await?, bytes).await
    }

    /// Room for an answer until it is sent, if there is some now. None is needed for a credential that has just ended.
    pub async fn room_for_answer(&self, bearer: &Bearer, bytes: usize) -> Result<Option<Share>> {
        let Ok(holder) = self.holder(bearer).await else { return Ok(None) };
        self.shared.quotas.answers.try_take(holder, bytes).map(Some)
    }

    /// Whose credential it is. The latest known state will do, since nothing is allowed by it.
    async fn holder(&self, bearer: &Bearer) -> Result<Holder> {
        if bearer.is_root() {
            return Ok(Holder::root(bearer.company()));
        }
        let loaded = self.company_of(bearer).await?.company;
        if let Some(tip) = loaded.latest()
            && let Ok(caller) = Caller::new(&tip.chain.state, &bearer.credential, self.now())
        {
            return Ok(Holder::of(&caller));
        }
        Ok(Holder::of(&loaded.current().await?.caller(bearer)?))
    }
}

/// Commands and reads.
impl Ledger {
    /// Decides a command and records it, or its refusal. It returns only once that is durable.
    ///
    /// Dropping the future does not withdraw the command: it is carried out wholly, or not at all.
    pub async fn execute(&self, bearer: &Bearer, submission: Submission) -> Result<Answer> {
        let Entry { company, queue, .. } = self.company_of(bearer).await?;
        let only_restricts = submission.command.operation().only_restricts;
        let is_enrolment = matches!(submission.command, Command::EnrolTotp);
        let submitted = submit(Arc::clone(&company), &queue, bearer, submission);
        if is_enrolment {
            return Box::pin(async { Ok(self.with_label(bearer, submitted.await?).await) }).await;
        }
        if !only_restricts {
            return submitted.await;
        }
        let is_no_model = |by: &Caller<'_>| by.principal().is_none_or(|it| it.kind != Kind::Model);
        Box::pin(company.insisting(bearer, is_no_model, submitted)).await
    }

    /// The secret is given only this once, so a failure to read the names must not cost it.
    async fn with_label(&self, bearer: &Bearer, mut answer: Answer) -> Answer {
        if let AnyResource::Enrolment(enrolment) = &mut answer.body.resource
            && let Some(uri) = &mut enrolment.otpauth_uri
            && let Ok(me) = async { self.read(bearer).await?.me().await }.await
            && let Some(labelled) = authenticator_label::labelled(uri, &me)
        {
            *uri = labelled;
        }
        answer
    }

    /// Authenticates, and opens the company with every commit that any server has answered.
    pub async fn read(&self, bearer: &Bearer) -> Result<Reading> {
        let company = self.company_of(bearer).await?.company;
        // A person reads before they flag, and a read waits for the timers that are due.
        let is_person = |by: &Caller<'_>| by.principal().is_some_and(|it| it.kind == Kind::Human);
        company.insisting(bearer, is_person, Reading::open(Arc::clone(&company), bearer)).await
    }

    /// Creates a company. The command must be [`CreateCompany`](govledger_model::Command::CreateCompany).
    pub async fn create_company(&self, root_token: &str, submission: Submission) -> Result<Answer> {
        self.require_root(root_token)?;
        create::create_company(&self.shared, submission).await
    }

    /// The id of every company in the store, in order.
    pub async fn company_ids(&self) -> Result<Vec<CompanyId>> {
        Ok(self.shared.store.companies().await?.into_iter().map(|(company, _)| company.into()).collect())
    }

    /// The companies. One whose log does not verify has nothing that could be shown but its damage. If that
    /// is all of them, it fails, since an empty list would say that there are none.
    pub async fn companies(&self, root_token: &str, paging: &Paging) -> Result<CompanyPage> {
        self.require_root(root_token)?;
        let ids = Window::new(paging)?
            .select(self.company_ids().await?.into_iter().map(|id| (id, id)))
            .into_whole_page();
        let shown =
            stream::iter(ids.items.clone()).map(|id| self.undamaged_company(id)).buffered(LOADED_AT_ONCE);
        let items: Vec<_> = shown.try_collect().await?;
        let is_whole_list = paging.cursor.is_none() && ids.next_cursor.is_none();
        if let Some(Err(damage)) = items.first().filter(|_| is_whole_list && items.iter().all(Result::is_err))
        {
            return Err(damage.clone().into());
        }
        let mut page = CompanyPage { next_cursor: ids.next_cursor, ..CompanyPage::default() };
        for (id, item) in ids.items.into_iter().zip(items) {
            match item.map_err(|damage| Error::from(damage).problem()) {
                Ok(company) => page.items.push(company),
                Err(Problem { code, detail, .. }) => page.damaged.push(DamagedCompany { id, code, detail }),
            }
        }
        Ok(page)
    }

    /// The next page of the whole feed, for webhooks: each item with the time of its event.
    pub async fn whole_feed(&self, company: CompanyId, after: Seq) -> Result<Vec<(FeedItem, Timestamp)>> {
        self.read(&self.root(company)).await?.whole_feed(after).await
    }

    /// The next events of a company that `is_wanted` passes, in words, for the operator's own followers.
    pub async fn whole_activity(
        &self,
        company: CompanyId,
        after: Seq,
        is_wanted: impl Fn(&govledger_model::Event) -> bool,
    ) -> Result<govledger_model::ActivityPage> {
        self.read(&self.root(company)).await?.whole_activity(after, is_wanted).await
    }

    /// The cosigned checkpoints that are kept, of any epoch. This does not load the company.
    pub async fn cosigned(&self, company: CompanyId) -> Result<Cosigned> {
        self.shared.witnessed.read(company).await
    }

    /// Keeps cosigned checkpoints durably, in place of those before.
    pub async fn keep_cosigned(&self, company: CompanyId, cosigned: &Cosigned) -> Result<()> {
        self.shared.witnessed.write(company, cosigned).await
    }

    /// Whether a checkpoint from a witness proves that the log has lost events. If so, the company is rolled back.
    pub async fn proves_loss(&self, company: CompanyId, witnessed: &SignedCheckpoint) -> Result<bool> {
        witnessing::proves_loss(&self.registry, company, witnessed).await
    }

    /// Counts a witness's claim to another history, for which it showed no checkpoint of this server.
    pub fn count_unproven_witness_claim(&self) {
        self.shared.metrics.unproven_witness_claims.inc();
    }

    async fn company_of(&self, bearer: &Bearer) -> Result<Entry> {
        self.registry.load(bearer.company()).await.map_err(|error| bearer.hide_company(error))
    }

    async fn undamaged_company(&self, id: CompanyId) -> Result<Result<Company, Damage>> {
        match self.read(&self.root(id)).await?.company().await {
            Err(Error::Damaged(damage)) => Ok(Err(damage)),
            company => company.map(Ok),
        }
    }
}
