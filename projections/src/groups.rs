//! A group and its members. One more member costs the same, however many it has.

use govledger_model::{Group, GroupId, Member, PrincipalId, Seq, Text, Timestamp, limits, view::GroupRow};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};

/// A group with all of its members.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GroupState {
    pub id: GroupId,
    pub name: Option<Text>,
    /// Each with the event by which they joined.
    members: OrdMap<PrincipalId, (Seq, Member)>,
}

impl GroupState {
    pub(crate) fn new(id: GroupId, created_at: Seq) -> Self {
        Self { id, name: Some(Text::at(created_at)), members: OrdMap::new() }
    }

    /// Those whose membership lasts, in the order of their ids.
    pub fn members(&self, now: Timestamp) -> impl DoubleEndedIterator<Item = &Member> {
        self.members.values().map(|(_, member)| member).filter(move |it| now.is_before(it.expires_at))
    }

    /// The group as the API shows it.
    pub fn group(&self) -> Group {
        let (members, member_count) =
            (self.listed(), Some(self.members.len()).filter(|count| *count > limits::LISTED_ITEMS));
        Group { id: self.id, name: self.name.clone(), members, member_count }
    }

    pub(crate) fn row(&self) -> GroupRow {
        let members = (self.members.len() <= limits::LISTED_ITEMS).then(|| self.listed());
        GroupRow { id: self.id, name: self.name.clone(), members }
    }

    /// Replaces a person's place, and returns the one that they had.
    pub(crate) fn set(&mut self, person: PrincipalId, place: Option<(Seq, Member)>) -> Option<Member> {
        let old = match place {
            Some(place) => self.members.insert(person, place),
            None => self.members.remove(&person),
        };
        old.map(|(_, member)| member)
    }

    /// As many members as an answer lists, in the order in which they joined.
    fn listed(&self) -> Vec<Member> {
        let mut listed = Vec::from_iter(self.members.values().take(limits::LISTED_ITEMS));
        listed.sort_by_key(|(joined_at, _)| *joined_at);
        listed.into_iter().map(|(_, member)| member.clone()).collect()
    }
}
