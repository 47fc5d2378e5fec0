//! A form's controls. Each has a label, and is tied to its hint and its flaw.

use govledger_model::{FieldError, Flaw, is_deceptive};
use maud::{Markup, Render, html};

use super::Form;
use crate::ui::{Choices, flaw_in_words};

/// A control that is being described.
pub(crate) struct Control<'a> {
    form: &'a Form<'a>,
    name: &'a str,
    /// The member of the command that it fills.
    member: &'a str,
    label: &'a str,
    hint: Option<&'a str>,
    is_required: bool,
    kind: Kind<'a>,
}

enum Kind<'a> {
    /// With its `type`, and the keyboard that a phone should show.
    Input(&'static str, Option<&'static str>),
    Checkbox(&'a str),
    /// Values with their labels.
    Select(Vec<(String, String)>),
    /// With the label of choosing nobody.
    Picker(&'a Choices, &'a str),
}

impl<'a> Form<'a> {
    fn control(&'a self, name: &'a str, label: &'a str, kind: Kind<'a>) -> Control<'a> {
        Control { form: self, name, member: name, label, hint: None, is_required: false, kind }
    }

    pub(crate) fn text(&'a self, name: &'a str, label: &'a str) -> Control<'a> {
        self.control(name, label, Kind::Input("text", None))
    }

    pub(crate) fn search(&'a self, label: &'a str) -> Control<'a> {
        self.control("q", label, Kind::Input("search", None))
    }

    pub(crate) fn amount(&'a self, name: &'a str, label: &'a str) -> Control<'a> {
        self.control(name, label, Kind::Input("text", Some("decimal")))
    }

    pub(crate) fn date(&'a self, name: &'a str, label: &'a str) -> Control<'a> {
        self.control(name, label, Kind::Input("date", None))
    }

    pub(crate) fn reason(&'a self) -> Control<'a> {
        self.text("reason", "Reason").required()
    }

    pub(crate) fn checkbox(&'a self, name: &'a str, label: &'a str, value: &'a str) -> Control<'a> {
        self.control(name, label, Kind::Checkbox(value))
    }

    pub(crate) fn select(
        &'a self,
        name: &'a str,
        label: &'a str,
        options: impl IntoIterator<Item = (impl ToString, impl ToString)>,
    ) -> Control<'a> {
        let options = options.into_iter().map(|(value, label)| (value.to_string(), label.to_string()));
        self.control(name, label, Kind::Select(options.collect()))
    }

    /// [`crate::visit::Visit::chosen`] reads it.
    pub(crate) fn picker(
        &'a self,
        name: &'a str,
        label: &'a str,
        choices: &'a Choices,
        nobody: &'a str,
    ) -> Control<'a> {
        self.control(name, label, Kind::Picker(choices, nobody))
    }

    pub(crate) fn code(&self) -> Markup {
        crate::ui::code_field(true, self.attempt.is_some())
    }
}

impl<'a> Control<'a> {
    pub(crate) fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub(crate) fn standing_for(self, member: &'a str) -> Self {
        Self { member, ..self }
    }

    pub(crate) fn hint(self, hint: &'a str) -> Self {
        Self { hint: Some(hint), ..self }
    }

    fn is_date(&self) -> bool {
        matches!(self.kind, Kind::Input("date", _))
    }

    /// What is wrong with the value, where the server gives only a code.
    fn cause(&self, flaw: &FieldError) -> Option<String> {
        let (visit, typed) = (self.form.visit, self.form.value(self.name).filter(|_| flaw.hint.is_none())?);
        Some(match flaw.code {
            Flaw::OutOfRange if self.is_date() && *typed <= visit.now.to_string()[..10] => {
                "This day has passed.".to_owned()
            }
            Flaw::OutOfRange if self.is_date() => "This day is too far ahead.".to_owned(),
            Flaw::Invalid if self.is_date() => "Write the day as 2030-03-25.".to_owned(),
            Flaw::TooLong if self.name == "reason" => {
                format!(
                    "This has {} characters, and may have {}.",
                    typed.chars().count(),
                    visit.settings.reason_max_chars
                )
            }
            Flaw::Invalid => {
                let hidden = typed.chars().find(|character| is_deceptive(*character))?;
                format!("This holds the invisible character U+{:04X}. Type it afresh.", u32::from(hidden))
            }
            _ => return None,
        })
    }
}

impl Render for Control<'_> {
    fn render(&self) -> Markup {
        let Self { form, name, member, label, hint, is_required, kind } = self;
        let id =
            format!("{}-{}{name}", form.action, form.item.map(|item| format!("{item}-")).unwrap_or_default());
        let (value, flaw) = (form.value(name), form.flaw(name).or_else(|| form.flaw(member)));
        let notes = (hint.is_some() || flaw.is_some()).then(|| format!("{id}-notes"));
        let invalid = flaw.map(|_| "true");
        let option =
            |own: &str, label: &str| html! { option value=(own) selected[value == Some(own)] { (label) } };
        let select = |options: Markup| {
            html! { select id=(id) name=(name) required[*is_required] aria-describedby=[&notes] aria-invalid=[invalid] autofocus[flaw.is_some()] { (options) } }
        };
        let input = |r#type: &str, keyboard: Option<&str>, list: Option<&str>, placeholder: Option<&str>| {
            html! {
                input id=(id) type=(r#type) name=(name) value=[value] required[*is_required] inputmode=[keyboard] list=[list]
                    placeholder=[placeholder] autocomplete="off" aria-describedby=[&notes] aria-invalid=[invalid] autofocus[flaw.is_some()];
            }
        };
        html! {
            div.field.check[matches!(kind, Kind::Checkbox(_))] {
                label for=(id) { (label) @if self.is_date() { span.utc { " (UTC)" } } }
                @match kind {
                    Kind::Input(r#type, keyboard) => (input(r#type, *keyboard, None, None)),
                    Kind::Checkbox(own) => {
                        input id=(id) type="checkbox" name=(name) value=(own) checked[value == Some(own)]
                            required[*is_required] aria-describedby=[&notes];
                    }
                    Kind::Select(options) => (select(html! {
                        // Without it the browser would choose the first, and saving would change the value.
                        @if let Some(own) = value.filter(|own| options.iter().all(|(it, _)| it != own)) { (option(own, own)) }
                        @for (own, label) in options { (option(own, label)) }
                    })),
                    Kind::Picker(choices, nobody) if choices.is_partial => {
                        @let list = format!("{id}-names");
                        (input("text", None, Some(&list), Some(if *is_required { "Type a name" } else { nobody })))
                        datalist id=(list) {
                            @for (_, name) in choices.kinds.iter().flat_map(|(_, items)| items) { option value=(name) {} }
                        }
                    }
                    Kind::Picker(choices, nobody) => (select(html! {
                        (option("", nobody))
                        // Without it the browser would choose nobody, and a rule for one agent would be saved for all.
                        @if let Some(own) = value.filter(|own| !choices.offers(own)) { (option(own, "As before (no longer active)")) }
                        @for (among, items) in choices.kinds.iter().filter(|(_, items)| !items.is_empty()) {
                            optgroup label=(among.label()) { @for (own, name) in items { (option(&own.to_string(), name)) } }
                        }
                    })),
                }
                @if let Some(notes) = &notes {
                    div id=(notes) {
                        @if let Some(flaw) = flaw { p.flaw { (self.cause(flaw).map_or_else(|| flaw_in_words(flaw), |cause| html! { (cause) })) } }
                        @if let Some(hint) = hint { p.hint { (hint) } }
                    }
                }
            }
        }
    }
}
