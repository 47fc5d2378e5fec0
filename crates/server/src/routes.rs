//! A [`Route`] for each row of the model's table of [`operations`].

use std::sync::LazyLock;

#[allow(clippy::wildcard_imports, reason = "the table names most of the model")]
use govledger_model::{authzen::*, *};

use crate::{
    commands, handlers, response,
    route::{Content, Route},
    schema::Type,
};

macro_rules! routes {
    ($($topic:ident {
        reads: $(
            #[doc = $read_summary:literal]
            $read_kind:ident $read:ident $read_ids:tt $($read_body:ident: $ReadBody:ident)?
                -> $Found:ident $(<$Item:ident>)? $(where $Query:ident $({ $($parameters:tt)+ })?)?
                = $read_operation:expr;
        )*
        commands: $(
            #[doc = $summary:literal]
            $kind:ident $name:ident $ids:tt $([$version:ident])? $($body:ident: $Body:ident)? -> $Answer:ident
                = $operation:expr
                => $Variant:ident $(($($fields:tt)+))? as $Action:ident $(of $subject:ident)?;
        )*
    })+) => {
        /// The topics, in the order of the manual.
        pub(crate) const TOPICS: &[&str] = &[$(stringify!($topic)),+];

        /// Every route.
        pub(crate) static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| vec![$(
            $(
                Route::new(
                    stringify!($topic),
                    operations::$read(),
                    content!($Found $($Item)?),
                    handler!($read_kind $read $read_ids $($Query)?),
                )
                .paged_if(stringify!($read_kind) == "list")
                $(.with_query::<$Query>())?
                $(.with_body::<$ReadBody>())?,
            )*
            $(
                Route::new(
                    stringify!($topic),
                    operations::$name(),
                    content!($Answer),
                    handler!($kind $name $ids $($body)? => $Variant $(($($fields)+))?),
                )
                .command()
                $(.with_body::<$Body>())?,
            )*
        )+]);
    };
}

/// What a row's answer is to OpenAPI.
macro_rules! content {
    (Download) => {
        Content::Text
    };
    (Page $Item:ident) => {
        Content::Page(Type::of::<$Item>())
    };
    ($Resource:ident) => {
        Content::Json(Type::of::<$Resource>())
    };
}

/// The code that serves each kind of row. A read checks the token first, and then the query.
macro_rules! handler {
    (read $name:ident($($id:ident: $Id:ty),*) $($Query:ident)?) => {
        |request| Box::pin(async move {
            let (reading, _query) = (request.reading().await?, request.query()?);
            let ($($id,)*) = request.ids();
            response::resource(&reading.$name($($id,)* $(&_query.parse::<$Query>()?)?).await?)
        })
    };
    (list $name:ident($($id:ident: $Id:ty),*) $($Query:ident)?) => {
        |request| Box::pin(async move {
            let (reading, query) = (request.reading().await?, request.query()?);
            let ($($id,)*) = request.ids();
            response::json(&reading.$name($($id,)* &query.parse()?, $(&query.parse::<$Query>()?)?).await?)
        })
    };
    (download $name:ident($($id:ident: $Id:ty),*) $($Query:ident)?) => {
        |request| Box::pin(async move {
            let (reading, _query) = (request.reading().await?, request.query()?);
            let ($($id,)*) = request.ids();
            let found = reading.$name($($id,)* $(&_query.parse::<$Query>()?)?).await?;
            Ok(response::download(operations::$name(), found))
        })
    };
    (command $name:ident($($id:ident: $Id:ty),*) $($body:ident)? => $($variant:tt)+) => {
        |request| Box::pin(commands::execute(request, |request, _check| {
            let ($($id,)*) = request.ids();
            $(let $body = _check.read(request)?;)?
            Ok(Command::$($variant)+)
        }))
    };
    (custom $name:ident $($rest:tt)*) => {
        |request| Box::pin(handlers::$name(request))
    };
}

govledger_model::with_operations!(routes);
