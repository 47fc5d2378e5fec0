//! A request that has not been sent yet.

use std::{fmt::Display, marker::PhantomData, time::Duration};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use govledger_model::{Page, limits};
use reqwest::{Method, Request, Response, Url, header::HeaderValue};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Answer, BoxError, Client, Download, Error, answer};

/// All pages of a list may be as large as so many answers.
const LIST_ANSWERS: usize = 4;
/// What a page counts as at least, so that a list of empty pages ends too.
const LEAST_PAGE_BYTES: usize = 16 << 10;

/// A request whose answer is a `T`. Await it, or [`send`](Self::send) it as often as needed.
#[must_use = "a call does nothing until it is awaited"]
pub struct Call<T> {
    client: Client,
    method: Method,
    url: Url,
    headers: Vec<(&'static str, String)>,
    body: Option<Result<Bytes, String>>,
    /// How long the server was asked to hold its answer back.
    wait: Duration,
    answer: PhantomData<fn() -> T>,
}

impl<T> Call<T> {
    pub(crate) fn new(client: Client, method: Method, url: Url) -> Self {
        Self {
            client,
            method,
            url,
            headers: Vec::new(),
            body: None,
            wait: Duration::ZERO,
            answer: PhantomData,
        }
    }

    /// Sets the body.
    pub fn json(mut self, body: &impl Serialize) -> Self {
        self.body = Some(serde_json::to_vec(body).map(Bytes::from).map_err(|error| error.to_string()));
        self.header("content-type", "application/json")
    }

    /// Makes a repeat of this command within 24 hours return the first answer, and do nothing more.
    pub fn idempotency_key(self, key: impl Display) -> Self {
        self.header("idempotency-key", key)
    }

    /// Refuses the command with `version_conflict` unless its subject still has this version.
    pub fn if_match(self, version: u64) -> Self {
        self.header("if-match", format_args!("\"{version}\""))
    }

    /// Runs the real rules, and records nothing.
    pub fn dry_run(self) -> Self {
        self.query("dry_run", true)
    }

    /// Asks for sentences in this language, where the route has any.
    pub fn language(self, language: impl Display) -> Self {
        self.header("accept-language", language)
    }

    /// Sets one parameter.
    pub fn query(mut self, name: &str, value: impl Display) -> Self {
        self = self.without(name);
        self.url.query_pairs_mut().append_pair(name, &value.to_string());
        self
    }

    fn without(mut self, name: &str) -> Self {
        let others: Vec<_> = self.url.query_pairs().into_owned().filter(|(other, _)| other != name).collect();
        self.url.query_pairs_mut().clear().extend_pairs(others);
        self
    }

    /// Sets the parameters of one of the model's queries, such as [`AgentFilter`](govledger_model::AgentFilter).
    pub fn filter(mut self, filter: &impl Serialize) -> Self {
        match serde_json::to_value(filter) {
            Ok(Value::Object(members)) => members.iter().fold(self, |call, (name, value)| match value {
                Value::String(text) => call.query(name, text),
                other => call.query(name, other),
            }),
            // Sent without its filter, the request would answer with more than was asked for.
            _ => {
                self.body = Some(Err("a filter must be a struct".to_owned()));
                self
            }
        }
    }

    /// Lets the server hold its answer back for so long, until there is news. The timeout starts after that.
    pub fn wait_seconds(mut self, seconds: u64) -> Self {
        self.wait = Duration::from_secs(seconds);
        self.query("wait", seconds)
    }

    /// Replaces the client's timeout for this call.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.client.timeout = timeout;
        self
    }

    /// The same request, with its answer read as another type, such as `serde_json::Value`.
    pub fn read_as<U>(&self) -> Call<U> {
        let Self { client, method, url, headers, body, wait, answer: _ } = self;
        let (client, method, url) = (client.clone(), method.clone(), url.clone());
        Call {
            client,
            method,
            url,
            headers: headers.clone(),
            body: body.clone(),
            wait: *wait,
            answer: PhantomData,
        }
    }

