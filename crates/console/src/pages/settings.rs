//! The company's settings. Each has a form of its own, so that saving one undoes nobody's change of another.

use std::collections::BTreeSet;

use govledger_model::{Currency, UpdateSettings};
use serde_json::{Value, json};

use super::prelude::*;
use crate::fields::{DAY_SECONDS, flawed_because};

const MINUTE: u64 = 60;
const HOUR: u64 = 3_600;

struct Setting {
    /// Its member in the API, and its form's action.
    name: &'static str,
    title: &'static str,
    meaning: &'static str,
    values: Values,
}

/// What is offered. A value that was set through the API is offered too.
enum Values {
    Switch,
    Seconds(&'static [u64]),
    Count(&'static [u64]),
    Currency,
}

const SETTINGS: [Setting; 8] = [
    Setting {
        name: "approval_ttl_seconds",
        title: "A request lasts",
        meaning: "If nobody has decided it by then, or it was not used, it expires.",
        values: Values::Seconds(&[
            15 * MINUTE,
            HOUR,
            4 * HOUR,
            DAY_SECONDS,
            3 * DAY_SECONDS,
            7 * DAY_SECONDS,
        ]),
    },
    Setting {
        name: "transfer_window_seconds",
        title: "A handover waits",
        meaning: "The time to accept an agent. One whose owner has left is suspended if nobody takes it over by then.",
        values: Values::Seconds(&[HOUR, DAY_SECONDS, 3 * DAY_SECONDS, 7 * DAY_SECONDS, 30 * DAY_SECONDS]),
    },
    Setting {
        name: "step_up_required",
        title: "Grave changes need confirming",
        meaning: "By passkey or code. Without that, a stolen token is enough to change rights and rules.",
        values: Values::Switch,
    },
    Setting {
        name: "step_up_max_age_seconds",
        title: "A confirmation lasts",
        meaning: "Until then, further grave changes do not ask again.",
        values: Values::Seconds(&[MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR]),
    },
    Setting {
        name: "currency",
        title: "Currency",
        meaning: "The unit of all amounts, such as EUR. It cannot change while a limit, a budget or a request has one.",
        values: Values::Currency,
    },
    Setting {
        name: "presence_timeout_seconds",
        title: "A silent agent is offline after",
        meaning: "It only changes what is shown.",
        values: Values::Seconds(&[30, 90, 5 * MINUTE, 15 * MINUTE, HOUR]),
    },
    Setting {
        name: "mismatch_alert_after_seconds",
        title: "Wrong billing is a warning after",
        meaning: "For an agent that reports another billing than it was given.",
        values: Values::Seconds(&[MINUTE, 5 * MINUTE, HOUR, DAY_SECONDS]),
    },
    Setting {
        name: "reason_max_chars",
        title: "Characters in a reason",
        meaning: "The most that anyone may write.",
        values: Values::Count(&[100, 500, 1_000, 4_000]),
    },
];

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let may_change = visit.may(Command::UpdateSettings(UpdateSettings::default()))?;
    let entries = SETTINGS.iter().map(|setting| setting.entry(visit, may_change));
    let lead = if may_change { "They hold for the whole company." } else { "Only an owner can change them." };
    Ok(View::new("Settings", lead, html! { div.narrow { div.card { (rows(entries, "")) } } }))
}

pub(crate) async fn act(_: &Visit, fields: &Fields) -> Result<Command> {
    let Some(Setting { name, values, .. }) = SETTINGS.iter().find(|it| it.name == fields.action()) else {
        return no_such_form();
    };
    let value = match values {
        Values::Switch => json!(fields.required::<bool>(name)?),
        Values::Seconds(_) | Values::Count(_) => json!(fields.required::<u64>(name)?),
        Values::Currency => {
            let code = fields.required::<String>(name)?.to_uppercase().parse::<Currency>();
            json!(code.map_err(|_| flawed_because(
                name,
                Flaw::Invalid,
                "Give its three letters, such as EUR."
            ))?)
        }
    };
    Ok(Command::UpdateSettings(fields.body_with(&[], json!({*name: value}))?))
}

impl Setting {
    fn entry(&self, visit: &Visit, may_change: bool) -> Markup {
        let present = &json!(visit.settings)[self.name];
        let typed = present.as_str().map_or_else(|| present.to_string(), str::to_owned);
        let form = visit.form(self.name).starting_with(Fields::default().with(self.name, Some(&typed)));
        let choice = |offered: Vec<Value>| {
            form.select(self.name, self.title, offered.iter().map(|value| (value, self.in_words(value))))
        };
        let control = match self.values {
            Values::Switch => choice(vec![true.into(), false.into()]),
            Values::Seconds(offered) | Values::Count(offered) => {
                let all = BTreeSet::from_iter(offered.iter().copied().chain(present.as_u64()));
                choice(all.into_iter().map(Value::from).collect())
            }
            Values::Currency => form.text(self.name, self.title).required(),
        };
        html! {
            (row(html! { strong { (self.title) } }, self.meaning, badge(Tone::Plain, self.in_words(present))))
            @if may_change { (form.drawer("Change", html! { (control) }, primary("Save"))) }
        }
    }

    fn in_words(&self, value: &Value) -> String {
        let number = value.as_u64().unwrap_or_default();
        match self.values {
            Values::Switch => if *value == true { "Yes" } else { "No" }.to_owned(),
            Values::Seconds(_) => words::duration(number),
            Values::Count(_) => words::number(number),
            Values::Currency => value.as_str().unwrap_or_default().to_owned(),
        }
    }
}
