//! Carrying out a form: step-up first, then its commands, and each only once however often it is sent.

use futures_util::future::BoxFuture;
use govledger_ledger::{Answer, Bearer, Ledger, Submission};
use govledger_model::{
    AnyResource, Command, CorrelationId, Decision, Order, Paging, ReceiptFilter, ReceiptId, Refusal,
    Timestamp,
};
use uuid::{Builder, Uuid};

use crate::{
    failure::{Failure, Result},
    fields::Fields,
    guard,
    pages::account,
    ui::news,
    visit::{Secret, Visit, first},
    words,
};

pub(crate) type Act = for<'a> fn(&'a Visit, &'a Fields) -> BoxFuture<'a, Result<Plan>>;

/// The commands of a form: most often one, or else one for each thing that was ticked. Each of those may name
/// the version that its row showed.
pub(crate) struct Plan(pub(crate) Vec<(Command, Option<u64>)>);

impl From<Command> for Plan {
    fn from(command: Command) -> Self {
        Self(vec![(command, None)])
    }
}

/// A form that has been carried out.
#[derive(Default)]
pub(crate) struct Outcome {
    /// None if there was nothing to record.
    pub(crate) receipt: Option<ReceiptId>,
    pub(crate) secret: Option<Secret>,
    /// The principal that it made or changed.
    subject: Option<Uuid>,
    /// Whether it had been sent before, and did nothing this time.
    is_resent: bool,
}

impl Outcome {
    fn of(answer: &Answer) -> Self {
        let resource = &answer.body.resource;
        Self {
            receipt: answer.body.receipt.map(|receipt| receipt.id),
            secret: Secret::of(resource),
            subject: if let AnyResource::Agent(agent) = resource { Some(agent.id.0) } else { None },
            is_resent: answer.replayed,
        }
    }

    /// Where the form leads, with what the next page will announce. `{id}` is the new principal's.
    pub(crate) fn onward(&self, visit: &Visit, fields: &Fields) -> String {
        let subject = self.subject.map(|id| id.to_string()).unwrap_or_default();
        let then = guard::local(fields.get("then"))
            .map_or_else(|| visit.address(), |it| it.replace("{id}", &subject));
        let name = if self.is_resent { news::RESENT } else { news::DONE };
        let receipt = self.receipt.map_or_else(|| news::NOTHING.to_owned(), |id| id.to_string());
        format!("{then}{}{name}={receipt}", if then.contains('?') { '&' } else { '?' })
    }
}

pub(crate) struct Posting<'a> {
    pub(crate) ledger: &'a Ledger,
    pub(crate) bearer: &'a Bearer,
    pub(crate) visit: &'a Visit,
    pub(crate) fields: &'a Fields,
    /// When the form's code was accepted, if it was.
    pub(crate) stepped_up_at: Option<Timestamp>,
}

impl Posting<'_> {
    pub(crate) async fn carry_out(&mut self, act: Act) -> Result<Outcome> {
        if self.fields.action() == account::STEP_UP {
            return self.step_up().await;
        }
        // First, so that a flaw in the form does not cost a code.
        let (plan, form_id) = (act(self.visit, self.fields).await, self.form_id());
        // By now the same form may give another command, or none. Of several commands, some may still be to do.
        if !plan.as_ref().is_ok_and(|Plan(commands)| commands.len() > 1)
            && let Some(earlier) = self.earlier(form_id).await?
        {
            return Ok(earlier);
        }
        let (Plan(mut commands), version) = (plan?, self.fields.optional("version")?);
        commands.iter_mut().for_each(|(_, if_match)| *if_match = if_match.or(version));
        // The rules take any fresh step-up of the token. Here it must be this sign-in's own.
        let ignores_step_up =
            self.visit.me.step_up_fresh_until.is_none() && !self.use_code(&commands).await?;

        let (all_count, mut outcome, mut failures) = (commands.len(), None::<Outcome>, Vec::new());
        for (index, (command, if_match)) in commands.into_iter().enumerate() {
            let (subject, idempotency_key) = (command.subject(), Some(format!("console-{form_id}-{index}")));
            let submission = Submission {
                correlation_id: form_id,
                idempotency_key,
                if_match,
                ignores_step_up,
                ..command.into()
            };
            match self.ledger.execute(self.bearer, submission).await.map_err(Failure::from) {
                Ok(answer) if answer.replayed && outcome.is_some() => {}
                Ok(answer) => outcome = Some(Outcome::of(&answer)),
                Err(failure) if outcome.is_none() && failure.is(&Refusal::StepUpRequired) => {
                    return Err(failure);
                }
                Err(failure) => failures.push((subject, failure)),
            }
        }
        let failed_count = failures.len();
        match (failures.into_iter().next(), outcome) {
            (None, outcome) => Ok(outcome.unwrap_or_default()),
            (Some((_, failure)), None) => Err(failure),
            (Some((subject, failure)), Some(_)) => {
                let names = self.visit.names(&subject).await.unwrap_or_default();
                let which = subject
                    .filter(|id| names.has(*id))
                    .map_or_else(|| "the first of the rest".to_owned(), |id| names.text(id));
                let (done_count, why) = (all_count - failed_count, words::problem(&failure.0));
                let detail = format!("It was done for {done_count} of {all_count}. For {which}: {why}");
                Err(Failure::new(failure.status(), words::PARTLY_DONE, &detail))
            }
        }
    }

    /// The same for the same form with the same values. Its events carry this, so the log tells whether it was done.
    fn form_id(&self) -> CorrelationId {
        if !self.fields.has("once") {
            return Uuid::now_v7().into();
        }
        let values = self.fields.clone().with("code", None).with(guard::FORM_KEY, None).encode();
        let mut hasher = blake3::Hasher::new_keyed(&self.ledger.server_key("console form ids"));
        let mut id = [0; 16];
        hasher.update(self.visit.me.principal.id.0.as_bytes()).update(self.visit.address().as_bytes());
        hasher.update(b" ").update(values.as_bytes()).finalize_xof().fill(&mut id);
        Builder::from_custom_bytes(id).into_uuid().into()
    }

    async fn earlier(&self, form_id: CorrelationId) -> Result<Option<Outcome>> {
        let filter = ReceiptFilter {
            correlation_id: Some(form_id),
            decision: Some(Decision::Allow),
            ..Default::default()
        };
        let last = self
            .visit
            .reading
            .receipts(&Paging { order: Some(Order::Desc), ..first(1) }, &filter)
            .await?
            .items
            .pop();
        Ok(last.map(|it| Outcome {
            receipt: Some(it.id),
            secret: None,
            subject: it.subject_id,
            is_resent: true,
        }))
    }

    /// Whether it has stepped up. A code is left alone where none is needed, as for a rejection.
    async fn use_code(&mut self, commands: &[(Command, Option<u64>)]) -> Result<bool> {
        let has_code = self.fields.has("code");
        for (command, if_match) in commands.iter().filter(|_| has_code) {
            if !self.visit.reading.needs_no_step_up(command, *if_match)? {
                return self.step_up().await.map(|_| true);
            }
        }
        Ok(false)
    }

    async fn step_up(&mut self) -> Result<Outcome> {
        let answer =
            self.ledger.execute(self.bearer, Command::StepUp(self.fields.body(&["code"])?).into()).await?;
        self.stepped_up_at = Some(self.ledger.now());
        Ok(Outcome::of(&answer))
    }
}
