//! Another service that the operator has named, such as a witness or a receiver of webhooks.

use std::{fmt, str::FromStr, time::Duration};

use anyhow::{Context, Result, anyhow};
use govledger_client::{
    Http, Method, Transport,
    reqwest::{Request, Response, Url},
};

/// Its address may hold a secret, so no message shows more of it than the host.
#[derive(Clone)]
pub(crate) struct Peer {
    url: Url,
    http: Http,
}

impl FromStr for Peer {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("the URL must start with http:// or https://")?;
        anyhow::ensure!(
            url.username().is_empty() && url.password().is_none(),
            "the URL must not name a user"
        );
        Ok(Self { http: Http::new(&url)?, url })
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.url.host_str().unwrap_or_default())
    }
}

impl Peer {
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
        *request.timeout_mut() = Some(timeout);
        let response = self.http.send(request).await;
        response.map_err(|error| anyhow!(error)).with_context(|| format!("no answer from {self}"))
    }
}
