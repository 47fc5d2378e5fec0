//! A receipt for a third party. The page holds no words about its events: its script draws them from the bytes that it
//! has checked.

use govledger_audit::Bundle;
use govledger_describe::quantities::MINOR_UNIT_DIGITS;
use maud::{PreEscaped, html};
use serde_json::json;

use crate::document::document;

const STYLE: &str = include_str!("../assets/receipt.css");
const SCRIPTS: [&str; 3] = [
    include_str!("../assets/proofs.js"),
    include_str!("../assets/words.js"),
    include_str!("../assets/receipt.js"),
];

/// The page that shows and checks a bundle.
pub fn receipt_page(bundle: &Bundle) -> serde_json::Result<String> {
    let script = format!(
        "'use strict';\nconst MINOR_UNIT_DIGITS = {};\n{}",
        json!(MINOR_UNIT_DIGITS),
        SCRIPTS.concat()
    );
    let body = html! {
        main {
            header { p.kicker { "govledger" } h1 { "Receipt" } }
            div #verdict .verdict.warn role="status" {
                strong { "Not checked. " } "This page needs JavaScript. Without it, use one of the commands below."
            }
            section.key {
                label for="key" { "The company's verifier key" }
                textarea #key rows="2" spellcheck="false" autocomplete="off" placeholder="Paste it here" {}
                p.quiet {
                    "Get the key from the company, by a way that you trust. A key that came with this file proves nothing. "
                    "The check runs in this browser, and nothing is sent anywhere."
                }
            }
            div #events {}
            section.limits {
                h2 { "What this does not show" }
                ul {
                    li { "That nothing else happened. The sender chose these events, and the log may hold others, such as a later correction or a change of name." }
                    li { "That the company's rules were followed, or that the holder of the key wrote only the truth. " code { "govledger audit" } " of the whole log checks the first." }
                    li { "That a person's signature is sound, or whose key made it. " code { "govledger audit --trust" } " of the whole log checks both." }
                    li { "That a tool really ran. The log records that it was allowed." }
                }
                h2 { "This page is only a convenience" }
                p {
                    "It comes from the other side, and they could have changed it to say anything. Where it matters, check "
                    "the same file with a program that you got yourself, and read what that prints:"
                }
                pre { "govledger receipt verify --proof FILE --key KEY\npython3 verify.py FILE --key KEY" }
                p.quiet { code { "verify.py" } " is a short script in the " code { "docs" } " folder of govledger's source." }
            }
        }
        (PreEscaped(bundle.to_element()?))
    };
    Ok(document("Receipt", STYLE, Some(&script), &body))
}