    /// The request's method.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// Where it goes.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Its headers, without the credential.
    pub fn headers(&self) -> &[(&'static str, String)] {
        &self.headers
    }

    /// Its body, which is JSON.
    pub fn body(&self) -> Option<&[u8]> {
        self.body.as_ref()?.as_deref().ok()
    }

    fn header(mut self, name: &'static str, value: impl Display) -> Self {
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value.to_string()));
        self
    }

    fn request(&self) -> Result<Request, Error> {
        let mut request = Request::new(self.method.clone(), self.url.clone());
        let credential = self.client.token.as_ref().map(|token| ("authorization", format!("Bearer {token}")));
        for (name, value) in self.headers.iter().chain(&credential) {
            let mut value = HeaderValue::from_str(value).map_err(|_| Error::InvalidHeader(name))?;
            value.set_sensitive(*name == "authorization");
            request.headers_mut().insert(*name, value);
        }
        *request.body_mut() = self.body.clone().transpose().map_err(Error::InvalidBody)?.map(Into::into);
        Ok(request)
    }

    /// Sends the request, and turns any answer but a success into an error.
    async fn respond(&self) -> Result<Response, Error> {
        let sent = self.client.transport.send(self.request()?);
        let response = self.client.within(self.wait, sent).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status(), response.headers().clone());
        Err(answer::refusal(status, &headers, &self.client.read_whole(response).await?))
    }
}

impl<T: DeserializeOwned> Call<T> {
    /// Sends the request, and keeps it for another time.
    pub async fn send(&self) -> Result<Answer<T>, Error> {
        Ok(self.send_and_measure().await?.0)
    }

    /// The answer, and the size of its body.
    async fn send_and_measure(&self) -> Result<(Answer<T>, usize), Error> {
        let response = self.respond().await?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = self.client.read_whole(response).await?;
        Ok((Answer::read(status, &headers, &body)?, body.len()))
    }
}

impl<T: DeserializeOwned> Call<Page<T>> {
    /// Asks for at most so many items.
    pub fn limit(self, limit: usize) -> Self {
        self.query("limit", limit)
    }

    /// Asks for the page after the one that gave this `next_cursor`.
    pub fn cursor(self, cursor: &str) -> Self {
        // An offset would count from the cursor, and so skip items a second time.
        self.without("offset").query("cursor", cursor)
    }

    /// The items of every page.
    pub async fn all(self) -> Result<Vec<T>, Error> {
        let most_bytes = self.client.answer_bytes.saturating_mul(LIST_ANSWERS);
        let (mut call, mut items, mut bytes) = (self.limit(limits::PAGE_ITEMS), Vec::new(), 0);
        while bytes < most_bytes {
            let (Answer { value: page, .. }, page_bytes) = call.send_and_measure().await?;
            bytes += page_bytes.max(LEAST_PAGE_BYTES);
            items.extend(page.items);
            match page.next_cursor {
                Some(cursor) => call = call.cursor(&cursor),
                None => return Ok(items),
            }
        }
        let cause =
            format!("the list has not ended after {most_bytes} bytes; narrow it, or read a page at a time");
        Err(Error::Unexpected { status: 200, cause })
    }
}

impl Call<Download> {
    /// Sends the request, and gives its body as it arrives.
    pub async fn stream(&self) -> Result<Download, Error> {
        Ok(Download { response: self.respond().await?, client: self.client.clone() })
    }

    /// Sends the request, and gives its whole body.
    pub async fn bytes(&self) -> Result<Bytes, Error> {
        self.client.read_whole(self.respond().await?).await
    }
}

impl<T> Clone for Call<T> {
    fn clone(&self) -> Self {
        self.read_as()
    }
}

impl<T: DeserializeOwned + 'static> IntoFuture for Call<T> {
    type Output = Result<Answer<T>, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { self.send().await })
    }
}

impl Client {
    /// Reads a body within the limit and the timeout.
    async fn read_whole(&self, mut response: Response) -> Result<Bytes, Error> {
        let (status, most_bytes) = (response.status().as_u16(), self.answer_bytes);
        let read = async {
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await? {
                if body.len() + chunk.len() > most_bytes {
                    return Ok(None);
                }
                body.extend_from_slice(&chunk);
            }
            reqwest::Result::Ok(Some(body.into()))
        };
        self.within(Duration::ZERO, read).await?.ok_or_else(|| Error::Unexpected {
            status,
            cause: format!(
                "it has more than {most_bytes} bytes; check the address, or ask for a smaller page"
            ),
        })
    }

    /// Awaits one step of an exchange, for `wait` and then the timeout.
    pub(crate) async fn within<T>(
        &self,
        wait: Duration,
        step: impl Future<Output = Result<T, impl Into<BoxError>>>,
    ) -> Result<T, Error> {
        let (after, server) = (wait.saturating_add(self.timeout), || self.server().to_owned());
        match tokio::time::timeout(after, step).await {
            Ok(result) => result.map_err(|error| Error::Transport { server: server(), source: error.into() }),
            Err(_) => Err(Error::Timeout { server: server(), after }),
        }
    }
}
