//! A typed HTTP client for govledger.
//!
//! Each route is a method of [`Client`] that returns a [`Call`]. Give the call its options, then await it.
//!
//! ```no_run
//! use govledger_client::{Client, model::CallTool};
//!
//! # async fn example(token: &str) -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::new("http://127.0.0.1:3847")?.with_token(token);
//! let call = CallTool::of("read_file".parse()?).in_session("nightly".parse()?);
//! match client.call_tool_in_session(&call).idempotency_key("step-1").await {
//!     Ok(action) => println!("allowed as {}, receipt {:?}", action.id, action.receipt),
//!     Err(error) if error.code() == Some("approval_required") => println!("a person must decide"),
//!     Err(error) => return Err(error.into()),
//! }
//! # Ok(()) }
//! ```

mod answer;
mod call;
mod client;
mod error;
mod operations;
mod transport;

pub use answer::{Answer, Download};
pub use call::Call;
pub use client::Client;
pub use error::{BoxError, Error};
pub use govledger_model as model;
pub use reqwest::{self, Method};
pub use transport::{Http, Transport};
