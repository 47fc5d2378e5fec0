//! Which members of a text record have their secrets masked before they are stored.

use std::ops::Deref;
use std::str::FromStr;

use govledger_model::{Presentation, TextRecord};
use govledger_secrets::Masker;
use serde_json::Value;

/// What masking did to a text.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Masking {
    #[default]
    NoSecret,
    Masked,
    /// With its masks a member was over its limit, and has lost its end.
    Cut,
}

/// Masks all but the names by which things are found. The patterns name every member, so that a new one does not
/// compile until someone has decided about it.
pub(crate) fn mask(masker: &Masker, text: &mut TextRecord) -> Masking {
    let TextRecord {
        reason,
        title,
        summary,
        note,
        resource,
        resources,
        commands,
        mentions,
        adapter_config,
        context,
        arguments,
        subject,
        payload,
        presentation,
        name: _,
        role: _,
        adapter_type: _,
        skills: _,
        external_id: _,
        session: _,
        risk_domain: _,
        r#type: _,
        opaque: _,
        truncated: _,
    } = text;
    let mut pass = Pass { masker, masking: Masking::NoSecret };
    pass.strings(reason);
    pass.strings(title);
    pass.strings(summary);
    pass.strings(note);
    pass.strings(resource.iter_mut().chain([resources, commands, mentions].into_iter().flatten().flatten()));
    pass.values([adapter_config, context, arguments, subject, payload]);
    if let Some(presentation) = presentation {
        let Presentation {
            resource,
            resources,
            commands,
            mentions,
            note,
            arguments,
            agent: _,
            action: _,
            opaque: _,
            amount: _,
            amount_from_arguments: _,
            sent_amount: _,
            currency: _,
            expires_at: _,
        } = &mut **presentation;
        pass.strings(note);
        pass.strings([resources, commands, mentions].into_iter().flatten().flatten());
        pass.values([resource, arguments]);
    }
    pass.masking
}

struct Pass<'a> {
    masker: &'a Masker,
    masking: Masking,
}

impl Pass<'_> {
    fn strings<'t, T: Deref<Target = str> + FromStr + 't>(
        &mut self,
        texts: impl IntoIterator<Item = &'t mut T>,
    ) {
        for text in texts {
            let Some(masked) = self.masker.text(text) else { continue };
            // What was sent kept the limit, so as many characters of the masked text do.
            let cut = || {
                masked.chars().take(text.chars().count() - 1).chain(['…']).collect::<String>().parse().ok()
            };
            let whole = masked.parse().ok().map(|whole| (whole, Masking::Masked));
            if let Some((fitting, masking)) = whole.or_else(|| Some((cut()?, Masking::Cut))) {
                (*text, self.masking) = (fitting, self.masking.max(masking));
            }
        }
    }

    fn values<const N: usize>(&mut self, values: [&mut Option<Value>; N]) {
        for value in values.into_iter().flatten() {
            if let Some(masked) = self.masker.json(value) {
                (*value, self.masking) = (masked, self.masking.max(Masking::Masked));
            }
        }
    }
}
