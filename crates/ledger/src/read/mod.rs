//! Reads. A [`Reading`] is a company as one caller may see it, as of one commit, and `topics` has its methods.
//!
//! Authority and open work come from the state that the company's writer has published. Finished work comes from
//! its events, lists of it from the views, and text from the text records.

pub(crate) mod current;
mod descriptions;
mod feed_rows;
mod fill;
pub(crate) mod finished_work;
pub(crate) mod loaded;
pub(crate) mod paging;
mod presence;
pub(crate) mod tallies;
pub(crate) mod texts;
pub(crate) mod topics;
mod views;

use std::fmt::Display;
use std::sync::Arc;

use govledger_model::{ApiResource, CompanyId, EventId, Forbidden, Page, Refusal, Seq, Timestamp, Validity};
use govledger_projections::{Record, State, apply_command};
use govledger_rules::Caller;
use govledger_store::{EventFilter, Reader};
use serde::Serialize;
use tokio::time::Instant;
use uuid::Uuid;

use self::current::Current;
use self::loaded::LoadedCompany;
use self::paging::Selection;
use self::texts::Texts;
use crate::integrity::hash_chain::parse_event;
use crate::quotas::Holder;
use crate::{Bearer, Damage, Error, Result, Share};

/// A company as of its latest commit, seen by one caller. What that caller may not see is not found.
///
/// It does not follow later commits, so make a new one for each request.
#[derive(Clone)]
pub struct Reading {
    bearer: Bearer,
    company: Arc<LoadedCompany>,
    /// Only root gets to read a damaged company, and then only its log.
    current: Result<Current, Damage>,
    now: Timestamp,
}

/// The thing, if it exists and passes the test of who sees it.
fn visible<T>(thing: Option<T>, sees: impl FnOnce(&T) -> bool) -> Result<T> {
    Ok(thing.filter(sees).ok_or(Refusal::NotFound)?)
}

impl Reading {
    /// Authenticates, and opens the company with every commit that any server has answered.
    pub(crate) async fn open(company: Arc<LoadedCompany>, bearer: &Bearer) -> Result<Self> {
        match Arc::clone(&company).current().await {
            Err(Error::Damaged(damage)) if bearer.is_root() => {
                Ok(Self { bearer: bearer.clone(), now: company.shared.now(), company, current: Err(damage) })
            }
            current => Self::of(current?, bearer),
        }
    }

    fn of(current: Current, bearer: &Bearer) -> Result<Self> {
        let (company, now) = (Arc::clone(&current.company), current.now());
        Caller::new(current.state(), &bearer.credential, now)?;
        Ok(Self { bearer: bearer.clone(), company, current: Ok(current), now })
    }

    /// The company that it reads.
    pub fn company_id(&self) -> CompanyId {
        self.company.id()
    }

    /// The last event that it includes. 0 for a damaged company.
    pub fn sequence(&self) -> Seq {
        self.current.as_ref().map_or(0, |current| current.head().size)
    }

    fn current(&self) -> Result<&Current> {
        self.current.as_ref().map_err(|damage| damage.clone().into())
    }

    fn state(&self) -> Result<&State> {
        Ok(self.current()?.state())
    }

    fn reader(&self) -> &Reader {
        &self.company.reader
    }

    /// The caller, even if it is a run capability or a token that must step up first.
    fn caller(&self) -> Result<Caller<'_>> {
        Ok(Caller::new(self.state()?, &self.bearer.credential, self.now)?)
    }

    /// The caller, if it is root or a principal with a token that may read.
    fn viewer(&self) -> Result<Caller<'_>> {
        let caller = self.caller()?;
        caller.require_reader()?;
        Ok(caller)
    }

    /// The same without root, which has no business inside a company.
    fn member(&self) -> Result<Caller<'_>> {
        if self.bearer.is_root() {
            Err(Refusal::from(Forbidden::RootNotAllowed).into())
        } else {
            self.viewer()
        }
    }

    async fn fill<T: ApiResource>(&self, resource: T) -> Result<T> {
        self.current()?.fill(resource, Texts::default()).await
    }

    /// The page with its texts. It ends early if they are large.
    async fn fill_page<T: ApiResource + Serialize>(
        &self,
        mut selection: Selection<impl Display + Copy, T>,
    ) -> Result<Page<T>> {
        let _turn = self.turn_to_read().await?;
        self.current()?.fill_first(&mut selection).await?;
        Ok(selection.into_page())
    }

    fn holder(&self) -> Holder {
        self.caller().map_or(Holder::root(self.company_id()), |caller| Holder::of(&caller))
    }

    /// Only a few pages have their texts in memory at once.
    async fn turn_to_read(&self) -> Result<Share> {
        self.company.shared.quotas.pages.take(self.holder(), 1).await
    }

    /// Expiry counts from its moment on, whether or not a timer has recorded it.
    fn validity(&self, status: Validity, expires_at: impl Into<Option<Timestamp>>) -> Validity {
        if status == Validity::Active && !self.now.is_before(expires_at) { Validity::Expired } else { status }
    }

    async fn work(&self, id: Uuid) -> Result<Option<Record>> {
        self.current()?.work(id).await
    }

    /// The record that a single event made, such as a cost or an erasure. State holds none of these.
    async fn entry(&self, id: EventId) -> Result<Option<Record>> {
        let filter = EventFilter { id: Some(id.0), through: self.sequence(), ..EventFilter::default() };
        let lines = self.reader().find(self.company_id().0, &filter, 1).await?;
        self.current()?.tree().prove(&lines).await?;
        let event = lines.first().map(|line| parse_event(line.seq, &line.body)).transpose()?;
        Ok(apply_command(&mut State::default(), event.filter(|event| event.id == id).as_slice()).pop())
    }

    /// The same caller's reading after the next commit. None if that does not come by the deadline.
    async fn later(&self, deadline: Instant) -> Result<Option<Self>> {
        if deadline <= Instant::now() {
            return Ok(None);
        }
        let _place = self.company.shared.quotas.waits.try_take(self.holder(), 1)?;
        self.current()?.next(deadline).await?.map(|current| Self::of(current, &self.bearer)).transpose()
    }
}
