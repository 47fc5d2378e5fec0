//! People's keys, and what they sign with them.

use govledger_log::Hash;
use govledger_model::{
    ApprovalId, Command, Digest, Key, KeyFilter, KeyId, Page, Paging, Refusal, RequestEvent, Seq, Text,
};
use govledger_projections::Record;
use govledger_rules::Signing;
use govledger_store::{Line, Parts};

use crate::integrity::hash_chain::{check_text, parse_event};
use crate::read::current::Current;
use crate::read::paging::{Window, passes};
use crate::read::{Reading, visible};
use crate::{Damage, Error, Result};

impl Reading {
    /// A key.
    pub async fn key(&self, id: KeyId) -> Result<Key> {
        let viewer = self.viewer()?;
        let record = visible(viewer.state.keys.get(id), |it| viewer.sees_key(&it.key))?;
        self.fill(viewer.state.key(record)).await
    }

    /// The keys, with the revoked ones.
    pub async fn keys(&self, paging: &Paging, filter: &KeyFilter) -> Result<Page<Key>> {
        let (viewer, window) = (self.viewer()?, Window::new(paging)?);
        let kept = viewer.state.keys.after(window.start()).filter(|it| {
            passes(filter.principal_id, it.key.principal_id)
                && passes(filter.status, viewer.state.key_status(it))
                && viewer.sees_key(&it.key)
        });
        self.fill_page(window.select(kept.map(|it| (it.key.id, it))).map(|it| viewer.state.key(it))).await
    }

    /// The event that asked for an approval, for whoever sees the approval.
    pub async fn request_event(&self, id: ApprovalId) -> Result<RequestEvent> {
        let (viewer, current) = (self.viewer()?, self.current()?);
        let Some(Record::Approval(approval)) = self.work(id.0).await? else {
            return Err(Refusal::NotFound.into());
        };
        let seq =
            visible(Some(approval), |it| viewer.sees_approval(it))?.presentation.as_ref().and_then(Text::seq);
        let line = current.proved_line(seq.ok_or(Refusal::NotFound)?).await?;
        let text = line.text.filter(|_| !viewer.state.is_erased(line.seq));
        if text.is_some() {
            check_text(line.seq, parse_event(line.seq, &line.body)?.text, text.as_deref())?;
        }
        let as_text = |bytes| String::from_utf8(bytes).map_err(Error::internal);
        Ok(RequestEvent { event: as_text(line.body)?, text: text.map(as_text).transpose()? })
    }

    /// What the caller can sign for a command that has no signature yet. None if it takes none, or is refused anyway.
    pub async fn signing(&self, command: &Command) -> Result<Option<Signing>> {
        let Some(mut signing) = self.forecast(command, None, govledger_rules::signing)? else {
            return Ok(None);
        };
        if let Command::DecideApproval(id, _) = command {
            signing.statement.request_hash = self.current()?.request_hash(*id).await?;
        }
        Ok(Some(signing))
    }
}

impl Current {
    /// The hash of the event that asked for an open approval.
    pub(crate) async fn request_hash(&self, id: ApprovalId) -> Result<Option<Digest>> {
        let Some(seq) = self.state().approvals.get(id).and_then(|it| it.presentation.as_ref()?.seq()) else {
            return Ok(None);
        };
        Ok(Some(Digest(Hash::leaf(&self.proved_line(seq).await?.body).0)))
    }

    async fn proved_line(&self, seq: Seq) -> Result<Line> {
        let tree = self.tree();
        let mut lines = Vec::from_iter(
            tree.reader.chunk_among(tree.company.0, &mut &[seq][..], Parts::All).await?.unpack(),
        );
        tree.prove(&lines).await?;
        Ok(lines.pop().filter(|line| line.seq == seq).ok_or(Damage::Broken { seq, check: "is missing" })?)
    }
}
