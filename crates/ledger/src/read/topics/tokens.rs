//! Tokens, without their secrets. State has the live ones. One that has ended comes back from its events.

use std::collections::BTreeSet;

use govledger_model::view::TokenRow;
use govledger_model::{Page, Paging, Refusal, Token, TokenFilter, TokenId, Validity};
use govledger_projections::Record;
use uuid::Uuid;

use crate::Result;
use crate::read::Reading;
use crate::read::paging::{Selection, Window, passes};
use crate::read::views::Listing;

impl Reading {
    /// A token.
    pub async fn token(&self, id: TokenId) -> Result<Token> {
        let viewer = self.viewer()?;
        match self.work(id.0).await? {
            Some(Record::Token(token)) if viewer.sees_token(&token) => Ok(self.token_now(&token)),
            _ => Err(Refusal::NotFound.into()),
        }
    }

    /// The tokens. The view only finds those that have ended, so it cannot hide a live one.
    pub async fn tokens(&self, paging: &Paging, filter: &TokenFilter) -> Result<Page<Token>> {
        let (viewer, window) = (self.viewer()?, Window::<Uuid>::new(paging)?);
        let keep = |token: &Token| {
            passes(filter.principal_id, token.principal_id)
                && passes(filter.original_minter_id, token.original_minter_id)
                && passes(filter.minted_with, token.minted_with)
                && passes(filter.kind, token.kind)
                && passes(filter.status, self.validity(token.status, token.expires_at))
                && viewer.sees_token(token)
        };
        let live = viewer.state.tokens.after(window.start().map(TokenId)).filter(|token| keep(token));
        let mut parts = vec![window.select(live.map(|token| (token.id.0, ())))];
        if filter.status != Some(Validity::Active) {
            let listing = Listing::<TokenRow>::new()
                .id("principal_id", filter.principal_id)
                .id("original_minter_id", filter.original_minter_id)
                .word("status", filter.status);
            let has_ended = |row: &TokenRow| {
                viewer.state.tokens.get(row.id).is_none()
                    && passes(filter.kind, row.kind)
                    && viewer.sees_token_of(row.principal_id, row.original_minter_id)
            };
            parts.push(self.list(listing, paging, has_ended).await?.map(drop));
        }
        let (ids, mut items, _turn) = (merge(window, &parts), Vec::new(), self.turn_to_read().await?);
        for (id, ()) in ids.items {
            if let Some(Record::Token(token)) = self.work(id).await?
                && keep(&token)
            {
                items.push((id, self.token_now(&token)));
            }
        }
        Ok(Selection { items, next: ids.next }.into_page())
    }

    fn token_now(&self, token: &Token) -> Token {
        Token { status: self.validity(token.status, token.expires_at), ..token.clone() }
    }
}

/// One page of several lists. It ends no later than the first of them that goes on.
fn merge(window: Window<Uuid>, parts: &[Selection<Uuid, ()>]) -> Selection<Uuid, ()> {
    let ends = parts.iter().filter_map(|part| part.next);
    let end = if window.descending { ends.max() } else { ends.min() };
    let is_within = |id: &Uuid| end.is_none_or(|end| if window.descending { *id >= end } else { *id <= end });
    let ids = parts.iter().flat_map(|part| &part.items).map(|(id, ())| *id).filter(is_within);
    let merged = window.select(BTreeSet::from_iter(ids).into_iter().map(|id| (id, ())));
    Selection { next: merged.next.or(end), ..merged }
}
