//! What the model itself makes of the table: a function for each row, and the metadata of commands.

use serde::Deserialize;
use serde_json::value::RawValue;
use uuid::Uuid;

#[allow(clippy::wildcard_imports, reason = "the table names most of the model")]
use crate::*;

const PLAIN_TEXT: &str = "text/plain; charset=utf-8";
const JSON_LINES: &str = "application/jsonl";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

const fn get(path: &'static str) -> Operation {
    Operation::new(HttpMethod::Get, path)
}

const fn post(path: &'static str) -> Operation {
    Operation::new(HttpMethod::Post, path)
}

const fn put(path: &'static str) -> Operation {
    Operation::new(HttpMethod::Put, path)
}

const fn patch(path: &'static str) -> Operation {
    Operation::new(HttpMethod::Patch, path)
}

const fn delete(path: &'static str) -> Operation {
    Operation::new(HttpMethod::Delete, path)
}

/// What the table says of one command.
pub(crate) struct Row<'a> {
    pub(crate) operation: &'static Operation,
    pub(crate) action: Action,
    /// The id in its path that is its subject.
    pub(crate) subject: Option<Uuid>,
    pub(crate) body: Option<&'a dyn Body>,
}

macro_rules! metadata {
    ($($topic:ident {
        reads: $(
            #[doc = $read_summary:literal]
            $read_kind:ident $read:ident $read_ids:tt $($read_body:ident: $ReadBody:ident)?
                -> $Found:ty $(where $Query:ident $({ $($parameters:tt)+ })?)?
                = $read_operation:expr;
        )*
        commands: $(
            #[doc = $summary:literal]
            $kind:ident $name:ident $ids:tt $([$version:ident])? $($body:ident: $Body:ident)? -> $Answer:ty
                = $operation:expr
                => $Variant:ident $(($($fields:tt)+))? as $Action:ident $(of $subject:ident)?;
        )*
    })+) => {
        $($(
            #[doc = $read_summary]
            pub const fn $read() -> &'static Operation {
                &const { $read_operation.described(stringify!($read), $read_summary) }
            }
        )*)+
        $($(
            #[doc = $summary]
            pub const fn $name() -> &'static Operation {
                &const { $operation.described(stringify!($name), $summary) }
            }
        )*)+

        #[expect(unused_variables, reason = "a row names all fields of its command, and each match needs only some")]
        impl Command {
            pub(crate) fn row(&self) -> Row<'_> {
                match self {
                    $($(Self::$Variant $(($($fields)+))? => Row {
                        operation: $name(),
                        action: Action::$Action,
                        subject: None$(.or(Some($subject.0)))?,
                        body: None$(.or(Some($body as &dyn Body)))?,
                    },)*)+
                }
            }

            /// Reads a stored answer to this command, as the type that its row names.
            pub fn parse_answer(&self, json: &RawValue) -> serde_json::Result<Receipted<AnyResource>> {
                match self {
                    $($(Self::$Variant $(($($fields)+))? => parse_as::<$Answer>(json),)*)+
                }
            }
        }
    };
}

crate::with_operations!(metadata);

fn parse_as<'a, T>(json: &'a RawValue) -> serde_json::Result<Receipted<AnyResource>>
where
    T: Deserialize<'a> + Into<AnyResource>,
{
    let Receipted::<T> { resource, receipt } = serde_json::from_str(json.get())?;
    Ok(Receipted { resource: resource.into(), receipt })
}
