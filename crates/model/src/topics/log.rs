//! Commands and events about the log itself.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{EventId, PrincipalId, Reason, Seq, Text, Timestamp};

/// Erases text: of the listed events, or of those by or about a person.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Erase {
    #[schema(min_items = 1)]
    pub sequences: Option<Vec<Seq>>,
    pub principal_id: Option<PrincipalId>,
    pub reason: Reason,
}

/// An erasure.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Erasure {
    pub id: EventId,
    pub sequences: Vec<Seq>,
    pub principal_id: Option<PrincipalId>,
    #[schema(value_type = Option<String>)]
    pub reason: Option<Text>,
    pub erased_by: Option<PrincipalId>,
    pub erased_at: Timestamp,
}
