//! The web pages of govledger, rendered on the server.
//!
//! Each module of `pages` has a `show`, which reads through a [`govledger_ledger::Reading`], and most have an
//! `act`, which turns a posted form into a command. The ledger's rules decide it: the console decides nothing.
//!
//! A form posts to the page that it is on. If its command is refused, that page is shown again with the form
//! as it was filled in, and with the refusal or the question for a step-up code inside it. `dispatch` and
//! `posting` do this once for all pages. A page asks the rules, through `offers`, whether to show a form, and
//! `live` keeps it up to date. `passkeys` has a form signed before it is sent.
//! `ui` has the parts that pages are made of, and `words` says things plainly.

mod assets;
mod dispatch;
mod failure;
mod fields;
mod guard;
mod invitation;
mod live;
mod offers;
mod origin;
mod pages;
mod passkeys;
mod posting;
mod router;
mod sign_in;
mod step_up;
mod ui;
mod visit;
mod words;

pub use self::{
    passkeys::at_localhost,
    router::router,
    sign_in::{LINKS_PATH, Link},
};
