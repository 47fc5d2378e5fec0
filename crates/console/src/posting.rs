//! Carrying out a form: step-up first, then its commands, and each only once however often it is sent.

mod prompts;

use futures_util::future::BoxFuture;
use govledger_ledger::{Answer, Bearer, Ledger, Submission};
use govledger_model::{
    AnyResource, Command, CorrelationId, Decision, Order, Paging, ReceiptFilter, ReceiptId, Refusal,
    Timestamp, WithSignature,
};
use uuid::{Builder, Uuid};

use crate::{
    failure::{Failure, Result},
    fields::Fields,
    guard,
    pages::{account, people},
    passkeys::{self, Answers, Purpose, signing},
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
    /// When the form's step-up was accepted, if it was.
    pub(crate) stepped_up_at: Option<Timestamp>,
}

impl Posting<'_> {
    pub(crate) async fn carry_out(&mut self, act: Act) -> Result<Outcome> {
        let answers = Answers::of(self.fields, &self.visit.site)?;
        if self.fields.action() == account::STEP_UP {
            return self.step_up(&answers).await;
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
        self.sign(&mut commands, &answers).await?;
        // The rules take any fresh step-up of the token. Here it must be this sign-in's own.
        let ignores_step_up =
            self.visit.me.step_up_fresh_until.is_none() && !self.step_up_for(&commands, &answers).await?;

        let (all_count, mut outcome, mut failures) = (commands.len(), None::<Outcome>, Vec::new());
        for (index, (mut command, if_match)) in commands.into_iter().enumerate() {
            let takes_signature = signing::takes_signature(&mut command);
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
                // It was carried out when the form was last sent, with another signature.
                Err(failure) if takes_signature && failure.0.code == "idempotency_key_reuse" => {
                    if outcome.is_none() {
                        outcome = self.earlier(form_id).await?;
                    }
                }
                Err(failure) if outcome.is_none() && failure.is(&Refusal::StepUpRequired) => {
                    return Err(failure);
                }
                Err(failure) => failures.push((subject, failure)),
            }
        }
        let failed_count = failures.len();
        match (failures.into_iter().next(), outcome) {
            (None, Some(outcome)) if self.fields.has(people::INVITE) && !outcome.is_resent => {
                self.invite(outcome, ignores_step_up).await
            }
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

    /// Gives each command its signature. If one lacks it, none is sent.
    async fn sign(&self, commands: &mut [(Command, Option<u64>)], answers: &Answers) -> Result<()> {
        let visit = self.visit;
        for (index, (command, _)) in commands.iter_mut().enumerate() {
            match answers.signature(Purpose::Command(index), &visit.site, &visit.me)? {
                Some(signature) => signing::attach(command, signature),
                None if visit.statement_for(command).await?.is_some() => return Err(visit.unsigned(command)),
                None => {}
            }
        }
        Ok(())
    }

    /// Invites the person whom the form has added. It is no command of the plan, since their id was not known then.
    async fn invite(&self, added: Outcome, ignores_step_up: bool) -> Result<Outcome> {
        let Some(person) = added.subject else { return Ok(added) };
        let submission = Submission { ignores_step_up, ..Command::Invite(person.into()).into() };
        match self.ledger.execute(self.bearer, submission).await.map_err(Failure::from) {
            Ok(answer) => Ok(Outcome { secret: Secret::of(&answer.body.resource), ..added }),
            Err(failure) => {
                let why = words::problem(&failure.0);
                let detail = format!("They are added, but have no link yet. {why} Make one on their page.");
                Err(Failure::new(failure.status(), words::PARTLY_DONE, &detail))
            }
        }
    }

    /// The same for the same form with the same values. Its events carry this, so the log tells whether it was done.
    fn form_id(&self) -> CorrelationId {
        if !self.fields.has("once") {
            return Uuid::now_v7().into();
        }
        let values = self
            .fields
            .clone()
            .with("code", None)
            .with(passkeys::FIELD, None)
            .with(guard::FORM_KEY, None)
            .encode();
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
    async fn step_up_for(&mut self, commands: &[(Command, Option<u64>)], answers: &Answers) -> Result<bool> {
        if answers.signature(Purpose::StepUp, &self.visit.site, &self.visit.me)?.is_some() {
            return self.step_up(answers).await.map(|_| true);
        }
        let has_code = self.fields.has("code");
        for (command, if_match) in commands.iter().filter(|_| has_code) {
            if !self.visit.reading.needs_no_step_up(command, *if_match)? {
                return self.step_up(answers).await.map(|_| true);
            }
        }
        Ok(false)
    }

    async fn step_up(&mut self, answers: &Answers) -> Result<Outcome> {
        let command = match answers.signature(Purpose::StepUp, &self.visit.site, &self.visit.me)? {
            Some(signature) => Command::StepUpByKey(WithSignature { signature }),
            None => Command::StepUp(self.fields.body(&["code"])?),
        };
        let answer = self.ledger.execute(self.bearer, command.into()).await?;
        self.stepped_up_at = Some(self.ledger.now());
        Ok(Outcome::of(&answer))
    }
}
