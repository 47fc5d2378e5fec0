//! What stands around every page: the document, the navigation, and the notices at the top.

use axum::{
    http::StatusCode,
    response::{Html, IntoResponse, Response},
};
use govledger_model::{PrincipalId, Text, limits};
use maud::{DOCTYPE, Markup, Render, html};

use super::{Icon, copyable, exact, named_flaw, news, refusal, shown};
use crate::{
    assets::{ICON, SCRIPT, STYLE},
    failure::{Failure, Result},
    fields::DAY_SECONDS,
    invitation,
    live::{self, Follows, region},
    router::HOME,
    sign_in::SIGN_OUT_PATH,
    visit::{Secret, Visit},
    words,
};

const SECTIONS: [(&str, &str, Icon); 8] = [
    (HOME, "Overview", Icon::Overview),
    ("/console/approvals", "Approvals", Icon::Approvals),
    ("/console/agents", "Agents", Icon::Agents),
    ("/console/access", "Access", Icon::Access),
    ("/console/people", "People", Icon::People),
    ("/console/policy", "Policy", Icon::Policy),
    ("/console/receipts", "Receipts", Icon::Receipts),
    ("/console/settings", "Settings", Icon::Settings),
];

/// What a page's `show` makes.
pub(crate) enum View {
    Page {
        title: String,
        /// Under the title.
        lead: Markup,
        body: Markup,
        follows: Follows,
    },
    /// A file, or the way to another page.
    Other(Response),
}

impl View {
    pub(crate) fn new(title: impl ToString, lead: impl Render, body: Markup) -> Self {
        Self::Page { title: title.to_string(), lead: lead.render(), body, follows: Follows::Frame }
    }

    /// The same page, with its lead and its regions kept up to date.
    pub(crate) fn following(mut self, what: Follows) -> Self {
        if let Self::Page { lead, follows, .. } = &mut self {
            (*lead, *follows) = (region("lead", &*lead), what);
        }
        self
    }

    /// The page of a thing whose name may have been erased.
    pub(crate) fn of(name: &Option<Text>, lead: impl Render, body: Markup) -> Self {
        Self::new(name.as_ref().map_or_else(|| "Name erased".to_owned(), Text::to_string), lead, body)
    }
}

pub(crate) async fn around(visit: &Visit, status: StatusCode, view: View) -> Result<Response> {
    let (title, lead, body, follows) = match view {
        // Asked for again, it would lack the form as it was sent, or the secret.
        View::Page { title, lead, body, .. } if visit.answers_a_post() => (title, lead, body, Follows::Frame),
        View::Page { title, lead, body, follows } => (title, lead, body, follows),
        View::Other(response) => return Ok(response),
    };
    let section = SECTIONS
        .iter()
        .rfind(|(path, ..)| visit.path == *path || *path != HOME && visit.path.starts_with(path));
    // A page must not fail for its notice, least of all one that shows a secret.
    let news = news::notice(visit).await.unwrap_or_default();
    let page = html! {
        a.skip href="#main" { "Skip to the content" }
        (navigation(visit, section.map(|(path, ..)| *path)))
        main #main tabindex="-1" {
            (region("frame-banner", html! { @if visit.me.company.oversight_vacant { (vacancy(visit)) } }))
            (news)
            // Its form is gone from the page, as when someone else has decided meanwhile.
            @if let Some(attempt) = visit.attempt.as_ref().filter(|attempt| attempt.claim()) { (refusal(&attempt.problem)) }
            header.heading {
                @if let Some((path, name, _)) = section.filter(|(path, ..)| visit.path != *path) {
                    a.back href=(path) { (Icon::Back) (name) }
                }
                h1 { (exact(&title)) }
                div.lead { (lead) }
            }
            @if let Some(Secret::Token(token)) = visit.secret.as_ref().filter(|_| !visit.path.ends_with("/setup")) { (new_token(token)) }
            @if let Some(Secret::Invitation(token, person)) = &visit.secret { (new_invitation(visit, token, *person)) }
            (body)
        }
        p #live-status role="status" {}
    };
    let followed = if follows == Follows::Frame { live::FRAME_PATH.to_owned() } else { visit.address() };
    let to_approve = visit.overview.map_or(0, |overview| overview.to_approve);
    let body = html! {
        body.signed-in data-follow=[visit.overview.map(|_| followed)] data-after=(visit.reading.sequence())
            data-calls[follows == Follows::Calls] data-person=(visit.me.principal.id) data-waiting=(to_approve)
            { (page) }
    };
    Ok(document(status, &if to_approve > 0 { format!("({to_approve}) {title}") } else { title }, body))
}

