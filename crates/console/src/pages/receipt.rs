//! One receipt, and its verification check by check.

use serde_json::Value;

use super::{keys, prelude::*, receipts};

/// The members of an event's data that are in minor units.
const AMOUNTS: [&str; 5] = ["amount", "overrun", "max_amount", "budget", "approval_above"];

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let id: ReceiptId = visit.id()?;
    let receipt = match visit.reading.receipt(id).await {
        // An event that can no longer be read is the one most worth verifying.
        Err(govledger_ledger::Error::Damaged(_)) => None,
        receipt => Some(receipt?),
    };
    let verification = match visit.query.get("verify") {
        Some(depth) => Some(visit.reading.verify_receipt(id, depth == "quick").await?),
        None => None,
    };
    let names = visit.names(&receipt).await?;
    let key = match receipt.as_ref().and_then(|it| it.details["signature"]["key"].as_str()?.parse().ok()) {
        Some(fingerprint) => Some(keys::described(visit, &fingerprint).await?),
        None => None,
    };
    let checking = html! {
        @if let Some(verification) = &verification {
            (checks(verification))
        } @else {
            p.quiet { "This reads the stored log afresh, and shows whether anyone has changed it." }
        }
        form.buttons {
            button.primary name="verify" value="full" { "Verify" }
            button name="verify" value="quick" { "Quick check" }
        }
    };
    let proof = html! {
        p.quiet { "A small file that proves this receipt to anyone who has the company's key, without this server." }
        div.buttons { a.button href={ "/console/proofs/" (id) } download { "Download the proof" } }
        details.more {
            summary { "How to check it" }
            pre { "govledger receipt verify --proof " (id.1) ".tlog-proof --key '" (visit.me.company.verifier_key) "'" }
            p.hint { "This key comes from the server. To trust nothing of the server's, use one that you already hold." }
        }
    };
    let body = html! {
        div.columns.even {
            div {
                @match &receipt {
                    Some(receipt) => section.card { (contents(visit, receipt, &names, key.as_ref())) },
                    None => p.notice.bad role="alert" { "This entry is too damaged to read." },
                }
            }
            div { (card("Is it genuine?", checking)) (card("Proof", proof)) }
        }
    };
    let title = receipt
        .as_ref()
        .map_or_else(|| "Receipt".to_owned(), |it| format!("Receipt {}", words::number(it.sequence)));
    Ok(View::new(title, receipt.as_ref().map(receipts::outcome).unwrap_or_default(), body))
}

fn contents(visit: &Visit, receipt: &Receipt, names: &Names, key: Option<&Markup>) -> Markup {
    html! {
        h2.request { (exact(&receipt.sentence)) }
        @if receipt.text_missing { p.notice.warn { "Its text is not shown. It was erased, or it has been altered: a check tells which." } }
        dl.facts {
            (fact("When", moment(receipt.at)))
            @if let Some(key) = key { (fact("Signed by", html! { (names.actor(receipt.actor_id)) ", with " (key) span.quiet { " · checked by this server; an audit checks it again" } })) }
            @if let Some(minter) = receipt.token_minter_id { (fact("With a token from", names.of(minter))) }
            @if let Some(why) = receipts::why_refused(receipt) { (fact("Refused because", why)) }
            @if let Some(reason) = receipt.details["reason"].as_str() { (fact("Reason given", exact(reason))) }
            @for (member, value) in receipt.details.as_object().into_iter().flatten() {
                @if let Some(shown) = readable(visit, member, value, names) { (fact(&words::member(member), shown)) }
            }
            @for (member, value) in receipt.text.iter().filter_map(Value::as_object).flatten() {
                @if member != "reason" { (fact(&words::member(member), exact_json(value))) }
            }
        }
        p.links {
            a href={ "/console/receipts?correlation_id=" (receipt.correlation_id) } { "All receipts of this step" }
            @if receipt.action.as_str().starts_with("approval.") {
                @if let Some(id) = receipt.subject_id { a href={ "/console/approvals/" (id) } { "The request" } }
            }
        }
        details.more {
            summary { "Show the whole record" }
            div.quoted { (exact_json(&serde_json::to_value(receipt).unwrap_or_default())) }
        }
    }
}

/// A member of the event's data, if it means something to a person. The whole record shows the rest.
fn readable(visit: &Visit, member: &str, value: &Value, names: &Names) -> Option<Markup> {
    match value {
        Value::Number(amount) if AMOUNTS.contains(&member) => Some(html! { (visit.money(amount.as_u64()?)) }),
        Value::String(_) if ["reason", "code", "cause", "refusal", "verifier_key"].contains(&member) => None,
        Value::String(text) => match (text.parse(), text.parse(), text.parse::<Digest>()) {
            (Ok(id), ..) => names.has(id).then(|| names.of(id)),
            (_, Ok(at), _) => Some(moment(at)),
            (.., Ok(_)) => None,
            _ => Some(exact(text)),
        },
        _ => None,
    }
}

fn checks(verification: &ReceiptVerification) -> Markup {
    let evidence = &verification.evidence;
    let check = |holds: bool, claim: &str, detail: Markup| {
        html! {
            li.(if holds { "holds" } else { "fails" }) {
                (if holds { Icon::Yes } else { Icon::No })
                div { div.title { (if holds { "Passed: " } else { "Failed: " }) (claim) } div.detail { (detail) } }
            }
        }
    };
    let hashes = |stored: Option<&str>, computed: Option<&str>| {
        html! {
            @for (label, hash) in [("Stored", stored), ("Computed", computed)] {
                div { (label) " " code title=[hash] { (hash.map_or("none".to_owned(), |hash| format!("{hash:.16}…"))) } }
            }
        }
    };
    html! {
        p.notice.(if verification.verified { Tone::Good } else { Tone::Bad }) role="status" tabindex="-1" autofocus {
            @match (verification.verified, verification.quick) {
                (true, false) => { strong { "Verified. " } "Neither this receipt nor the log around it has been changed." }
                (true, true) => { strong { "Verified. " } "This receipt is in the signed log. The rest of the log was not read." }
                (false, _) => { strong { "Not verified. " } "The stored log has been changed or damaged. Tell whoever runs this server." }
            }
        }
        ul.checks {
            (check(verification.hash_matches, "its content matches its fingerprint",
                hashes(Some(&evidence.stored_hash), Some(&evidence.computed_hash))))
            (check(verification.previous_link_matches, "it follows the entry before it",
                hashes(evidence.previous_hash.as_deref(), evidence.expected_previous_hash.as_deref())))
            @if let Some(text_matches) = evidence.text_matches {
                (check(text_matches, "its text is the one that was recorded", html! { "Names, reasons and arguments" }))
            }
            @if let Some(chain) = &evidence.company_chain {
                (check(chain.valid, "the whole log is unbroken", html! {
                    (words::count(chain.checked_count as usize, "event")) " checked"
                    @if let Some(first) = chain.first_bad_sequence { ". The first bad one is number " (words::number(first)) }
                }))
            }
            @if let Some(is_included) = evidence.inclusion_proof_valid {
                (check(is_included, "the signed checkpoint covers it", html! { "By its Merkle proof" }))
            }
        }
    }
}
