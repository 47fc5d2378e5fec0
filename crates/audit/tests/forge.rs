//! Writes any events into a correctly chained and signed log.
//!
//! `$name` stands for the id of what has that name. The token of `sam` is `sam-token`. Times are seconds
//! since the founding.
//!
//! A log follows rules version 1, and has a twin that says the same in version 2. The laws must judge both
//! alike.

mod completion;
mod export;
mod rules;
mod steps;
mod twin;

use govledger_audit::{Check, Law, Verdict};
use govledger_log::{Frontier, Hash, Origin, Signer};
use govledger_model::{Settings, Timestamp};
use serde_json::{Value, json};
use uuid::Uuid;

pub(crate) use self::{export::*, rules::*, steps::*};

pub(crate) fn id(name: &str) -> Uuid {
    Uuid::from_slice(&Hash::of(name.as_bytes()).0[..16]).unwrap()
}

pub(crate) fn time(seconds: u64) -> Timestamp {
    "2030-01-01T00:00:00Z".parse::<Timestamp>().unwrap().plus_seconds(seconds)
}

pub(crate) fn signer(company: &str, epoch: u64, seed: u8) -> Signer {
    Signer::new(&Origin::new("example.com", id(company), epoch), &[seed; 32]).unwrap()
}

#[derive(Clone)]
pub(crate) struct Log {
    company: &'static str,
    pub(crate) signer: Signer,
    pub(crate) events: Vec<String>,
    pub(crate) texts: Vec<(u64, String)>,
    frontier: Frontier,
    now: u64,
    rules_version: u32,
    twin: Option<Box<twin::Twin>>,
}

impl Log {
    /// A company with only its owner, `morgan`.
    pub(crate) fn founded(company: &'static str, signer: Signer) -> Self {
        let twin = twin::Twin::of(Self::founded_under(2, company, signer.clone()));
        Self { twin: Some(Box::new(twin)), ..Self::founded_under(1, company, signer) }
    }

    /// The same without a twin, under one version of the rules.
    pub(crate) fn founded_under(rules_version: u32, company: &'static str, signer: Signer) -> Self {
        Self::founded_with(rules_version, company, signer, &Settings::default())
    }

    pub(crate) fn founded_with(
        rules_version: u32,
        company: &'static str,
        signer: Signer,
        settings: &Settings,
    ) -> Self {
        let key = signer.verifier_key().to_string();
        let log = Self {
            company,
            signer,
            events: vec![],
            texts: vec![],
            frontier: Frontier::default(),
            now: 0,
            rules_version,
            twin: None,
        };
        let rules = json!([{"action": "tool:read_*", "class": "read"}]);
        let data = json!({"rules_version": rules_version, "verifier_key": key, "settings": settings, "policy_rules": rules});
        let founding = json!({"cause": "founding"});
        let owner = person("morgan", "owner").with(founding.clone());
        log.by("root", [step("company.create", company, data), owner, token("morgan", None).with(founding)])
    }

    /// Besides `morgan`, who has stepped up: the admin `sam`, the people `alex` and `robin`, the models `scout`
    /// and `pilot`, and the service `hr`, each with a task. `scout` has the open run `run` and the delegation `tools`, with a
    /// budget of 100.
    pub(crate) fn acme() -> Self {
        Self::founded("acme", signer("acme", 1, 1)).staffed()
    }

    /// The same without a twin, under one version of the rules.
    pub(crate) fn acme_under(rules_version: u32) -> Self {
        Self::founded_under(rules_version, "acme", signer("acme", 1, 1)).staffed()
    }

    pub(crate) fn staffed(self) -> Self {
        let mut log = self.stepped_up("morgan");
        for (name, rank) in [("sam", "admin"), ("alex", "member"), ("robin", "member")] {
            log = log.by("morgan", person(name, rank)).by("morgan", token(name, Some("morgan")));
        }
        for (name, kind) in [("scout", "model"), ("pilot", "model"), ("hr", "service")] {
            log = log
                .by("morgan", agent(name, kind))
                .by("morgan", api_token(name, "morgan"))
                .by("morgan", task("task.create", name, "open"));
        }
        log.by("morgan", delegation("tools", "scout", &["tool:*"]).with(json!({"budget": 100})))
            .by("morgan", dispatch("scout", "run"))
    }

    pub(crate) fn stepped_up(&self, name: &str) -> Self {
        let minter = (name != "morgan").then_some("$morgan");
        let enrolment =
            step("totp.enrol", name, json!({"nonce": digest("nonce"), "original_minter_id": minter}));
        self.by(name, enrolment).by(name, step_up(name, self.now))
    }

