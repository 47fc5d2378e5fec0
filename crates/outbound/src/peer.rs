//! Another service that the operator has named, such as a witness or a receiver of webhooks.

use std::{fmt, str::FromStr, time::Duration};

use anyhow::{Context, Result, anyhow};
use base64::{Engine, prelude::BASE64_STANDARD};
use govledger_client::{
    Http, Method, Transport,
    reqwest::{
        Request, Response, Url,
        header::{AUTHORIZATION, HeaderValue},
    },
};
use percent_encoding::percent_decode_str;

/// Its address may hold a secret, so no message shows more of it than the host.
#[derive(Clone)]
pub(crate) struct Peer {
    url: Url,
    http: Http,
    authorization: Option<HeaderValue>,
}

impl FromStr for Peer {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let url = web_url(text)?;
        anyhow::ensure!(
            url.username().is_empty() && url.password().is_none(),
            "the URL must not name a user"
        );
        Ok(Self { http: Http::new(&url)?, url, authorization: None })
    }
}

pub(crate) fn web_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.context("the URL must start with http:// or https://")
}

impl fmt::Display for Peer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.url.host_str().unwrap_or_default())
    }
}

impl Peer {
    /// One whose URL may hold `USER:PASSWORD@` for basic authentication, or a bearer's `TOKEN@`.
    pub(crate) fn with_login(mut url: Url) -> Result<Self> {
        let decoded = |part| Vec::from_iter(percent_decode_str(part));
        let login = match (decoded(url.username()), url.password().map(decoded)) {
            (user, Some(password)) => {
                Some(format!("Basic {}", BASE64_STANDARD.encode([user, password].join(&b':'))).into_bytes())
            }
            (token, None) => (!token.is_empty()).then(|| [b"Bearer ", &token[..]].concat()),
        };
        let mut authorization =
            login.map(HeaderValue::try_from).transpose().context("the token in the URL is not valid")?;
        authorization.iter_mut().for_each(|value| value.set_sensitive(true));
        url.set_password(None).and(url.set_username("")).map_err(|()| anyhow!("the URL names no host"))?;
        Ok(Self { http: Http::new(&url)?, url, authorization })
    }

    /// The same service, at one more path segment.
    pub(crate) fn below(mut self, segment: &str) -> Self {
        self.url.set_path(&format!("{}/{segment}", self.url.path().trim_end_matches('/')));
        self
    }

    /// The timeout lasts until the whole answer is read. A redirect is not followed.
    pub(crate) async fn post(
        &self,
        headers: &[(&'static str, &str)],
        body: String,
        timeout: Duration,
    ) -> Result<Response> {
        let mut request = Request::new(Method::POST, self.url.clone());
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse()?);
        }
        *request.body_mut() = Some(body.into());
        self.send(request, timeout).await
    }

    /// Likewise.
    pub(crate) async fn get(&self, timeout: Duration) -> Result<Response> {
        self.send(Request::new(Method::GET, self.url.clone()), timeout).await
    }

    async fn send(&self, mut request: Request, timeout: Duration) -> Result<Response> {
        request.headers_mut().extend(self.authorization.clone().map(|value| (AUTHORIZATION, value)));
        *request.timeout_mut() = Some(timeout);
        let response = self.http.send(request).await;
        response.map_err(|error| anyhow!(error)).with_context(|| format!("no answer from {self}"))
    }
}
