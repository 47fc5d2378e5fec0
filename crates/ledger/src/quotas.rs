//! How much of the server one principal, one company and all together may hold at once.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use govledger_model::{CompanyId, PrincipalId, Problem};
use govledger_rules::Caller;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::sync::Guarded;
use crate::{Error, Result};

const MIB: usize = 1 << 20;
/// How long a request waits for its share, where it waits at all.
const PATIENCE: Duration = Duration::from_secs(20);

/// Each has three limits: a principal's, a company's and the server's.
pub(crate) struct Quotas {
    /// Long polls that are waiting.
    pub(crate) waits: Quota,
    /// Pages whose texts are being read.
    pub(crate) pages: Quota,
    /// The bytes of large bodies, from their arrival until they are answered.
    pub(crate) bodies: Quota,
    /// The bytes of large answers, until they are sent.
    pub(crate) answers: Quota,
}

impl Default for Quotas {
    fn default() -> Self {
        Self {
            waits: Quota::new("long polls", [128, 10_240, 12_288]),
            pages: Quota::new("lists being read", [2, 6, 16]),
            bodies: Quota::new("large requests", [16 * MIB, 32 * MIB, 64 * MIB]),
            answers: Quota::new("large answers that are not yet received", [64 * MIB, 128 * MIB, 256 * MIB]),
        }
    }
}

/// Whose share something is. A principal's tokens and capabilities all count as one.
#[derive(Clone, Copy)]
pub(crate) struct Holder {
    company: CompanyId,
    /// Absent for root.
    principal: Option<PrincipalId>,
    /// Whether only its own limit counts. Those who can stop the agents must not wait for them.
    is_overseer: bool,
}

impl Holder {
    pub(crate) fn root(company: CompanyId) -> Self {
        Self { company, principal: None, is_overseer: true }
    }

    /// All suspended models of a company share one principal's limit, so that flags give the others room again.
    pub(crate) fn of(caller: &Caller<'_>) -> Self {
        let company = caller.state.company.id;
        caller.principal().map_or(Self::root(company), |principal| Self {
            company,
            principal: Some(if caller.state.is_suspended(principal) {
                PrincipalId::default()
            } else {
                principal.id
            }),
            is_overseer: principal.is_owner() || principal.is_admin(),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Principal(CompanyId, Option<PrincipalId>),
    Company(CompanyId),
    Server,
}

/// A part of a quota. Dropping it gives that back.
pub struct Share {
    _permits: Vec<OwnedSemaphorePermit>,
}

pub(crate) struct Quota {
    what: &'static str,
    limits: [usize; 3],
    /// A semaphore lasts only while a share of it is held or awaited.
    semaphores: Guarded<HashMap<Scope, Weak<Semaphore>>>,
}

impl Quota {
    fn new(what: &'static str, limits: [usize; 3]) -> Self {
        Self { what, limits, semaphores: Guarded::default() }
    }

    /// A share, if there is room now.
    pub(crate) fn try_take(&self, holder: Holder, amount: usize) -> Result<Share> {
        let take = |(scope, semaphore): (Scope, Arc<Semaphore>)| {
            semaphore.try_acquire_many_owned(self.fit(amount)).map_err(|_| self.refusal(scope))
        };
        Ok(Share { _permits: self.semaphores_of(holder).into_iter().map(take).collect::<Result<_>>()? })
    }

    /// A share, in turn. One principal's many requests wait at its own limit, and so not before those of others.
    pub(crate) async fn take(&self, holder: Holder, amount: usize) -> Result<Share> {
        let (deadline, mut permits) = (tokio::time::Instant::now() + PATIENCE, Vec::new());
        for (scope, semaphore) in self.semaphores_of(holder) {
            let permit =
                tokio::time::timeout_at(deadline, semaphore.acquire_many_owned(self.fit(amount))).await;
            permits.push(permit.ok().and_then(Result::ok).ok_or_else(|| self.refusal(scope))?);
        }
        Ok(Share { _permits: permits })
    }

    /// Whatever is larger than a principal's limit takes all of that.
    fn fit(&self, amount: usize) -> u32 {
        amount.min(self.limits[0]) as u32
    }

    fn semaphores_of(
        &self,
        Holder { company, principal, is_overseer }: Holder,
    ) -> Vec<(Scope, Arc<Semaphore>)> {
        let mut semaphores = self.semaphores.lock();
        if semaphores.len() == semaphores.capacity() {
            semaphores.retain(|_, semaphore| semaphore.strong_count() > 0);
            let used_count = semaphores.len();
            semaphores.reserve(used_count);
        }
        let scopes = [Scope::Principal(company, principal), Scope::Company(company), Scope::Server];
        let find = |(scope, limit)| {
            let known = semaphores.entry(scope).or_default();
            let semaphore = known.upgrade().unwrap_or_else(|| Arc::new(Semaphore::new(limit)));
            *known = Arc::downgrade(&semaphore);
            (scope, semaphore)
        };
        scopes.into_iter().zip(self.limits).take(if is_overseer { 1 } else { 3 }).map(find).collect()
    }

    fn refusal(&self, scope: Scope) -> Error {
        let what = self.what;
        let problem = match scope {
            Scope::Principal(..) => Problem::new(
                429,
                "too_many_requests",
                format!("You have too many {what}. Have fewer at once."),
            ),
            Scope::Company(_) | Scope::Server => {
                Problem::new(503, "overloaded", format!("The server has too many {what}. Try again shortly."))
            }
        };
        Error::Deferred(problem.into(), 1)
    }
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::*;

    fn holder(company: u128, principal: u128) -> Holder {
        Holder {
            company: Uuid::from_u128(company).into(),
            principal: Some(Uuid::from_u128(principal).into()),
            is_overseer: false,
        }
    }

    #[test]
    fn each_limit_holds_and_a_share_comes_back_with_its_memory() {
        let quota = Quota::new("things", [2, 3, 4]);
        let status = |company, principal| {
            quota.try_take(holder(company, principal), 1).err().map(|it| it.problem().status)
        };
        let first = quota.try_take(holder(1, 1), 9).unwrap();
        assert_eq!((status(1, 1), status(1, 2)), (Some(429), None));
        let _second = quota.try_take(holder(1, 2), 1).unwrap();
        assert_eq!((status(1, 3), status(2, 1)), (Some(503), None));
        let _third = quota.try_take(holder(2, 1), 1).unwrap();
        assert_eq!(status(3, 1), Some(503));
        quota.try_take(Holder { is_overseer: true, ..holder(1, 3) }, 2).unwrap();
        drop(first);
        assert!((10..10_000).all(|principal| status(1, principal).is_none()));
        assert!(quota.semaphores.lock().len() < 100);
    }
}
