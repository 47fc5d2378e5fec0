//! Spaces, channels, groups and grants.

use govledger_model::{
    Access, Channel, ChannelFilter, ChannelId, CorrelationId, CreateGrant, Grant, GrantFilter, GrantId,
    GrantPreview, Group, GroupFilter, GroupId, Member, Page, Paging, Space, SpaceId, Target,
};
use govledger_projections::GroupState;
use govledger_rules::Language;

use crate::Result;
use crate::read::paging::{Window, passes};
use crate::read::{Reading, visible};
use crate::sync::aside;

impl Reading {
    /// A space.
    pub async fn space(&self, id: SpaceId) -> Result<Space> {
        let viewer = self.viewer()?;
        let space = visible(viewer.state.access.space(id), |_| viewer.sees_target(Target::Space(id)))?;
        self.fill(space.clone()).await
    }

    /// The spaces.
    pub async fn spaces(&self, paging: &Paging) -> Result<Page<Space>> {
        let (viewer, window) = (self.viewer()?, Window::new(paging)?);
        let spaces = viewer.state.access.spaces_after(window.start()).map(|space| (space.id, space));
        let selection = window.select(spaces.filter(|(id, _)| viewer.sees_target(Target::Space(*id))));
        self.fill_page(selection.cloned()).await
    }

    /// Who holds which level on a space.
    pub async fn space_access(&self, id: SpaceId, paging: &Paging) -> Result<Page<Access>> {
        self.access(Target::Space(id), paging)
    }

    /// A channel.
    pub async fn channel(&self, id: ChannelId) -> Result<Channel> {
        let viewer = self.viewer()?;
        let channel = visible(viewer.state.access.channel(id), |_| viewer.sees_target(Target::Channel(id)))?;
        self.fill(channel.clone()).await
    }

    /// The channels.
    pub async fn channels(&self, paging: &Paging, filter: &ChannelFilter) -> Result<Page<Channel>> {
        let (viewer, window) = (self.viewer()?, Window::new(paging)?);
        let channels = viewer.state.access.channels_after(window.start()).filter(|channel| {
            passes(filter.space_id, channel.space_id) && viewer.sees_target(Target::Channel(channel.id))
        });
        let selection = window.select(channels.map(|channel| (channel.id, channel)));
        self.fill_page(selection.cloned()).await
    }

    /// The channels of one space.
    pub async fn space_channels(&self, id: SpaceId, paging: &Paging) -> Result<Page<Channel>> {
        self.channels(paging, &ChannelFilter { space_id: Some(self.space(id).await?.id) }).await
    }

    /// Who holds which level on a channel.
    pub async fn channel_access(&self, id: ChannelId, paging: &Paging) -> Result<Page<Access>> {
        self.access(Target::Channel(id), paging)
    }

    /// A group.
    pub async fn group(&self, id: GroupId) -> Result<Group> {
        let viewer = self.viewer()?;
        self.fill(visible(viewer.state.access.group(id), |group| viewer.sees_group(group))?.group()).await
    }

    /// The groups.
    pub async fn groups(&self, paging: &Paging, filter: &GroupFilter) -> Result<Page<Group>> {
        let (viewer, window) = (self.viewer()?, Window::new(paging)?);
        let access = &viewer.state.access;
        let groups = access.groups_after(window.start()).filter(|group| {
            filter.user_id.is_none_or(|person| access.groups_of(person, self.now).any(|id| id == group.id))
                && viewer.sees_group(group)
        });
        let selection = window.select(groups.map(|group| (group.id, group)));
        self.fill_page(selection.map(GroupState::group)).await
    }

    /// The people in a group.
    pub async fn members(&self, id: GroupId, paging: &Paging) -> Result<Page<Member>> {
        let viewer = self.viewer()?;
        let group = visible(viewer.state.access.group(id), |group| viewer.sees_group(group))?;
        Ok(Window::new(paging)?
            .select(group.members(self.now).map(|it| (it.user_id, it)))
            .cloned()
            .into_page())
    }

    /// A grant.
    pub async fn grant(&self, id: GrantId) -> Result<Grant> {
        let viewer = self.viewer()?;
        let grant = visible(viewer.state.access.grant(id), |grant| viewer.sees_grant(grant))?;
        self.fill(self.grant_now(grant)).await
    }

    /// The grants.
    pub async fn grants(&self, paging: &Paging, filter: &GrantFilter) -> Result<Page<Grant>> {
        let (viewer, window) = (self.viewer()?, Window::new(paging)?);
        let grants = viewer.state.access.grants_after(window.start()).filter(|grant| {
            passes(filter.subject_kind, grant.subject_kind)
                && passes(filter.subject_id, grant.subject_id)
                && passes(filter.target_kind, grant.target_kind)
                && passes(filter.target_id, grant.target_id)
                && passes(filter.level, grant.level)
                && passes(filter.status, self.validity(grant.status, grant.expires_at))
                && viewer.sees_grant(grant)
        });
        let selection = window.select(grants.map(|grant| (grant.id, grant)));
        self.fill_page(selection.map(|grant| self.grant_now(grant))).await
    }

    /// What a grant would do. Nothing is recorded.
    pub async fn preview_grant(&self, grant: &CreateGrant, language: Language) -> Result<GrantPreview> {
        let keys = self.company.keys.for_rules();
        let context = govledger_rules::Context {
            company: self.company_id(),
            clock: self.now,
            correlation_id: CorrelationId::default(),
            keys: &keys,
            entropy: crate::auth::keys::random()?,
        };
        let (state, _turn) = (self.state()?, self.turn_to_read().await?);
        let preview = aside(|| govledger_rules::preview(state, &self.bearer.credential, grant, &context))?;
        let names = self.names(&preview.mentions()).await?;
        Ok(preview.render(language, &names))
    }

    fn access(&self, target: Target, paging: &Paging) -> Result<Page<Access>> {
        let entries = self.viewer()?.access(target)?.into_iter();
        Ok(Window::new(paging)?.select(entries.map(|entry| (entry.principal_id, entry))).into_page())
    }

    fn grant_now(&self, grant: &Grant) -> Grant {
        Grant { status: self.validity(grant.status, grant.expires_at), ..grant.clone() }
    }
}
