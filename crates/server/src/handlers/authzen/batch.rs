//! Reads a batch so that a flaw inside one question fails that question alone. Any other fails the request.

use govledger_model::{
    Flaw, Refusal,
    authzen::{AccessDecision, AccessError, AccessEvaluations, PartialEvaluation},
    limits::REASON_CHARS,
};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{
    failure::{Failure, Result},
    input,
    request::ApiRequest,
};

/// So many of a question's flaws are named, so that a small batch cannot ask for a huge answer.
const NAMED_FLAWS: usize = 3;

/// A question, or the answer to one that cannot be read.
type Question = Result<PartialEvaluation, Box<AccessDecision>>;

#[derive(Deserialize)]
struct Unread<'a> {
    #[serde(borrow)]
    evaluations: Vec<&'a RawValue>,
}

/// The batch without its questions, and those.
pub(super) fn read(request: &ApiRequest) -> Result<(AccessEvaluations, Vec<Question>)> {
    let bytes = request.bytes()?;
    let parse =
        |bytes: &[u8]| input::body::<AccessEvaluations>(bytes, &request.route.body_shape, REASON_CHARS);
    let failure = match parse(bytes) {
        Ok(mut batch) => {
            let questions = batch.evaluations.take().into_iter().flatten().map(Ok).collect();
            return Ok((batch, questions));
        }
        Err(failure) => failure,
    };
    let text = str::from_utf8(bytes).unwrap_or_default();
    let Ok(Unread { evaluations }) = serde_json::from_str(text.trim_start_matches('\u{feff}')) else {
        return Err(failure);
    };
    let batch = parse(with_blanks(text, &evaluations).as_bytes())?;
    // In a batch of its own, a question is held to the same depth and limits as in any.
    let question = |unread: &RawValue| {
        let alone = parse(format!(r#"{{"evaluations":[{unread}]}}"#).as_bytes())?;
        alone
            .evaluations
            .into_iter()
            .flatten()
            .next()
            .ok_or(Failure::from(Refusal::invalid("", Flaw::Invalid)))
    };
    Ok((
        batch,
        evaluations.into_iter().map(|unread| question(unread).map_err(|it| error(it).into())).collect(),
    ))
}

/// The text with `{}` for each of these parts of it. The rest keeps its bytes, and so its flaws.
fn with_blanks(text: &str, parts: &[&RawValue]) -> String {
    let (mut blanked, mut done) = (String::new(), 0);
    for part in parts.iter().map(|part| part.get()) {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        blanked.extend([&text[done..start], "{}"]);
        done = start + part.len();
    }
    blanked + &text[done..]
}

/// The denial of a question that could not be decided.
pub(super) fn error(failure: Failure) -> AccessDecision {
    let (problem, mut denial) = (failure.problem(), AccessDecision::from(failure.problem()));
    let mut message = problem.detail.clone();
    for flaw in problem.errors.iter().take(NAMED_FLAWS) {
        message += &format!(" `{:.200}`: {}.", flaw.pointer.trim_start_matches("/evaluations/0"), flaw.code);
    }
    if let Some(context) = &mut denial.context {
        context.error = Some(AccessError { status: problem.status, message });
    }
    denial
}
