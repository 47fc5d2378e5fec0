//! A method of [`Client`] for each row of the model's table of [`operations`].

#[allow(clippy::wildcard_imports, reason = "the table names most of the model")]
use govledger_model::{authzen::*, *};

use crate::{Call, Client, Download};

macro_rules! methods {
    ($($topic:ident {
        reads: $(
            #[doc = $read_summary:literal]
            $read_kind:ident $read:ident($($read_id:ident: $ReadId:ty),*) $($read_body:ident: $ReadBody:ident)?
                -> $Found:ty $(where $Query:ident $({ $($parameter:ident: $Parameter:ty),+ })?)?
                = $read_operation:expr;
        )*
        commands: $(
            #[doc = $summary:literal]
            $kind:ident $name:ident($($id:ident: $Id:ty),*) $([$version:ident])? $($body:ident: $Body:ident)?
                -> $Answer:ty
                = $operation:expr
                => $Variant:ident $(($($fields:tt)+))? as $Action:ident $(of $subject:ident)?;
        )*
    })+) => {
        impl Client {
            $($(
                #[doc = $read_summary]
                pub fn $read(
                    &self, $($read_id: $ReadId,)* $($($($parameter: $Parameter,)+)?)? $($read_body: &$ReadBody)?
                ) -> Call<$Found> {
                    self.call_operation(operations::$read(), &[$(&$read_id),*])
                        $($($(.query(stringify!($parameter), $parameter))+)?)?
                        $(.json($read_body))?
                }
            )*)+
            $($(
                #[doc = $summary]
                pub fn $name(&self, $($id: $Id,)* $($version: u64,)? $($body: &$Body)?) -> Call<$Answer> {
                    self.call_operation(operations::$name(), &[$(&$id),*]) $(.json($body))? $(.if_match($version))?
                }
            )*)+
        }
    };
}

govledger_model::with_operations!(methods);
