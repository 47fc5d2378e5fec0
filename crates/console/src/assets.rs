//! The style sheet, script and icon, which are part of the binary.

use std::sync::LazyLock;

use axum::{Router, http::header, routing::get};
use govledger_ledger::Ledger;

pub(crate) struct Asset {
    path: &'static str,
    media_type: &'static str,
    text: &'static str,
}

pub(crate) const STYLE: Asset = Asset {
    path: "/console/assets/console.css",
    media_type: "text/css; charset=utf-8",
    text: concat!(
        include_str!("../assets/frame.css"),
        include_str!("../assets/forms.css"),
        include_str!("../assets/parts.css"),
        include_str!("../assets/policy.css")
    ),
};
pub(crate) const SCRIPT: Asset = Asset {
    path: "/console/assets/console.js",
    media_type: "text/javascript; charset=utf-8",
    text: concat!(
        include_str!("../assets/console.js"),
        include_str!("../assets/live.js"),
        include_str!("../assets/passkeys.js")
    ),
};
pub(crate) const ICON: Asset = Asset {
    path: "/console/assets/icon.svg",
    media_type: "image/svg+xml",
    text: include_str!("../assets/icon.svg"),
};

const ALL: [Asset; 3] = [STYLE, SCRIPT, ICON];

static VERSION: LazyLock<blake3::Hash> =
    LazyLock::new(|| blake3::hash(ALL.map(|asset| asset.text).concat().as_bytes()));

impl Asset {
    /// It changes with the content, so a browser may keep what it has loaded.
    pub(crate) fn url(&self) -> String {
        format!("{}?v={:.12}", self.path, VERSION.to_hex().as_str())
    }
}

pub(crate) fn router() -> Router<Ledger> {
    ALL.into_iter().fold(Router::new(), |router, Asset { path, media_type, text }| {
        let headers =
            [(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "max-age=31536000, immutable")];
        router.route(path, get((headers, text)))
    })
}
