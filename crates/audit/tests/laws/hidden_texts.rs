//! What is still checked of a call of version 2 whose text is erased or redacted, and what is counted instead.

use govledger_audit::{Check, Law, Report};
use serde_json::json;

use crate::forge::*;

/// Each law that had to do without a text, and at how many calls.
pub(super) fn gaps(report: &Report) -> Vec<(Law, u64)> {
    assert_verified(report);
    let counted = report.not_checked.iter().filter_map(|gap| match gap.check {
        Check::Law(law) => Some((law, gap.detail.split(' ').find_map(|word| word.parse().ok())?)),
        _ => None,
    });
    counted.collect()
}

#[test]
fn a_text_is_counted_only_where_a_rule_would_have_read_it() {
    let under = |members| {
        let log = ruled(&[rule(1, "allow", json!({})), rule(2, "allow", members)]);
        let call = decided_by(&[1]).with(json!({"amount": 1})).on("a");
        gaps(&log.by("scout", call).export().redacted().audit())
    };
    assert_eq!(under(json!({"agent_id": "$pilot", "resource": "b"})), []);
    assert_eq!(under(json!({"action": "tool:other", "resource": "b"})), []);
    for reading in [
        json!({"resource": "b"}),
        json!({"when": [{"argument": "/a", "equals": 1}]}),
        json!({"action": "tool:*", "amount_from": "/a"}),
    ] {
        assert_eq!(under(reading), [(Law::PolicyWasFollowed, 1)]);
    }
}

#[test]
fn erasing_either_text_of_an_approved_call_leaves_only_the_digests_to_compare() {
    let asked = ruled(&[rule(1, "approval", json!({"resource": "a"}))])
        .by("scout", paused_by(&[1], json!({"resource": "a"})));
    let log = asked.by("sam", decision("approved")).by("scout", approved(decided_by(&[1]).on("a")));
    assert_eq!(gaps(&log.export().audit()), []);
    for seq in [asked.size(), log.size()] {
        let report = log.by("morgan", erasure(&[seq])).without_text(seq).export().audit();
        assert_eq!(gaps(&report), [(Law::PolicyWasFollowed, 1), (Law::ApprovalBinds, 1)]);
    }
}

#[test]
fn a_hidden_call_is_held_to_the_rules_that_it_names() {
    let log = ruled(&[
        rule(1, "allow", json!({"resource": "a"})),
        rule(2, "allow", json!({"action": "tool:other"})),
        rule(3, "allow", json!({"agent_id": "$pilot"})),
        rule(4, "deny", json!({"resource": "b"})),
        rule(5, "approval", json!({"resource": "c"})),
    ]);
    log.by("scout", decided_by(&[1]).on("a")).is_lawful();
    for numbers in [&[][..], &[1, 1], &[2], &[3], &[4], &[1, 5], &[6]] {
        log.by("scout", decided_by(numbers).on("a"))
            .breaks_even_redacted(Law::PolicyWasFollowed, "misstates the rules");
    }
    let misclassed = decided_by(&[1]).on("a").with(json!({"class": "read"}));
    log.by("scout", misclassed).breaks_even_redacted(Law::PolicyWasFollowed, "misstates the rules");
}

#[test]
fn a_text_record_that_hides_its_call_is_broken() {
    let log = ruled(&[
        rule(1, "allow", json!({})),
        rule(2, "deny", json!({"action": "tool:*", "resource": "/secrets/*"})),
    ]);
    let saying = |text| log.by("scout", decided_by(&[1]).text(text));
    saying(json!({"resource": "/secrets/key", "presentation": {}}))
        .breaks(Law::ActorHadAuthority, "has a member");
    for hiding in [
        json!({"resource": "/secrets/key", "opaque": 0}),
        json!({"resource": ["/secrets/key"]}),
        json!({"Resource": "/secrets/key"}),
        json!({"seq": 1}),
    ] {
        assert_broken(&saying(hiding).export().audit(), Check::Text, log.size() + 1);
    }
}
