//! The company of the long demo: its people, its agents and what each may do.

use std::{cell::Cell, collections::HashMap};

use anyhow::{Context, Result};
use govledger_client::Client;
use govledger_ledger::{Clock, ManualClock};
use govledger_model::{GroupId, PrincipalId, SpaceId, StepUp};
use serde_json::{Value, json};
use totp_rs::Totp;

use crate::demo::{
    cast::{Cast, Member, body},
    fact,
};

pub(super) struct Office {
    pub cast: Cast,
    pub root: Client,
    pub clock: ManualClock,
    pub robin: Member,
    pub priya: Member,
    pub zoe: Member,
    pub jordan: Member,
    pub kim: Member,
    /// Pays suppliers.
    pub penny: Member,
    /// Writes code.
    pub forge: Member,
    pub finance: GroupId,
    pub engineering: SpaceId,
    /// The authenticator of each person who approves.
    authenticators: HashMap<PrincipalId, Totp>,
    /// Seeded, so that every run tells the same story.
    dice: Cell<u64>,
    last_number: Cell<u64>,
}

impl Office {
    pub(super) async fn open(cast: Cast, root_token: &str, clock: &ManualClock) -> Result<Self> {
        let (morgan, owner) = (&cast.morgan, &cast.morgan.client);
        let person = async |name, role| morgan.adds(json!({"name": name, "role": role})).await;
        // The configuration is a record of its own, so that a receipt's page can prove the name without it.
        let model = async |name, person: &Member| {
            let agent =
                morgan.adds(json!({"name": name, "adapter_type": "http", "owner_id": person.id})).await?;
            owner.update_agent(agent.id, &body(json!({"adapter_config": {"model": "medium-1"}}))?).await?;
            anyhow::Ok(agent)
        };
        let (zoe, jordan) = (person("Zoë Müller", "controller").await?, person("Jordan", "engineer").await?);
        let mut office = Self {
            root: owner.with_token(root_token).with_company(cast.company),
            clock: clock.clone(),
            robin: person("Robin", "founder").await?,
            priya: person("Priya", "accountant").await?,
            kim: person("Kim", "contractor").await?,
            penny: model("Penny", &zoe).await?,
            forge: model("Forge", &jordan).await?,
            finance: owner.create_group(&body(json!({"name": "Finance"}))?).await?.id,
            engineering: owner.create_space(&body(json!({"name": "Engineering"}))?).await?.id,
            authenticators: HashMap::from([(morgan.id, Totp::from_url(&cast.otpauth_uri)?)]),
            dice: Cell::new(7),
            last_number: Cell::new(0),
            zoe,
            jordan,
            cast,
        };
        for person in [&office.cast.sam, &office.zoe, &office.priya] {
            let uri = person.client.enrol_totp().await?.value.otpauth_uri.context("there is no secret")?;
            office.authenticators.insert(person.id, Totp::from_url(&uri)?);
            office.step_up(person).await?;
        }
        office.give_rights().await?;
        let line = "Scout answers customers, Penny pays suppliers, and Forge writes code. Payments wait for a person.";
        fact(office.cast.morgan.client.policy().await?.rules.len() == office.rules(0).len(), line)?;
        Ok(office)
    }

