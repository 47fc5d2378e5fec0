//! The fields of a form or a query string.

use std::{collections::BTreeMap, str::FromStr, time::Duration};

use axum::{
    body::{Body, to_bytes},
    http::StatusCode,
};
use govledger_model::{FieldError, Flaw, Refusal, Timestamp, limits};
use serde::de::DeserializeOwned;
use serde_json::Value;
use utoipa::ToSchema;

use crate::failure::{Failure, Result};

const RECEIVE_TIMEOUT: Duration = Duration::from_secs(30);
pub(crate) const DAY_SECONDS: u64 = 86_400;

/// A field that was left blank is absent.
#[derive(Clone, Default)]
pub(crate) struct Fields(BTreeMap<String, String>);

impl Fields {
    pub(crate) fn decode(encoded: &[u8]) -> Self {
        let mut fields: BTreeMap<String, String> = serde_urlencoded::from_bytes(encoded).unwrap_or_default();
        fields.retain(|_, value| !value.trim().is_empty());
        Self(fields)
    }

    pub(crate) async fn receive(body: Body) -> Result<Self> {
        match tokio::time::timeout(RECEIVE_TIMEOUT, to_bytes(body, limits::BODY_BYTES)).await {
            Ok(Ok(bytes)) => Ok(Self::decode(&bytes)),
            Ok(Err(_)) => Err(Failure::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                "too_large",
                "A form may hold at most 1 MiB.",
            )),
            Err(_) => {
                Err(Failure::new(StatusCode::REQUEST_TIMEOUT, "timeout", "The form did not arrive in time."))
            }
        }
    }

    /// As a query string with its `?`, or nothing.
    pub(crate) fn encode(&self) -> String {
        let encoded = serde_urlencoded::to_string(&self.0).unwrap_or_default();
        if encoded.is_empty() { encoded } else { format!("?{encoded}") }
    }

    pub(crate) fn with(mut self, name: &str, value: Option<&str>) -> Self {
        match value {
            Some(value) => self.0.insert(name.to_owned(), value.to_owned()),
            None => self.0.remove(name),
        };
        self
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim())
    }

    /// As they were sent.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Which of a page's forms this is.
    pub(crate) fn action(&self) -> &str {
        self.get("action").unwrap_or_default()
    }

    pub(crate) fn optional<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.get(name).map(str::parse).transpose().map_err(|_| flawed(name, Flaw::Invalid))
    }

    pub(crate) fn required<T: FromStr>(&self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| flawed(name, Flaw::Required))
    }

    /// The first moment of the day in a date field.
    pub(crate) fn day_start(&self, name: &str) -> Result<Option<Timestamp>> {
        Ok(self.day(name)?.map(|(start, _)| start))
    }

    /// The first moment after that day.
    pub(crate) fn day_end(&self, name: &str) -> Result<Option<Timestamp>> {
        Ok(self.day(name)?.map(|(_, end)| end))
    }

    /// Days are in the zone that the page shows its times in. That is UTC, unless the script sends how many minutes
    /// the reader's zone is behind at the day's start and end. The two differ on the day that clocks change.
    fn day(&self, name: &str) -> Result<Option<(Timestamp, Timestamp)>> {
        let Some(date) = self.get(name) else { return Ok(None) };
        let start: Timestamp = format!("{date}T00:00:00Z").parse().map_err(|flaw| flawed(name, flaw))?;
        let zone = self.get(&format!("{name}_zone")).unwrap_or("0,0").split_once(',');
        let shifted = |at: Timestamp, minutes: &str| {
            let minutes = minutes.parse::<i64>().ok().filter(|minutes| (-1_440..=1_440).contains(minutes))?;
            Some(Timestamp::from_micros(at.micros() + minutes * 60_000_000))
        };
        let day = zone.and_then(|(early, late)| {
            shifted(start, early).zip(shifted(start.plus_seconds(DAY_SECONDS), late))
        });
        day.map(Some).ok_or_else(|| flawed(name, Flaw::Invalid))
    }

    /// A command's body, from the fields with these names.
    pub(crate) fn body<T: govledger_model::Body + DeserializeOwned + ToSchema>(
        &self,
        names: &[&str],
    ) -> Result<T> {
        self.body_with(names, Value::Null)
    }

    /// The same with further members. It is checked as the API checks a body.
    pub(crate) fn body_with<T: govledger_model::Body + DeserializeOwned + ToSchema>(
        &self,
        names: &[&str],
        mut body: Value,
    ) -> Result<T> {
        for name in names {
            body[name] = self.get(name).into();
        }
        leave_out_nulls(&mut body);
        govledger_server::parse_body(&serde_json::to_vec(&body)?).map_err(Failure)
    }
}

pub(crate) fn flawed(field: &str, flaw: Flaw) -> Failure {
    Refusal::invalid(format!("/{field}"), flaw).into()
}

pub(crate) fn flawed_because(field: &str, flaw: Flaw, hint: &str) -> Failure {
    Refusal::Invalid(vec![FieldError::new(format!("/{field}"), flaw).because(hint)]).into()
}

fn leave_out_nulls(value: &mut Value) {
    if let Value::Object(members) = value {
        members.retain(|_, member| !member.is_null());
        members.values_mut().for_each(leave_out_nulls);
    }
}
