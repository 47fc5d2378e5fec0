//! Minting and revoking tokens.

use govledger_model::{
    Cause, Digest, Ended, Fact, Forbidden, IssueToken, Kind, NoData, PrincipalId, Rank, Refusal, Scope,
    Timestamp, Token, TokenId, TokenIssued, TokenKind, Validity, limits,
};
use govledger_projections::{Principal, Record};

use crate::engine::answers::Reply;
use crate::engine::caller::is_live;
use crate::engine::draft::Draft;
use crate::topics::{keys, principals};
use crate::{Caller, Ruled, Secret, require, token_hash};

/// Mints a token: anyone for itself, and an owner or admin for others. Another owner's is reserved.
pub(crate) fn issue(by: &Caller<'_>, draft: &mut Draft<'_>, body: &IssueToken) -> Ruled {
    let holder = by.agent(body.principal_id.ok_or(Refusal::NotFound)?)?;
    Ok(Reply::work(mint(draft, terms(by, holder, body)?)).created())
}

/// The token that the caller may mint for this holder.
pub(crate) fn terms(by: &Caller<'_>, holder: &Principal, body: &IssueToken) -> Ruled<TokenIssued> {
    let issued =
        if by.is(holder.id) { for_itself(by, holder, body)? } else { for_another(by, holder, body)? };
    principals::require_active(holder)?;
    let has_room = live(by, holder.id).count() < limits::LIVE_TOKENS;
    require(has_room, Refusal::LimitReached("This principal has 1,000 live tokens. Revoke some."))?;
    Ok(issued)
}

/// Whether a person has a token other than an invitation, or a passkey to get one with.
pub(crate) fn can_act(by: &Caller<'_>, person: PrincipalId) -> bool {
    live(by, person).any(|token| !token.invitation) || by.state.has_passkey(person)
}

/// A token that a principal mints for itself. It is no stronger than the token used, and only an interactive one
/// may outlive that. A default lifetime is cut to fit.
fn for_itself(by: &Caller<'_>, holder: &Principal, body: &IssueToken) -> Ruled<TokenIssued> {
    let (_, used) = by.member()?;
    let kind = body.kind.filter(|_| holder.kind == Kind::Human).unwrap_or(used.kind);
    let latest = if kind == TokenKind::Interactive { Timestamp::MAX } else { used.expires_at };
    let plain = plain_token(by, holder.id);
    let expires_at = body.expires_at.unwrap_or(plain.expires_at.min(latest));
    require(kind <= used.kind && expires_at <= latest, Forbidden::TokenExceedsParent)?;
    Ok(TokenIssued { kind, expires_at, ..plain })
}

fn for_another(by: &Caller<'_>, holder: &Principal, body: &IssueToken) -> Ruled<TokenIssued> {
    if holder.rank == Rank::Owner {
        by.require_reserved()?;
    }
    let delegation_chain = by.require_scope(Scope::TokenIssue)?;
    if holder.kind != Kind::Model || !by.is(holder.created_by) {
        by.require_owner_or_admin()?;
    }
    let is_human = holder.kind == Kind::Human;
    require(!is_human || body.kind != Some(TokenKind::Api), Forbidden::ApiTokenSelfOnly)?;
    // With a person's token a program could approve, which its own token cannot.
    require(!is_human || by.member()?.1.kind == TokenKind::Interactive, Forbidden::InteractiveTokenRequired)?;
    let plain = plain_token(by, holder.id);
    Ok(TokenIssued {
        kind: if is_human { TokenKind::Interactive } else { TokenKind::Api },
        expires_at: body.expires_at.unwrap_or(plain.expires_at),
        locked: by.state.can_step_up(holder.id),
        delegation_chain,
        ..plain
    })
}

