//! A person's passkeys and SSH keys, for their account and their page.

use govledger_model::{Fingerprint, Key, KeyFilter, KeyStatus, RevokeKey};

use super::prelude::*;
use crate::{failure::if_permitted, passkeys::signing};

/// How far a key counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Vouched,
    /// It works, but an audit cannot lead it back to an owner's key.
    Unvouched,
    /// An admin made its invitation, and could have used that themselves.
    FromAdmin,
    /// It is pending, although an owner vouched for it. It could be that owner's.
    Unconfirmed,
    Pending,
    Lapsed,
    Revoked,
}

impl Standing {
    pub(super) fn of(visit: &Visit, key: &Key) -> Result<Self> {
        let state = visit.reading.rules()?.state;
        let is_trusted = |id| id == key.principal_id || state.agents.get(id).is_some_and(|it| it.is_owner());
        let is_from_admin = state.keys.get(key.id).is_some_and(|it| !it.minters.non_owners().all(is_trusted));
        Ok(match key.status {
            KeyStatus::Active if is_from_admin => Self::FromAdmin,
            KeyStatus::Active if key.vouched_by.is_none() => Self::Unvouched,
            KeyStatus::Active => Self::Vouched,
            KeyStatus::Pending if key.vouched_by.is_some() => Self::Unconfirmed,
            KeyStatus::Pending => Self::Pending,
            KeyStatus::Lapsed => Self::Lapsed,
            KeyStatus::Revoked => Self::Revoked,
        })
    }

    /// Whether the reader's vouch would change anything.
    pub(super) fn awaits(self, visit: &Visit, holder: PrincipalId) -> bool {
        match self {
            Self::Pending => visit.is_owner() || visit.is(holder),
            Self::Unvouched | Self::FromAdmin | Self::Lapsed => visit.is_owner() && !visit.is(holder),
            Self::Unconfirmed => visit.is(holder),
            Self::Vouched | Self::Revoked => false,
        }
    }

    pub(super) fn badge(self) -> Markup {
        match self {
            Self::Vouched | Self::Unvouched => badge(Tone::Good, "Works"),
            Self::FromAdmin => badge(Tone::Warn, "Cannot approve yet"),
            Self::Pending | Self::Unconfirmed => badge(Tone::Warn, "Does not work yet"),
            Self::Lapsed => badge(Tone::Bad, "Has stopped working"),
            Self::Revoked => badge(Tone::Plain, "Revoked"),
        }
    }

    pub(super) fn meaning(self) -> &'static str {
        match self {
            Self::Vouched | Self::Revoked => "",
            Self::Unvouched => "Nobody has vouched for it yet.",
            Self::FromAdmin => {
                "It came through an admin. It approves once an owner has vouched for it, from the next sign-in on."
            }
            Self::Unconfirmed => {
                "It works once its holder confirms it with their earlier key, or an owner revokes that one because it is lost."
            }
            Self::Pending => {
                "Its holder confirms it with their earlier key. If that is lost, an owner revokes it, and vouches for this one."
            }
            Self::Lapsed => "It came through someone who is no longer an admin. An owner can vouch for it.",
        }
    }
}

pub(super) fn kind(key: &Key) -> &'static str {
    if key.public_key.passkey.is_some() { "Passkey" } else { "SSH key" }
}

/// Newest first, with the revoked ones.
pub(super) async fn list(visit: &Visit, person: PrincipalId) -> Result<Markup> {
    let filter = KeyFilter { principal_id: Some(person), ..Default::default() };
    let page = visit.reading.keys(&visit.paging("keys", Order::Desc), &filter).await?;
    let names = visit.names(&page).await?;
    let entries = page.items.iter().map(|key| entry(visit, key, &names)).collect::<Result<Vec<_>>>()?;
    Ok(visit.list("keys", entries, &page.next_cursor, "No passkey or SSH key yet."))
}

/// The command of one of the list's forms.
pub(super) fn act(fields: &Fields) -> Result<Command> {
    match fields.action() {
        "vouch" => signing::vouch(fields.required("item")?),
        "revoke-key" => Ok(Command::RevokeKey(fields.required("item")?, fields.body(&["reason"])?)),
        _ => no_such_form(),
    }
}

/// As "the passkey “My phone”", with its fingerprint. Its name is left out for a reader who may not see the key.
pub(super) async fn described(visit: &Visit, print: &Fingerprint) -> Result<Markup> {
    let known = visit.reading.rules()?.state.keys.with_fingerprint(print).map(|it| it.key.clone());
    let seen = match &known {
        Some(key) => if_permitted(visit.reading.key(key.id).await)?,
        None => None,
    };
    Ok(html! {
        (if known.as_ref().is_some_and(|key| key.public_key.ssh.is_some()) { "the SSH key " } else { "the passkey " })
        @if let Some(key) = seen.filter(|key| shown_name(key) != Some(kind(key))) { q { (shown(&key.name)) } " " }
        (fingerprint(print))
        @if known.is_some_and(|key| key.status == KeyStatus::Revoked) { ", which is revoked now" }
    })
}

