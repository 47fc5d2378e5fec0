//! Small parts: cards, badges, times, and the links between the pages of a list.

use govledger_model::{FieldError, Fingerprint, Problem, Timestamp, Validity};
use maud::{Markup, Render, html};

use super::{Icon, exact};
use crate::{visit::Visit, words};

/// What a colour means. No badge relies on it alone.
#[derive(Clone, Copy)]
pub(crate) enum Tone {
    Plain,
    Good,
    Warn,
    Bad,
}

impl Render for Tone {
    fn render_to(&self, class: &mut String) {
        class.push_str(["plain", "good", "warn", "bad"][*self as usize]);
    }
}

pub(crate) fn badge(tone: Tone, label: impl Render) -> Markup {
    html! { span.badge.(tone) { (label) } }
}

/// Nothing for what is still valid.
pub(crate) fn validity(status: Validity) -> Markup {
    match status {
        Validity::Active => html! {},
        Validity::Revoked => badge(Tone::Plain, "Revoked"),
        Validity::Expired => badge(Tone::Plain, "Expired"),
    }
}

pub(crate) fn card(title: impl Render, body: Markup) -> Markup {
    html! { section.card { h2 { (title) } (body) } }
}

pub(crate) fn fact(label: &str, value: impl Render) -> Markup {
    html! { div { dt { (label) } dd { (value) } } }
}

/// Rows, or a sentence that says why there are none.
pub(crate) fn rows(rows: impl IntoIterator<Item = Markup>, if_none: impl Render) -> Markup {
    let rows = Vec::from_iter(rows);
    html! {
        @if rows.is_empty() { p.empty { (if_none) } } @else { ul.rows { @for row in rows { li { (row) } } } }
    }
}

pub(crate) fn row(title: impl Render, detail: impl Render, aside: impl Render) -> Markup {
    html! { div.row { div.what { div.title { (title) } div.detail { (detail) } } div.aside { (aside) } } }
}

/// A row that is one link.
pub(crate) fn row_to(
    address: impl Render,
    title: impl Render,
    detail: impl Render,
    aside: impl Render,
) -> Markup {
    html! { a.opens href=(address) { (row(title, detail, aside)) (Icon::Onward) } }
}

/// In UTC. The script turns it into the reader's own time.
pub(crate) fn moment(at: Timestamp) -> Markup {
    html! { time.local datetime=(machine_readable(at)) { (words::moment(at)) } }
}

fn machine_readable(at: Timestamp) -> String {
    format!("{:.23}Z", at.to_string())
}

/// A secret, with a button that the script shows.
pub(crate) fn copyable(label: &str, secret: &str) -> Markup {
    html! {
        div.field {
            label for="copyable" { (label) }
            div.copyable {
                input #copyable readonly value=(secret) spellcheck="false";
                button type="button" data-copies="copyable" hidden { "Copy" }
            }
        }
    }
}

/// A code works once, so this never comes back filled in.
pub(crate) fn code_field(is_required: bool, has_focus: bool) -> Markup {
    html! {
        div.field {
            label for="code" { "Code from your authenticator app" }
            input #code .code name="code" inputmode="numeric" autocomplete="one-time-code" pattern="[0-9 ]{6,7}"
                title="Six digits" required[is_required] autofocus[has_focus];
        }
    }
}

/// In full, since people compare it.
pub(crate) fn fingerprint(key: &Fingerprint) -> Markup {
    html! { code.fingerprint { (key) } }
}

/// The server's hint, where it gives one. That may quote what was typed.
pub(crate) fn flaw_in_words(error: &FieldError) -> Markup {
    exact(error.hint.as_deref().unwrap_or(words::flaw(error.code)))
}

/// A flaw that stands beside no control, and so must name its member.
pub(crate) fn named_flaw(error: &FieldError) -> Markup {
    let member = words::member(error.pointer.trim_start_matches('/'));
    html! { @if !member.is_empty() { "“" (exact(&member)) "”: " } (flaw_in_words(error)) }
}

pub(crate) fn refusal(problem: &Problem) -> Markup {
    refusal_with(problem, problem.errors.iter())
}

pub(super) fn refusal_with<'a>(problem: &Problem, flaws: impl Iterator<Item = &'a FieldError>) -> Markup {
    html! {
        div.notice.bad role="alert" tabindex="-1" autofocus {
            p {
                // After a failure of the store, nobody knows yet whether the command took effect.
                @if problem.status < 500 && problem.code != words::PARTLY_DONE { strong { "Not done. " } }
                (words::problem(problem))
                @if let Some(receipt) = problem.receipt {
                    " " a href={ "/console/receipts/" (receipt.id) } { "This refusal is on record." }
                }
            }
            @for error in flaws { p { (named_flaw(error)) } }
        }
    }
}

impl Visit {
    /// As in "3 hours ago" or "in 2 days".
    pub(crate) fn relative(&self, at: Timestamp) -> Markup {
        html! { time datetime=(machine_readable(at)) title=(words::moment(at)) { (words::relative(at, self.now)) } }
    }

    pub(crate) fn money(&self, amount: u64) -> String {
        words::money(amount, &self.settings.currency)
    }

    /// One page of a list, with the links to the others. A later page that has emptied gives way to the first.
    pub(crate) fn list(
        &self,
        cursor: &str,
        entries: impl IntoIterator<Item = Markup>,
        next: &Option<String>,
        if_none: impl Render,
    ) -> Markup {
        let entries = Vec::from_iter(entries);
        if entries.is_empty() && next.is_none() && self.query.has(cursor) {
            self.emptied_cursor.get_or_init(|| cursor.to_owned());
        }
        html! { (rows(entries, if_none)) (self.pager(cursor, next)) }
    }

    /// The links around the list whose place is in the query's `cursor`.
    pub(crate) fn pager(&self, cursor: &str, next: &Option<String>) -> Markup {
        html! {
            @if next.is_some() || self.query.has(cursor) {
                div.pager {
                    @if self.query.has(cursor) { a.button href=(self.address_with(cursor, None)) { "First page" } }
                    @if next.is_some() { a.button rel="next" href=(self.address_with(cursor, next.as_deref())) { "Next page" } }
                }
            }
        }
    }

    /// Links that set one parameter of this page.
    pub(crate) fn tabs<'a>(
        &self,
        name: &str,
        current: &str,
        tabs: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Markup {
        html! {
            div.tabs {
                @for (value, label) in tabs {
                    a href={ (self.path) "?" (name) "=" (value) } aria-current=[(value == current).then_some("true")] { (label) }
                }
            }
        }
    }
}
