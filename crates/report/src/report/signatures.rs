//! Who signed their decisions, and where the chain of trust breaks.

use std::collections::BTreeMap;

use govledger_audit::{Finding, Report, Unproven};
use govledger_describe::{
    markup::exact,
    quantities::{capitalized, number},
};
use maud::{Markup, html};

use super::{Page, listings::time, oversight::rest, tally::Events, verdict::with_code};
use crate::Signers;

/// So many doubted decisions, breaks and keys are listed.
const LISTED: usize = 300;
const COMMAND: &str = "govledger audit DIR --trust KEY --json";

impl Page<'_> {
    pub(super) fn signatures(&self, audit: &Report) -> Result<Markup, Finding> {
        let Some(signers) = Signers::of(audit) else { return Ok(html! {}) };
        let (doubted, breaks) = (signers.doubted(), &audit.trust_breaks);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for it in audit
            .signed_decisions
            .iter()
            .chain(&audit.unsigned_decisions)
            .filter(|it| self.scope.covers(it.at))
        {
            let (person, basis) = (it.person.id.unwrap_or_default(), basis(it.reason));
            groups
                .entry((self.label(person), person, it.key.as_deref(), basis))
                .or_default()
                .push(it.sequence);
        }
        Ok(html! {
            h2 #signatures { "Who signed" }
            p { "Approvals and lifts in the whole log: " (with_code(&signers.summary())) "." }
            @if !doubted.is_empty() {
                h3 { "Doubted decisions" }
                ul.findings {
                    @for it in doubted.iter().take(LISTED) {
                        li.bad {
                            b { "Event " (it.sequence) ", " (time(it.at)) ". " }
                            @if let Some(reason) = it.reason { "It " (reason.in_words()) ". " }
                            @if let Some(key) = &it.key { code { (**key) } }
                            p.quiet { "The log says: " (exact(&self.history.sentence(it.sequence)?)) }
                        }
                    }
                }
                (rest(doubted.len() as u64, LISTED, COMMAND))
            }
            @if !breaks.is_empty() {
                h3 { "Breaks in the chain of trust" }
                ul.findings {
                    @for it in breaks.iter().take(LISTED) {
                        li.warn { b { "Event " (it.sequence) ", " (time(it.at)) ". " } (exact(&capitalized(&it.in_words()))) "." }
                    }
                }
                (rest(breaks.len() as u64, LISTED, COMMAND))
            }
            @if !groups.is_empty() {
                h3 { "In this time, by person and key" }
                div.wide { table {
                    thead { tr { th { "Person" } th { "Key" } th.number { "Decisions" } th { "They rest on" } } }
                    @for ((name, _, key, basis), sequences) in groups.iter().take(LISTED) {
                        @let events = Events::from_iter(sequences.iter().copied());
                        tr {
                            td { b { (exact(name)) } }
                            td { @match key { Some(key) => code { (key) }, None => "not signed" } }
                            td.number { (self.listings.link(number(events.figure), &format!("{name}: decisions"), &events, COMMAND.to_owned())) }
                            td.words { (basis) }
                        }
                    }
                } }
                (rest(groups.len() as u64, LISTED, COMMAND))
            }
            @for key in &audit.pinned_keys { p.quiet { "Pinned: " code { (**key) } } }
        })
    }
}

fn basis(reason: Option<Unproven>) -> &'static str {
    match reason {
        None => "their signature, which leads to a pinned key",
        Some(Unproven::NoSignature) => "the server's word",
        Some(Unproven::NoPinnedKey) => "the server's word that the key is theirs",
        Some(Unproven::UntrustedKey | Unproven::KeyRemoved) => "the server's word, after a break",
    }
}
