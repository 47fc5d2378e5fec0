//! What the policy's own check says of rules: which do nothing, and which decide in their place.

use govledger_model::{FindingKind, RuleId};
use govledger_rules::Remark;

use crate::pages::prelude::*;

pub(in crate::pages) struct Remarks(pub(super) Vec<Remark>);

impl Remarks {
    pub(in crate::pages) async fn on(visit: &Visit, rules: Vec<RuleId>) -> Result<Self> {
        Ok(Self(visit.reading.rule_remarks(rules).await?))
    }

    /// One rule that guards a file would otherwise put a remark on every other.
    pub(in crate::pages) fn for_a_list(mut self) -> Self {
        self.0.retain(|remark| remark.kind != FindingKind::Overruled);
        self
    }

    pub(in crate::pages) fn of(&self, rule: Option<RuleId>) -> Markup {
        let is_beaten = |remark: &&Remark| remark.kind == FindingKind::Dead && remark.other_id.is_some();
        let beaten = Vec::from_iter(self.0.iter().filter(is_beaten).filter(|remark| remark.other_id == rule));
        html! {
            @for remark in self.0.iter().filter(|remark| Some(remark.rule_id) == rule) {
                @let (tone, label, link) = match remark.kind {
                    FindingKind::Dead if remark.other_id.is_some() => (Tone::Bad, "Does nothing", "See the rule that decides"),
                    FindingKind::Dead => (Tone::Bad, "Has no effect", ""),
                    FindingKind::Overruled => (Tone::Plain, "Gives way in part", "See that rule"),
                    FindingKind::Doubtful => (Tone::Warn, "Check this", "See that rule"),
                    FindingKind::Exception => (Tone::Plain, "Exception", "See that rule"),
                };
                p.beaten[is_beaten(&remark)] {
                    (badge(tone, label)) " " (sentence(&remark.detail))
                    @if let Some(other) = remark.other_id { " " a href=(super::address(other)) { (link) } }
                }
            }
            @if let Some(first) = beaten.first() {
                p {
                    (badge(Tone::Good, "Decides")) " It decides in place of "
                    a href=(super::address(first.rule_id)) { "a rule that does nothing" }
                    @if beaten.len() > 1 { ", and of others" } "."
                }
            }
        }
    }
}

/// One of the policy's sentences, which has patterns in backticks.
pub(in crate::pages) fn sentence(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 0 { (exact(part)) } @else { code { (exact(part)) } }
        }
    }
}