/// A page for someone who is not signed in.
pub(crate) fn bare(status: StatusCode, title: &str, body: &Markup) -> Response {
    let page = html! {
        body.bare { main { div.brand { img src=(ICON.url()) alt=""; "govledger" } div.card { h1 { (title) } (body) } } }
    };
    document(status, title, page)
}

pub(crate) fn failed(failure: &Failure) -> Response {
    bare(failure.status(), words::problem_title(&failure.0), &explanation(failure))
}

/// In place of a page that could not be made.
pub(crate) fn sorry(failure: &Failure) -> View {
    View::new(words::problem_title(&failure.0), "", html! { div.card { (explanation(failure)) } })
}

fn explanation(failure: &Failure) -> Markup {
    html! {
        p role="alert" {
            @if failure.0.errors.is_empty() { (words::problem(&failure.0)) }
            @for error in &failure.0.errors { (named_flaw(error)) " " }
        }
        p { a href=(HOME) { "Go to the overview" } }
    }
}

fn document(status: StatusCode, title: &str, body: Markup) -> Response {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (title) " · govledger" }
                link rel="icon" href=(ICON.url());
                link rel="stylesheet" href=(STYLE.url());
                script defer src=(SCRIPT.url()) {}
            }
            (body)
        }
    };
    (status, Html(document.into_string())).into_response()
}

fn navigation(visit: &Visit, current: Option<&str>) -> Markup {
    let pending = visit.overview.map_or(0, |overview| overview.to_approve);
    html! {
        header.side {
            a.brand href=(HOME) { img src=(ICON.url()) alt=""; span { (shown(&visit.me.company.name)) } }
            nav aria-label="Sections" {
                @for (path, name, icon) in SECTIONS {
                    a href=(path) aria-current=[(current == Some(path)).then_some("page")] {
                        (icon) (name)
                        @if matches!(icon, Icon::Approvals) {
                            (region("frame-count", html! {
                                @if pending > 0 { span.count { (words::number(pending as u64)) span.unseen { " waiting for you" } } }
                            }))
                        }
                    }
                }
            }
            div.me {
                a href="/console/account" { span.unseen { "Your account: " } (shown(&visit.me.principal.name)) }
                form method="post" action=(SIGN_OUT_PATH) {
                    button.link { "Sign out" }
                }
            }
        }
    }
}

fn vacancy(visit: &Visit) -> Markup {
    html! {
        div.banner role="alert" {
            strong { "This company has no owner, so every AI agent is suspended." }
            @if visit.is_owner_or_admin() {
                p { "As an admin you can end this: " a href="/console/people" { "open a person and make them the owner" } "." }
            } @else {
                p { "An admin can name a new owner. If there is no admin, whoever runs this server can." }
            }
        }
    }
}

pub(super) fn new_token(token: &str) -> Markup {
    html! {
        div.notice.good role="status" tabindex="-1" autofocus {
            (copyable("The new token", token))
            p { "It is shown only this once. Hand it over privately: whoever has it can act as that person." }
        }
    }
}

fn new_invitation(visit: &Visit, token: &str, person: PrincipalId) -> Markup {
    let page = format!("/console/people/{person}");
    html! {
        div.notice.good role="status" tabindex="-1" autofocus {
            (copyable("The invitation link", &invitation::link(&visit.site, token)))
            p {
                "It is shown only this once. Send it to them privately: whoever opens it first makes the passkey. "
                "It works for " (limits::INVITATION_SECONDS / DAY_SECONDS) " days."
            }
            @if visit.site.is_local() {
                p {
                    "It opens only on the computer that runs this server. For links that work on a phone, the server needs "
                    code { "--base-url" } " with an https address."
                }
            }
            @if visit.path != page { p { a href=(page) { "Open their page" } } }
        }
    }
}
