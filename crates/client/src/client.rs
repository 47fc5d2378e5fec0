//! A server, a credential and a company.

use std::{fmt, sync::Arc, time::Duration};

use govledger_model::{COMPANY_PREFIX, CompanyId, HttpMethod, Mount, Operation, TOKEN_PREFIX};
use reqwest::{Method, Url};

use crate::{Call, Error, Http, Transport};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const DEFAULT_ANSWER_BYTES: usize = 256 << 20;

/// Calls one server. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) server: Url,
    pub(crate) token: Option<Arc<str>>,
    pub(crate) timeout: Duration,
    pub(crate) answer_bytes: usize,
    company: Option<CompanyId>,
}

impl Client {
    /// A client of the server at `url`, over HTTP.
    pub fn new(url: &str) -> Result<Self, Error> {
        Self::over(url, Http::new(&parse_url(url)?)?)
    }

    /// A client whose requests go through `transport`.
    pub fn over(url: &str, transport: impl Transport) -> Result<Self, Error> {
        let (transport, server) = (Arc::new(transport), parse_url(url)?);
        Ok(Self {
            transport,
            server,
            token: None,
            timeout: DEFAULT_TIMEOUT,
            answer_bytes: DEFAULT_ANSWER_BYTES,
            company: None,
        })
    }

    /// The same client, with this token, root token or run capability.
    pub fn with_token(&self, token: &str) -> Self {
        Self { token: Some(token.trim().into()), ..self.clone() }
    }

    /// The same client, naming the company in each path. The root token needs this; others name their own.
    pub fn with_company(&self, company: CompanyId) -> Self {
        Self { company: Some(company), ..self.clone() }
    }

    /// The same client, waiting so long for an answer, or for the next part of a download. By default 30 s.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { timeout, ..self.clone() }
    }

    /// The same client, holding at most so many bytes of an answer, and four times as many of
    /// [all pages](Call::all). By default 256 MiB. A download that is streamed has no limit.
    pub fn with_answer_limit(&self, bytes: usize) -> Self {
        Self { answer_bytes: bytes, ..self.clone() }
    }

    /// The server's address, without a last slash.
    pub fn server(&self) -> &str {
        self.server.as_str().trim_end_matches('/')
    }

    /// The token that it sends.
    pub fn credential(&self) -> Option<&str> {
        self.token.as_deref()
    }

    /// A call of any route inside the company. `path` is relative to `/api`, as in `/agents`.
    pub fn call<T>(&self, method: Method, path: impl fmt::Display) -> Call<T> {
        match self.company {
            Some(company) => self.call_at(method, format_args!("/api/company/companies/{company}{path}")),
            None => self.call_at(method, format_args!("/api{path}")),
        }
    }

    /// A call of any route. `path` is relative to the server, as in `/readyz`.
    pub fn call_at<T>(&self, method: Method, path: impl fmt::Display) -> Call<T> {
        let mut url = self.server.clone();
        url.set_path(&format!("{}{path}", self.server.path().trim_end_matches('/')));
        Call::new(self.clone(), method, url)
    }

    /// A call of a row of the table. `ids` take the places of the `{…}` in its path, in order.
    pub(crate) fn call_operation<T>(&self, operation: &Operation, ids: &[&dyn fmt::Display]) -> Call<T> {
        let method = match operation.method {
            HttpMethod::Get => Method::GET,
            HttpMethod::Post => Method::POST,
            HttpMethod::Put => Method::PUT,
            HttpMethod::Patch => Method::PATCH,
            HttpMethod::Delete => Method::DELETE,
        };
        let path = |prefix| with_ids(&format!("{prefix}{}", operation.path), ids);
        match operation.mount {
            Mount::Both => self.call(method, path("")),
            Mount::Token => self.call_at(method, path(TOKEN_PREFIX)),
            Mount::Company => self.call_at(method, path(COMPANY_PREFIX)),
            Mount::Server => self.call_at(method, path("")),
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Client");
        fields.field("server", &self.server()).field("company", &self.company).finish_non_exhaustive()
    }
}

fn with_ids(template: &str, ids: &[&dyn fmt::Display]) -> String {
    let mut ids = ids.iter();
    let segments = template.split('/').map(|segment| {
        let id = if segment.starts_with('{') { ids.next() } else { None };
        id.map_or_else(|| segment.to_owned(), ToString::to_string)
    });
    segments.collect::<Vec<_>>().join("/")
}

fn parse_url(text: &str) -> Result<Url, Error> {
    let is_server = |url: &Url| {
        matches!(url.scheme(), "http" | "https") && url.query().is_none() && url.fragment().is_none()
    };
    Url::parse(text).ok().filter(is_server).ok_or_else(|| Error::InvalidUrl(text.to_owned()))
}