/// Revokes a token, with the copies that a thief could have minted. The one that asks stays, so that a holder can move to
/// a new token.
pub(crate) fn revoke(by: &Caller<'_>, draft: &mut Draft<'_>, id: TokenId) -> Ruled {
    let Some(Record::Token(token)) = draft.work(id) else { return Err(Refusal::NotFound) };
    require(by.sees_token(&token), Refusal::NotFound)?;
    require_revoker(by, by.state.agents.get(token.principal_id).ok_or(Refusal::NotFound)?)?;
    let ends = |copy: &&Token| by.actor().token_id != Some(copy.id.0);
    revoke_all(draft, by.state.tokens.copies_of(id).filter(ends), Cause::Revocation);
    draft.record(id, Fact::TokenRevoke(Ended { cause: None, no_change: token.status != Validity::Active }));
    Ok(Reply::work(id))
}

/// Revokes every token of a principal. A thief could have enrolled a passkey with one, and sign in again. So where an
/// owner does this for another, the keys that nobody has vouched for end too.
pub(crate) fn revoke_held(by: &Caller<'_>, draft: &mut Draft<'_>, id: PrincipalId) -> Ruled {
    require_revoker(by, by.agent(id)?)?;
    revoke_all(draft, by.state.tokens.held_by(id), Cause::Revocation);
    if by.is_owner() && !by.is(id) {
        let unvouched = by.state.keys.held_by(id).filter(|it| it.key.vouched_by.is_none());
        keys::revoke_all(draft, unvouched, Cause::Revocation);
    }
    draft.record_reasoned(id, Fact::TokenRevokeAll(NoData {}));
    Ok(Reply::TokensRevoked(id))
}

/// A holder may revoke its tokens, and so may an owner, or an admin unless they are an owner's.
fn require_revoker(by: &Caller<'_>, holder: &Principal) -> Ruled<()> {
    match holder.rank {
        _ if by.is(holder.id) => Ok(()),
        Rank::Member | Rank::Admin => by.require_owner_or_admin(),
        Rank::Owner => by.require_owner(),
    }
}

/// The token that comes with becoming an owner.
pub(crate) fn first_token(by: &Caller<'_>, owner: PrincipalId, cause: Cause) -> TokenIssued {
    TokenIssued { cause: Some(cause), ..plain_token(by, owner) }
}

/// An interactive token of the default length. One's own inherits the original minter of the token used.
pub(crate) fn plain_token(by: &Caller<'_>, principal_id: PrincipalId) -> TokenIssued {
    let inherited = by.member().ok().filter(|_| by.is(principal_id)).map(|(_, used)| used.original_minter_id);
    TokenIssued {
        principal_id,
        kind: TokenKind::Interactive,
        token_hash: Digest::default(),
        expires_at: by.now.plus_seconds(limits::TOKEN_DEFAULT_SECONDS),
        original_minter_id: inherited.unwrap_or(by.id()),
        locked: false,
        invitation: false,
        signature: None,
        cause: None,
        delegation_chain: Vec::new(),
    }
}

/// Makes the secret, and records the token with its hash.
pub(crate) fn mint(draft: &mut Draft<'_>, issued: TokenIssued) -> TokenId {
    let random = blake3::derive_key("govledger v1 token", &draft.context.entropy);
    let (id, secret) = (draft.new_id(), format!("gl_{}_{}", draft.context.company, hex::encode(random)));
    draft.record(id, Fact::TokenIssue(TokenIssued { token_hash: token_hash(&secret), ..issued }));
    draft.secret = Some(Secret::Token(secret));
    id
}

pub(crate) fn revoke_all<'a>(draft: &mut Draft<'_>, tokens: impl Iterator<Item = &'a Token>, cause: Cause) {
    for token in tokens {
        draft.record(token.id, Fact::TokenRevoke(Ended::by(cause)));
    }
}

pub(crate) fn live<'a>(by: &Caller<'a>, holder: PrincipalId) -> impl Iterator<Item = &'a Token> {
    let now = by.now;
    by.state.tokens.held_by(holder).filter(move |token| is_live(token.status, token.expires_at, now))
}
