//! Tokens, without their secrets.

use govledger_model::{Page, Paging, Token, TokenFilter, TokenId};

use crate::Result;
use crate::read::paging::{Window, passes};
use crate::read::{Reading, visible};

impl Reading {
    /// A token.
    pub async fn token(&self, id: TokenId) -> Result<Token> {
        let viewer = self.viewer()?;
        Ok(self.token_now(visible(viewer.state.tokens.get(id), |token| viewer.sees_token(token))?))
    }

    /// The tokens.
    pub async fn tokens(&self, paging: &Paging, filter: &TokenFilter) -> Result<Page<Token>> {
        let (viewer, window) = (self.viewer()?, Window::new(paging)?);
        let tokens = viewer.state.tokens.after(window.start()).filter(|token| {
            passes(filter.principal_id, token.principal_id)
                && passes(filter.original_minter_id, token.original_minter_id)
                && passes(filter.minted_with, token.minted_with)
                && passes(filter.kind, token.kind)
                && passes(filter.status, self.validity(token.status, token.expires_at))
                && viewer.sees_token(token)
        });
        Ok(window
            .select(tokens.map(|token| (token.id, token)))
            .map(|token| self.token_now(token))
            .into_page())
    }

    fn token_now(&self, token: &Token) -> Token {
        Token { status: self.validity(token.status, token.expires_at), ..token.clone() }
    }
}
