//! Tools, targets and arguments as people type them. A refusal quotes what was typed, and says what to write.

use govledger_model::{ArgumentPointer, FieldError};
use govledger_policy::flaws;

use super::prelude::*;
use crate::failure::Failure;

/// `*.create` can name tools. With these endings, a pattern is meant for files.
const FILE_ENDINGS: &str = "txt md pdf csv json yaml yml toml xml html log env pem key doc docx xls xlsx png jpg zip sql py js ts rs sh";

/// The refusal of a field, with its cause.
pub(super) fn refused(field: &str, hint: impl Into<String>) -> Failure {
    Refusal::Invalid(vec![FieldError::new(format!("/{field}"), Flaw::Invalid).because(hint.into())]).into()
}

pub(super) fn pattern(field: &str, typed: &str) -> Result<Pattern> {
    typed.parse().map_err(|flaw| match flaw {
        Flaw::TooLong => refused(field, "A pattern has at most 1,000 characters."),
        _ if typed.contains("***") => {
            refused(field, format!("`{typed}`: write `*` or `**`, and never three stars in a row."))
        }
        _ => refused(field, format!("`{typed}`: a pattern has at most 20 stars, and no control characters.")),
    })
}

/// The action of calling a tool.
pub(super) fn tool(field: &str, typed: &str) -> Result<Pattern> {
    let name = words::tool(typed);
    let is_for_files =
        |(_, ending): (&str, &str)| FILE_ENDINGS.split(' ').any(|it| it.eq_ignore_ascii_case(ending));
    // The policy has words of its own for `Bash(git push)` and for a list.
    if name.contains(char::is_whitespace) && !name.contains([',', '(']) {
        let joined = Vec::from_iter(name.split_whitespace()).join("_");
        let hint = format!(
            "`{name}`: a tool's name has no space. Write it as the agent does, perhaps `{joined}`. A command goes under “Only on”."
        );
        return Err(refused(field, hint));
    }
    if name.rsplit_once("*.").is_some_and(is_for_files) {
        return Err(refused(
            field,
            format!("`{name}` names files, and this field takes a tool's name. Files go under “Only on”."),
        ));
    }
    pattern(field, name)?;
    pattern(field, &format!("tool:{name}"))
}

/// To permit, a first `*` crosses no folder, so `*.txt` admits far fewer files than people expect.
pub(super) fn require_plain_permit(field: &str, target: &str) -> Result<()> {
    if !target.starts_with("*.")
        || target.contains(['/', ' '])
        || !FILE_ENDINGS.split(' ').any(|it| target[2..].eq_ignore_ascii_case(it))
    {
        return Ok(());
    }
    Err(refused(
        field,
        format!(
            "`{target}` would permit no file in a folder. Write `**/{target}` for every folder, or `./{target}` for none."
        ),
    ))
}

/// An argument, by its name or by a JSON Pointer.
pub(super) fn argument(field: &str, typed: &str) -> Result<ArgumentPointer> {
    let is_name = !typed.contains(['/', '.', '$', '~']);
    format!("{}{typed}", if is_name { "/" } else { "" })
        .parse()
        .map_err(|flaw| crate::fields::flawed(field, flaw))
}

/// The items of a field that has commas between them.
pub(super) fn listed<'a>(fields: &'a Fields, field: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    fields.get(field).unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// The tools of a permission. The ledger checks the spelling only of rules, so each is tried as one.
pub(super) fn tools(fields: &Fields, field: &str) -> Result<Vec<Pattern>> {
    let checked = |typed| {
        let action = tool(field, typed)?;
        require_flawless(field, typed, &PolicyRule::new(action.clone(), Class::Read)).map(|()| action)
    };
    listed(fields, field).map(checked).collect()
}

/// The targets of a permission, checked in the same way. None for any target.
pub(super) fn targets(fields: &Fields, field: &str) -> Result<Option<Vec<Pattern>>> {
    let checked = |typed| {
        let target = pattern(field, typed)?;
        require_plain_permit(field, typed)?;
        if typed.matches('{').count() > typed.matches('}').count() {
            return Err(refused(
                field,
                format!("`{typed}`: a pattern has no choices. Write each target in full."),
            ));
        }
        let rule = PolicyRule {
            resource: Some(target.clone()),
            ..PolicyRule::new(Pattern::reading_tools(), Class::Read)
        };
        require_flawless(field, typed, &rule).map(|()| target)
    };
    let targets = listed(fields, field).map(checked).collect::<Result<Vec<_>>>()?;
    Ok(Some(targets).filter(|targets| !targets.is_empty()))
}

fn require_flawless(field: &str, typed: &str, rule: &PolicyRule) -> Result<()> {
    let hint = flaws(rule).into_iter().find_map(|flaw| flaw.hint);
    hint.map_or(Ok(()), |hint| Err(refused(field, format!("`{typed}`: {hint}"))))
}