fn shown_name(key: &Key) -> Option<&str> {
    key.name.as_ref()?.shown().map(String::as_str)
}

fn entry(visit: &Visit, key: &Key, names: &Names) -> Result<Markup> {
    let standing = Standing::of(visit, key)?;
    let detail = html! {
        div {
            (kind(key)) " · added " (visit.relative(key.created_at))
            @match key.vouched_by {
                Some(by) if by == key.principal_id => " · confirmed with an earlier key",
                Some(by) => { " · " (names.of(by)) " vouched for it" }
                None => {}
            }
            @if let Some(at) = key.revoked_at { " · revoked " (visit.relative(at)) }
            @if visit.sees_log() { " · " a href={ "/console/receipts?subject_id=" (key.id) } { "its receipts" } }
        }
        div { (fingerprint(&key.fingerprint)) }
        // An owner's first key is where trust begins.
        @if !(standing == Standing::Unvouched && visit.is_owner() && visit.is(key.principal_id)) { div { (standing.meaning()) } }
    };
    let (awaits, has_key) = (standing.awaits(visit, key.principal_id), signing::has_key(&visit.me));
    let may_revoke = visit.may(Command::RevokeKey(key.id, RevokeKey::default()))?;
    Ok(html! {
        (row(html! { strong { (shown(&key.name)) } }, detail, standing.badge()))
        div.key-actions {
            @if awaits && !has_key {
                p.hint { "To vouch for it, you need a key of your own: " a href="/console/account" { "add a passkey" } "." }
            }
            div.drawers {
                @if awaits && has_key { (vouching(visit, key, names)?) }
                @if standing == Standing::Revoked && key.vouched_by.is_none() && visit.is_owner() && has_key { (late_vouching(visit, key, names)) }
                @if may_revoke { (revocation(visit, key, names)?) }
            }
        }
    })
}

fn vouching(visit: &Visit, key: &Key, names: &Names) -> Result<Markup> {
    let form = visit.form_for("vouch", key.id);
    if visit.is(key.principal_id) {
        let advice = html! { p { "Go on only if you added this key yourself, and saw the same fingerprint there. You sign with your earlier key." } };
        return Ok(form.drawer("Confirm it", advice, primary("It is mine")));
    }
    let is_owners = visit.reading.rules()?.state.agents.get(key.principal_id).is_some_and(|it| it.is_owner());
    let advice = html! {
        p {
            "First call " (names.of(key.principal_id)) ", or meet them, and have them read you the fingerprint from their own screen. "
            "Vouch only if it is the one above: you sign that this key is theirs."
        }
        @if is_owners { p { "They are an owner, so an audit will also trust the keys that this one vouches for." } }
    };
    Ok(form.drawer("Vouch for it", advice, primary("The fingerprints match")))
}

fn late_vouching(visit: &Visit, key: &Key, names: &Names) -> Markup {
    let advice = html! {
        p {
            "Nobody vouched for this key, so an audit doubts what it signed. Vouch only if " (names.of(key.principal_id))
            " tells you that it was theirs, and that they made "
            a href={ "/console/receipts?actor_id=" (key.principal_id) } { "each decision and vouch" } " with it. It stays revoked."
        }
    };
    visit.form_for("vouch", key.id).drawer("Vouch for what it signed", advice, primary("It was theirs"))
}

fn revocation(visit: &Visit, key: &Key, names: &Names) -> Result<Markup> {
    let others = visit
        .reading
        .rules()?
        .state
        .keys
        .held_by(key.principal_id)
        .map(|it| &it.key)
        .filter(|it| it.id != key.id);
    let waiting =
        Vec::from_iter(others.filter(|it| it.status == KeyStatus::Pending && it.vouched_by.is_some()));
    let form = visit.form_for("revoke-key", key.id);
    let is_last = |it: &Key| it.id == key.id || it.status != KeyStatus::Active;
    let controls = html! {
        p { "It stops working for good, and other sign-ins that were made with it end. What it has signed stays valid." }
        p { "If it was in the wrong hands, also take back " a href="/console/approvals?show=all" { "the approvals" } " that are not used yet." }
        @if key.status != KeyStatus::Pending && key.vouched_by.is_none() && !visit.is(key.principal_id) {
            p { "Nobody has vouched for it, so an audit doubts what it signed. If all of that was theirs, an owner can still vouch afterwards." }
        }
        @for other in &waiting {
            p.notice.warn {
                (names.actor(other.vouched_by)) " vouched for the key " (fingerprint(&other.fingerprint))
                ", which starts to work once it is the only one left. If it is not the right one, revoke it first."
            }
        }
        @if waiting.is_empty() && visit.is(key.principal_id) && key.status == KeyStatus::Active && visit.me.keys.iter().all(is_last) {
            p.notice.warn { "This is your only key. Add another first, or you will need a token or a new invitation to sign in." }
        }
        (form.text("reason", "Reason (optional)"))
    };
    Ok(form.drawer("Revoke the key", controls, danger("Revoke this key")))
}
