//! What a row of the table of [`operations`](crate::operations) can say.

use crate::{RefusalKind, limits, words};

/// The path prefix under which the token names the company.
pub const TOKEN_PREFIX: &str = "/api";
/// The path prefix that names the company, which the root token needs.
pub const COMPANY_PREFIX: &str = "/api/company/companies/{company_id}";

words! {
    /// An HTTP method.
    HttpMethod {
        Get = "GET",
        Post = "POST",
        Put = "PUT",
        Patch = "PATCH",
        Delete = "DELETE",
    }
}

/// Which prefixes an operation's path is served under.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mount {
    /// Both [`TOKEN_PREFIX`] and [`COMPANY_PREFIX`].
    Both,
    Token,
    Company,
    /// None: the path belongs to the server and not to a company.
    Server,
}

impl Mount {
    /// The prefixes themselves.
    pub const fn prefixes(self) -> &'static [&'static str] {
        match self {
            Self::Both => &[TOKEN_PREFIX, COMPANY_PREFIX],
            Self::Token => &[TOKEN_PREFIX],
            Self::Company => &[COMPANY_PREFIX],
            Self::Server => &[""],
        }
    }
}

/// What an operation makes of `If-Match`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfMatch {
    Ignored,
    Honoured,
    Required,
}

/// Which kinds of credential may send a command at all. Its rule then decides who among them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Senders {
    /// Principals, with their own tokens.
    Tokens,
    TokensAndRoot,
    TokensAndCapabilities,
    Root,
    /// Run capabilities.
    Capabilities,
}

/// One route of the API. A forgotten flag about who may send it refuses, and never allows. But by default it
/// ignores `If-Match` and has a dry run, so a command that checks a secret must say `without_dry_run`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Operation {
    /// Its `operationId` in OpenAPI, and its label in metrics.
    pub id: &'static str,
    pub summary: &'static str,
    pub method: HttpMethod,
    /// Without the prefix.
    pub path: &'static str,
    pub mount: Mount,
    /// The media type of its answer.
    pub media_type: &'static str,
    /// The size of the largest body that it takes.
    pub body_bytes: usize,
    /// It needs no token.
    pub is_public: bool,
    /// It follows `Accept-Language`.
    pub is_translated: bool,
    pub if_match: IfMatch,
    /// It usually makes something, and then answers with 201.
    pub creates: bool,
    /// A command can be tried with `dry_run`.
    pub has_dry_run: bool,
    pub senders: Senders,
    /// The command can only take authority away. It goes first in the queue, and works when the clock is wrong.
    pub only_restricts: bool,
    /// The command's subject is a transfer, approval, task, run, action or token, which may have left memory.
    pub names_work: bool,
    /// The command's work can grow with the company, so it is kept off the threads that serve.
    pub may_be_large: bool,
    /// A suspended model may send it.
    pub works_while_suspended: bool,
    /// A token that has yet to step up may send it, and so may an invitation.
    pub works_while_locked: bool,
    /// What the receipt of the command's refusal is called.
    pub refusal: RefusalKind,
}

/// The words of the table. Each sets the field of the same name.
impl Operation {
    pub(super) const fn new(method: HttpMethod, path: &'static str) -> Self {
        Self {
            id: "",
            summary: "",
            method,
            path,
            mount: Mount::Both,
            media_type: "application/json",
            body_bytes: limits::BODY_BYTES,
            is_public: false,
            is_translated: false,
            if_match: IfMatch::Ignored,
            creates: false,
            has_dry_run: true,
            senders: Senders::Tokens,
            only_restricts: false,
            names_work: false,
            may_be_large: false,
            works_while_suspended: false,
            works_while_locked: false,
            refusal: RefusalKind::Mutation,
        }
    }

    /// Takes the name and the comment of its row. The name is also the id, unless [`Self::id`] gave one.
    pub(super) const fn described(self, name: &'static str, comment: &'static str) -> Self {
        Self { id: if self.id.is_empty() { name } else { self.id }, summary: comment.trim_ascii(), ..self }
    }

    pub(super) const fn id(self, id: &'static str) -> Self {
        Self { id, ..self }
    }

    pub(super) const fn under(self, mount: Mount) -> Self {
        Self { mount, ..self }
    }

    pub(super) const fn media_type(self, media_type: &'static str) -> Self {
        Self { media_type, ..self }
    }

    pub(super) const fn body_bytes(self, body_bytes: usize) -> Self {
        Self { body_bytes, ..self }
    }

    pub(super) const fn public(self) -> Self {
        Self { is_public: true, ..self }
    }

    pub(super) const fn translated(self) -> Self {
        Self { is_translated: true, ..self }
    }

    pub(super) const fn honours_if_match(self) -> Self {
        Self { if_match: IfMatch::Honoured, ..self }
    }

    pub(super) const fn requires_if_match(self) -> Self {
        Self { if_match: IfMatch::Required, ..self }
    }

    pub(super) const fn creates(self) -> Self {
        Self { creates: true, ..self }
    }

    pub(super) const fn without_dry_run(self) -> Self {
        Self { has_dry_run: false, ..self }
    }

    pub(super) const fn sent_by(self, senders: Senders) -> Self {
        Self { senders, ..self }
    }

    pub(super) const fn only_restricts(self) -> Self {
        Self { only_restricts: true, ..self }
    }

    pub(super) const fn names_work(self) -> Self {
        Self { names_work: true, ..self }
    }

    pub(super) const fn may_be_large(self) -> Self {
        Self { may_be_large: true, ..self }
    }

    pub(super) const fn works_while_suspended(self) -> Self {
        Self { works_while_suspended: true, ..self }
    }

    pub(super) const fn works_while_locked(self) -> Self {
        Self { works_while_locked: true, ..self }
    }

    pub(super) const fn refused_as(self, refusal: RefusalKind) -> Self {
        Self { refusal, ..self }
    }
}
