//! One request of a person who is signed in: all that a page is made from.

use std::{
    str::FromStr,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use axum::{extract::FromRequestParts, extract::Path, http::request::Parts};
use govledger_ledger::{Bearer, Ledger, Overview, Reading};
use govledger_model::{
    AnyResource, Flaw, Me, Order, Paging, PrincipalId, Problem, Rank, Refusal, Settings, Timestamp,
};

use crate::{
    failure::{Failure, Result},
    fields::{Fields, flawed_because},
    guard,
    passkeys::Site,
    ui::{Names, news},
    words,
};

/// The rows of a list on one page.
pub(crate) const ROWS: usize = 25;

pub(crate) struct Visit {
    pub(crate) reading: Reading,
    pub(crate) me: Me,
    /// Absent while the token can do nothing but step up.
    pub(crate) overview: Option<Overview>,
    pub(crate) settings: Settings,
    pub(crate) now: Timestamp,
    /// Where the browser reaches this server, as `https://ledger.example.com`.
    pub(crate) origin: String,
    pub(crate) site: Site,
    pub(crate) path: String,
    id: String,
    pub(crate) query: Fields,
    pub(crate) form_key: String,
    /// The form that was posted and not carried out.
    pub(crate) attempt: Option<Attempt>,
    /// What the form that was posted has made, if that can be shown only this once.
    pub(crate) secret: Option<Secret>,
    /// The query's cursor into a list that has no rows left there.
    pub(crate) emptied_cursor: OnceLock<String>,
}

/// The part of an answer that the ledger gives only once.
pub(crate) enum Secret {
    Token(String),
    /// The token of an invitation, and whom it is for.
    Invitation(String, PrincipalId),
    OtpauthUri(String),
    NewAgent(Box<govledger_model::AgentSetup>),
}

impl Secret {
    #[expect(clippy::wildcard_enum_match_arm, reason = "no form of the console makes another secret")]
    pub(crate) fn of(resource: &AnyResource) -> Option<Self> {
        match resource {
            AnyResource::Token(token) if token.invitation => {
                token.token.clone().map(|secret| Self::Invitation(secret, token.principal_id))
            }
            AnyResource::Token(token) => token.token.clone().map(Self::Token),
            AnyResource::Agent(successor) => successor.token.clone().map(Self::Token),
            AnyResource::AgentSetup(setup) => {
                setup.token.token.as_ref().map(|_| Self::NewAgent(setup.clone()))
            }
            AnyResource::Enrolment(enrolment) => enrolment.otpauth_uri.clone().map(Self::OtpauthUri),
            _ => None,
        }
    }
}

pub(crate) struct Attempt {
    pub(crate) fields: Fields,
    pub(crate) problem: Problem,
    /// Of those whom the problem names.
    pub(crate) names: Names,
    is_shown: AtomicBool,
}

impl Attempt {
    pub(crate) fn new(fields: Fields, problem: Problem, names: Names) -> Self {
        Self { fields, problem, names, is_shown: AtomicBool::new(false) }
    }

    /// True for the first to ask, who must then show the problem.
    pub(crate) fn claim(&self) -> bool {
        !self.is_shown.swap(true, Ordering::Relaxed)
    }
}

impl Visit {
    /// `stepped_up_at` is when this sign-in last stepped up.
    pub(crate) async fn begin(
        ledger: &Ledger,
        bearer: &Bearer,
        request: &mut Parts,
        stepped_up_at: Option<Timestamp>,
    ) -> Result<Self> {
        let reading = ledger.read(bearer).await?;
        let overview = match reading.overview().map_err(Failure::from) {
            Err(failure) if failure.is(&Refusal::StepUpRequired) => None,
            overview => Some(overview?),
        };
        let settings = if overview.is_some() { reading.settings().await? } else { Settings::default() };
        let (mut me, now) = (reading.me().await?, ledger.now());
        let own_until = stepped_up_at.map(|at| at.plus_seconds(settings.step_up_max_age_seconds));
        me.step_up_fresh_until = me.step_up_fresh_until.min(own_until).filter(|until| now < *until);
        Ok(Self {
            me,
            settings,
            overview,
            reading,
            now,
            id: Path::from_request_parts(request, &()).await.map(|Path(id)| id).unwrap_or_default(),
            origin: crate::origin::of(request),
            site: Site::of(request),
            path: request.uri.path().to_owned(),
            query: Fields::decode(request.uri.query().unwrap_or_default().as_bytes()),
            form_key: guard::form_key(ledger, &request.headers).to_string(),
            attempt: None,
            secret: None,
            emptied_cursor: OnceLock::new(),
        })
    }

    pub(crate) fn answers_a_post(&self) -> bool {
        self.attempt.is_some() || self.secret.is_some()
    }

    /// The id in the path.
    pub(crate) fn id<T: FromStr>(&self) -> Result<T> {
        Ok(self.id.parse().map_err(|_| Refusal::NotFound)?)
    }

    pub(crate) fn is(&self, principal: impl Into<Option<PrincipalId>>) -> bool {
        principal.into() == Some(self.me.principal.id)
    }

    /// This and the one below choose a page's wording. [`Self::may`] says whether to offer a form.
    pub(crate) fn is_owner(&self) -> bool {
        self.overview.is_some_and(|overview| overview.rank == Rank::Owner)
    }

    pub(crate) fn is_owner_or_admin(&self) -> bool {
        self.overview.is_some_and(|overview| overview.rank >= Rank::Admin)
    }

    pub(crate) fn sees_log(&self) -> bool {
        self.overview.is_some_and(|overview| overview.sees_log)
    }

    /// The minor units of an amount that was typed in the company's currency.
    pub(crate) fn amount_in(&self, fields: &Fields, name: &str) -> Result<Option<u64>> {
        let currency = &self.settings.currency;
        let example = words::money(125_050, currency);
        let hint = format!("Write a number such as {example}, with no more decimals than that.");
        let read = |typed| {
            words::minor_units(typed, currency).ok_or_else(|| flawed_because(name, Flaw::Invalid, &hint))
        };
        fields.get(name).map(read).transpose()
    }

    /// This page's address, without the notice of what was last done.
    pub(crate) fn address(&self) -> String {
        self.address_with(news::DONE, None)
    }

    pub(crate) fn address_with(&self, name: &str, value: Option<&str>) -> String {
        format!(
            "{}{}",
            self.path,
            self.query.clone().with(news::DONE, None).with(news::RESENT, None).with(name, value).encode()
        )
    }

    /// The rows of a list that the query's `cursor` asks for.
    pub(crate) fn paging(&self, cursor: &str, order: Order) -> Paging {
        Paging { limit: Some(ROWS), cursor: self.query.get(cursor).map(str::to_owned), order: Some(order) }
    }
}

/// The first so many of a list.
pub(crate) fn first(limit: usize) -> Paging {
    Paging { limit: Some(limit), ..Paging::default() }
}
