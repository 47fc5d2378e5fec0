//! A stand-in for Slack or ntfy.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
};
use serde_json::Value;
use tokio::net::TcpListener;

use crate::harness::{Company, block_on, eventually};

/// In place of a status: no answer at all.
pub(super) const STALL: u16 = 0;

#[derive(Clone)]
pub(super) struct Request {
    pub(super) uri: Uri,
    pub(super) headers: HeaderMap,
    pub(super) body: String,
}

pub(super) struct Receiver {
    pub(super) url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Receiver {
    pub(super) fn new() -> Self {
        Self::answering(|_| (200, 0))
    }

    /// `answer` is given the count of earlier requests, and gives a status and a `Retry-After`.
    pub(super) fn answering(answer: fn(usize) -> (u16, u64)) -> Self {
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let noted = Arc::clone(&requests);
        let receive = move |uri: Uri, headers: HeaderMap, body: String| {
            let mut requests = noted.lock().unwrap();
            let ((status, seconds), echo) = (answer(requests.len()), uri.to_string());
            requests.push(Request { uri, headers, body });
            async move {
                if status == STALL {
                    std::future::pending::<()>().await;
                }
                (StatusCode::from_u16(status).unwrap(), [("retry-after", seconds.to_string())], echo)
            }
        };
        block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap());
            tokio::spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());
            Self { url, requests }
        })
    }

    pub(super) fn option(&self, name: &str) -> String {
        format!("--notify={name}={}/hush", self.url)
    }

    pub(super) fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    /// Waits for it.
    #[track_caller]
    pub(super) fn request(&self, index: usize) -> Request {
        eventually("a notice arrives", || self.count() > index);
        self.requests.lock().unwrap()[index].clone()
    }

    /// Those that have come in Slack's format, with `$name` for each id.
    pub(super) fn texts(&self, company: &Company) -> Vec<String> {
        let text = |request: &Request| {
            company
                .abbreviate(serde_json::from_str::<Value>(&request.body).unwrap()["text"].as_str().unwrap())
        };
        self.requests.lock().unwrap().iter().map(text).collect()
    }

    #[track_caller]
    pub(super) fn gets(&self, company: &Company, expected: &[String]) {
        self.request(expected.len() - 1);
        assert_eq!(self.texts(company), expected);
    }
}
