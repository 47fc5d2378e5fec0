//! The values of a call's arguments, prepared once for all the conditions that test them.

use std::cell::OnceCell;

use serde_json::Value;

use super::hosts::hosts_in;
use super::name::Name;
use super::normal::fold;

/// The values that a condition on this argument tests: the items of a list, or else the value itself.
pub(crate) fn values<'a>(arguments: Option<&'a Value>, argument: &str) -> &'a [Value] {
    match arguments.and_then(|arguments| arguments.pointer(argument)) {
        None | Some(Value::Null) => &[],
        Some(Value::Array(items)) => items,
        Some(value) => std::slice::from_ref(value),
    }
}

/// One such value. Each reading of it is absent if it is no string.
pub(crate) struct Item<'a> {
    pub(crate) value: &'a Value,
    folded: OnceCell<Option<String>>,
    name: OnceCell<Option<Box<Name<'a>>>>,
    hosts: OnceCell<Option<Vec<String>>>,
}

impl<'a> Item<'a> {
    pub(crate) fn new(value: &'a Value) -> Self {
        Self { value, folded: OnceCell::new(), name: OnceCell::new(), hosts: OnceCell::new() }
    }

    pub(crate) fn folded(&self) -> Option<&String> {
        self.folded.get_or_init(|| self.value.as_str().map(fold)).as_ref()
    }

    pub(crate) fn name(&self) -> Option<&Name<'a>> {
        self.name.get_or_init(|| self.value.as_str().map(|text| Name::resource(text).into())).as_deref()
    }

    pub(crate) fn hosts(&self) -> Option<&[String]> {
        self.hosts.get_or_init(|| hosts_in(self.value.as_str()?)).as_deref()
    }
}
