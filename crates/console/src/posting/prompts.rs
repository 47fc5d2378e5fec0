//! What a form needs of a passkey before it is sent. Nothing is recorded.

use govledger_ledger::Submission;
use govledger_model::{Command, Statement};

use super::{Act, Plan, Posting};
use crate::{
    failure::Result,
    pages::account,
    passkeys::{Prompts, Purpose, enrolment},
};

impl Posting<'_> {
    /// A signature for each command that takes one, or else one step-up for them all.
    pub(crate) async fn prompts(&self, act: Act) -> Result<Prompts> {
        let Self { visit, fields, .. } = *self;
        if fields.action() == enrolment::ADD {
            return match enrolment::needs_code(&visit.me, &visit.settings) {
                true => Ok(Prompts::default()),
                false => enrolment::prompts(&visit.site, &visit.me, fields, visit.now),
            };
        }
        if !visit.can_sign_here() {
            return Ok(Prompts::default());
        }
        if fields.action() == account::STEP_UP {
            return if fields.has("code") { Ok(Prompts::default()) } else { self.step_up_prompt(false) };
        }
        let (Plan(commands), version) = (act(visit, fields).await?, fields.optional("version")?);
        if commands.len() == 1 && self.earlier(self.form_id()).await?.is_some() {
            return Ok(Prompts::default());
        }
        let may_need_step_up =
            visit.settings.step_up_required && visit.me.step_up_fresh_until.is_none() && !fields.has("code");
        let mut prompts = Vec::new();
        for (index, (mut command, if_match)) in commands.into_iter().enumerate() {
            let if_match = if_match.or(version);
            if let Some(statement) = visit.statement_for(&mut command).await? {
                // Nothing follows a vouch's signature that could refuse it, and it cannot be tried without one.
                if matches!(command, Command::VouchForKey(..)) || self.would_pass(command, if_match).await {
                    prompts.push(visit.prompt(Purpose::Command(index), statement)?);
                }
            } else if may_need_step_up
                && !visit.reading.needs_no_step_up(&command, if_match)?
                && self.would_pass(command, if_match).await
            {
                return self.step_up_prompt(visit.me.totp_enrolled);
            }
        }
        Ok(Prompts::to_sign(prompts))
    }

    /// A dry run takes the step-up and the signature for given.
    async fn would_pass(&self, command: Command, if_match: Option<u64>) -> bool {
        self.ledger
            .execute(self.bearer, Submission { dry_run: true, if_match, ..command.into() })
            .await
            .is_ok()
    }

    fn step_up_prompt(&self, or_a_code: bool) -> Result<Prompts> {
        let me = &self.visit.me;
        let statement = Statement::step_up(me.credential.id).by(me.principal.id, &me.company.verifier_key);
        Ok(Prompts::to_sign(vec![self.visit.prompt(Purpose::StepUp, statement)?]).or_a_code(or_a_code))
    }
}