    async fn give_rights(&self) -> Result<()> {
        let (owner, scout) = (&self.cast.morgan.client, &self.cast.scout);
        owner.add_owner(&body(json!({"user_id": self.robin.id, "reason": "A second owner"}))?).await?;
        owner.add_member(self.finance, &body(json!({"user_id": self.zoe.id}))?).await?;
        owner.add_member(self.finance, &body(json!({"user_id": self.priya.id}))?).await?;
        let scheduler = self.cast.morgan.adds(json!({"name": "Scheduler", "kind": "service"})).await?;
        for (holder, scopes, budget) in [
            (scout, json!(["tool:read_*", "tool:send_email", "tool:refund"]), Some(2_500_000)),
            (&self.penny, json!(["tool:read_*", "tool:pay_invoice"]), Some(40_000_000)),
            (&self.forge, json!(["tool:*"]), None),
            (&self.cast.assistant, json!(["tool:read_*"]), None),
            (&scheduler, json!(["task.write", "run.write"]), None),
        ] {
            let delegation = json!({"principal_id": holder.id, "scopes": scopes, "budget": budget, "reason": "Its daily work"});
            owner.create_delegation(&body(delegation)?).await?;
        }
        owner.set_policy(&body(json!({"rules": self.rules(0)}))?).await?;

        let support = owner.create_space(&body(json!({"name": "Support"}))?).await?.id;
        for (space, agent, person) in
            [(support, scout, &self.cast.alex), (self.engineering, &self.forge, &self.jordan)]
        {
            let operator = json!({"mode": "agent", "agent_id": agent.id, "reason": "It works here"});
            owner.set_space_operator(space, 1, &body(operator)?).await?;
            owner.create_channel(space, &body(json!({"name": "Requests"}))?).await?;
            owner.create_grant(&body(trigger(person, space, "They lead this team"))?).await?;
        }
        Ok(())
    }

    /// The policy, as it is from this day on.
    pub(super) fn rules(&self, day: u64) -> Vec<Value> {
        let emails = if day < 10 { 200 } else { 20 };
        let mut rules = vec![
            json!({"name": "reading", "action": "tool:read_*", "class": "read"}),
            json!({"name": "no secrets", "action": "tool:*", "resource": "**/.env", "class": "read", "mode": "deny"}),
            json!({"name": "emails", "action": "tool:send_email", "class": "write", "mode": "allow", "limits": [{"calls": emails, "per": "hour"}]}),
            json!({"name": "refunds", "action": "tool:refund", "class": "payment", "mode": "approval"}),
            json!({"name": "invoices", "action": "tool:pay_invoice", "class": "payment", "mode": "approval", "approvers": {"group_id": self.finance}}),
            json!({"name": "source code", "action": "tool:write_file", "resource": "src/**", "class": "write", "mode": "allow"}),
            json!({"name": "deployments", "action": "tool:deploy", "class": "write", "mode": "approval"}),
        ];
        if day >= 38 {
            rules[3]["limits"] = json!([{"amount": 50_000, "per": "day"}]);
            rules.push(
                json!({"name": "tests", "action": "tool:run_tests", "class": "write", "mode": "allow"}),
            );
        }
        rules
    }

    /// A number below `end`.
    pub(super) fn roll(&self, end: u64) -> u64 {
        self.dice.set(
            self.dice.get().wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407),
        );
        (self.dice.get() >> 33) % end
    }

    /// A number for an order or an invoice, which no other has.
    pub(super) fn next_number(&self) -> u64 {
        self.last_number.set(self.last_number.get() + 1 + self.roll(6));
        self.last_number.get()
    }

    pub(super) fn pick<'a>(&self, choices: &[&'a str]) -> &'a str {
        choices[self.roll(choices.len() as u64) as usize]
    }

    pub(super) fn wait(&self, least_seconds: u64, most_seconds: u64) {
        self.clock.advance_seconds(least_seconds + self.roll(most_seconds - least_seconds + 1));
    }

    pub(super) async fn step_up(&self, person: &Member) -> Result<()> {
        let authenticator = self.authenticators.get(&person.id).context("there is no authenticator")?;
        let code = authenticator.generate(self.clock.now().seconds()).to_string().parse()?;
        Ok(person.client.step_up(&StepUp { code, key: None }).await.map(drop)?)
    }

    /// Morgan, who has just typed a code from the authenticator.
    pub(super) async fn morgan(&self) -> Result<&Client> {
        self.wait(40, 90);
        self.step_up(&self.cast.morgan).await?;
        Ok(&self.cast.morgan.client)
    }
}

/// The body of a grant that lets a person start the agent of a space.
pub(super) fn trigger(person: &Member, space: SpaceId, reason: &str) -> Value {
    json!({
        "subject_kind": "user", "subject_id": person.id, "target_kind": "space", "target_id": space,
        "level": "trigger", "reason": reason,
    })
}