    pub(crate) fn at(&self, now: u64) -> Self {
        Self { now, ..self.clone() }
    }

    /// This log and one more command, by `root`, `system` or a principal.
    pub(crate) fn by(&self, actor: &str, command: impl IntoIterator<Item = Step>) -> Self {
        self.using(actor, &format!("{actor}-token"), command)
    }

    pub(crate) fn using(
        &self,
        actor: &str,
        credential: &str,
        command: impl IntoIterator<Item = Step>,
    ) -> Self {
        let actor = match actor {
            "root" | "system" => json!({"kind": actor}),
            _ => {
                json!({"kind": "principal", "id": id(actor), "token_id": (!credential.is_empty()).then(|| id(credential))})
            }
        };
        let (mut log, mut steps) = (self.clone(), command.into_iter().peekable());
        while let Some(step) = steps.next() {
            let envelope = json!({
                "correlation_id": id(&format!("command {}", self.size())), "end": steps.peek().is_none(), "actor": actor,
            });
            if let Some(twin) = &mut log.twin {
                twin.append(self.now, envelope.clone(), step.clone());
            }
            log.append(envelope, step);
        }
        log
    }

    fn append(&mut self, mut event: Value, step: Step) {
        let (seq, step) = (self.size() + 1, self.complete(&event["actor"], step));
        if step.action == "log.upgrade" {
            self.rules_version = 2;
        }
        let prev = self.events.last().map_or(Hash::ZERO, |line| Hash::leaf(line.as_bytes()));
        let text =
            step.text.map(|text| format!(r#"{{"seq":{seq},"salt":"{seq:032x}",{}"#, &text.to_string()[1..]));
        let members = json!({
            "v": 1, "company": id(self.company), "id": id(&format!("event {seq}")), "seq": seq, "prev": prev,
            "at": time(self.now), "action": step.action, "decision": "allow", "data": step.data,
            "subject": (!step.subject.is_empty()).then(|| id(&step.subject)),
            "text": text.as_ref().map(|text| Hash::of(text.as_bytes())),
        });
        merge(&mut event, members);
        merge(&mut event, step.envelope);
        let line = resolved(event).to_string();
        self.frontier.append(Hash::leaf(line.as_bytes()));
        self.events.push(line);
        self.texts.extend(text.map(|text| (seq, text)));
    }

    pub(crate) fn size(&self) -> u64 {
        self.frontier.size()
    }

    pub(crate) fn checkpoint(&self) -> govledger_log::SignedCheckpoint {
        self.signer.sign(self.size(), self.frontier.root()).unwrap()
    }

    pub(crate) fn without_text(&self, seq: u64) -> Self {
        let texts = self.texts.iter().filter(|(other, _)| *other != seq).cloned().collect();
        Self { texts, ..self.clone() }
    }

    /// The export of this log, and that of its twin, which is signed and erased alike.
    pub(crate) fn exports(&self) -> impl Iterator<Item = Export> {
        let twin = self.twin.as_ref().map(|twin| Self {
            signer: self.signer.clone(),
            texts: self.texts.clone(),
            ..twin.log.clone()
        });
        [self.export()].into_iter().chain(twin.map(|log| log.export()))
    }

    #[track_caller]
    pub(crate) fn is_lawful(&self) -> &Self {
        for export in self.exports().flat_map(|export| [export.redacted(), export]) {
            let report = export.audit();
            assert_eq!((report.verdict, report.checked_count), (Verdict::Verified, self.size()), "{report}");
        }
        self
    }

    /// The last event breaks `law`, and the report says `why`.
    #[track_caller]
    pub(crate) fn breaks(&self, law: Law, why: &str) {
        self.breaks_at(self.size(), law, why);
    }

    #[track_caller]
    pub(crate) fn breaks_at(&self, seq: u64, law: Law, why: &str) {
        for report in self.exports().map(|export| export.audit()) {
            assert_broken(&report, Check::Law(law), seq);
            assert!(report.to_string().contains(why), "{report}");
        }
    }

    /// The last event breaks `law`, and a redacted export shows that too.
    #[track_caller]
    pub(crate) fn breaks_even_redacted(&self, law: Law, why: &str) {
        self.breaks(law, why);
        assert_broken(&self.export().redacted().audit(), Check::Law(law), self.size());
    }
}

fn merge(object: &mut Value, more: Value) {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
}

/// With ids for names, and without nulls.
pub(crate) fn resolved(value: Value) -> Value {
    match value {
        Value::String(text) if text.starts_with('$') => json!(id(&text[1..])),
        Value::Array(items) => items.into_iter().map(resolved).collect(),
        Value::Object(members) => members
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name, resolved(value)))
            .collect(),
        other => other,
    }
}
