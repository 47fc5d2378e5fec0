//! Random rules and calls, from so few words that they often meet.

use govledger_model::{CallTool, PolicyRule, PrincipalId};
use govledger_policy::flaws;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};
use uuid::Uuid;

pub(crate) const AGENT: PrincipalId = PrincipalId(Uuid::from_u128(1));

const TOOLS: &[&str] = &["read_file", "Read_File", "read_mail", "mail", "mcp__shop__refund", "Bash"];
const ACTIONS: &[&str] =
    &["*", "*", "*", "read_*", "read_file", "READ_*", "*_file", "mail", "mcp__*__refund", "Bash", "re*"];
const STARTS: &[&str] = &[
    "",
    "",
    "",
    "/",
    "/",
    "/",
    "./",
    "../",
    "C:/",
    "https://a.example/",
    "http://A.example.:80/",
    "https://b.a.example/",
    "https://kim@a.example:8080/",
    "s3://a/",
    "http://",
    "https://é.example/",
    "file:///",
    "git push ",
    "git ",
];
const SEGMENTS: &[&str] = &["a", "a", "b", "b", "A", "ab", ".env", "k.pem", "é", "a b"];
const ODD_SEGMENTS: &[&str] =
    &["..", "..", ".", "", "%61", "%2e%2e", "a%2F..", "a\\..", "a\\b", "a?b", "a#b", "É", "%C3%A9", "~"];
const STARS: &[&str] = &["*", "*", "*", "**", "*.pem", ".env*", "a*", "a*b"];
const ADDRESSES: &[&str] = &[
    "kim@a.example",
    "Kim <kim@A.example>",
    "kim@b.a.example",
    "kim@a.example, lee@other.test",
    "https://a.example/b",
    "kim%other.test@a.example",
    "other.test",
    "kim",
    "https://a.example/b,c.d",
    "https://a.example\t.other.test",
    " /a/b\n",
    "https://a.example/a b",
];

pub(crate) struct Generator(pub(crate) StdRng);

impl Generator {
    pub(crate) fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.0).unwrap().clone()
    }

    fn maybe(&mut self, chance: f64, make: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.0.random_bool(chance) { make(self) } else { Value::Null }
    }

    fn some(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> Value) -> Value {
        (0..self.0.random_range(0..=most)).map(|_| make(self)).collect()
    }

    fn path(&mut self, odd: f64, stars: f64) -> String {
        let segment = |it: &mut Self| match () {
            () if it.0.random_bool(stars) => it.pick(STARS),
            () if it.0.random_bool(odd) => it.pick(ODD_SEGMENTS),
            () => it.pick(SEGMENTS),
        };
        let (start, count) = (self.pick(STARTS), self.pick(&[1, 1, 2, 2, 3]));
        start.to_owned() + &Vec::from_iter((0..count).map(|_| segment(self))).join("/")
    }

    pub(crate) fn name(&mut self) -> String {
        Some(self.path(0.25, 0.0)).filter(|name| !name.is_empty()).unwrap_or_else(|| "git push".to_owned())
    }

    pub(crate) fn pattern(&mut self) -> String {
        match self.0.random_range(0..12) {
            0 => self
                .pick(&[
                    "*",
                    "git push *",
                    "git *",
                    "a.example",
                    "a.example/*",
                    "https://*.example/*",
                    "https://a.example*",
                ])
                .to_owned(),
            1..=3 => self.pick(STARTS).to_owned() + "*",
            _ => self.path(0.05, 0.45),
        }
    }

    fn value(&mut self) -> Value {
        match self.0.random_range(0..8) {
            0 | 1 => self.pick(&[json!(1), json!(5), json!(5.0), json!(50), json!(2.5), json!(-1)]),
            2 | 3 => {
                self.pick(&[json!("a"), json!("A "), json!("b"), json!(true), json!(null), json!({"a": 1})])
            }
            4 | 5 => self.pick(ADDRESSES).into(),
            6 => self.name().into(),
            _ => self.some(2, Self::value),
        }
    }

    fn condition(&mut self) -> Value {
        let (test, operand) = match self.0.random_range(0..7) {
            0 | 1 => ("equals", self.pick(&[json!("a"), json!("b"), json!(5), json!(true)])),
            2 => ("in", self.pick(&[json!(["a", "b"]), json!([1, 5]), json!(["a", 5])])),
            3 => ("matches", if self.0.random_bool(0.2) { "*".into() } else { self.pattern().into() }),
            4 => (self.pick(&["at_least", "at_most"]), self.pick(&[2, 5]).into()),
            _ => (
                "domains",
                self.pick(&[
                    json!(["a.example"]),
                    json!(["*.a.example"]),
                    json!(["a.example", "other.test"]),
                ]),
            ),
        };
        json!({"argument": self.pick(&["/to", "/to", "/n"]), test: operand})
    }

    /// A rule that the server would take.
    pub(crate) fn rule(&mut self) -> PolicyRule {
        loop {
            let approvers = [
                json!({"group_id": Uuid::from_u128(7)}),
                json!({"group_id": Uuid::from_u128(7), "count": 2}),
                json!({"accountable_owner": true}),
                json!({"count": 2}),
            ];
            let limits = [
                json!([{"amount": 10, "per": "day"}]),
                json!([{"amount": 10, "per": "day", "beyond": "approval"}]),
                json!([{"calls": 1, "per": "day"}]),
            ];
            let rule = json!({
                "action": format!("tool:{}", self.pick(ACTIONS)),
                "class": self.pick(&["read", "read", "read", "write", "write", "payment"]),
                "mode": self.maybe(0.7, |it| it.pick(&["allow", "allow", "allow", "approval", "deny"]).into()),
                "agent_id": self.maybe(0.25, |it| json!(Uuid::from_u128(it.pick(&[1, 1, 2])))),
                "resource": self.maybe(0.65, |it| it.pattern().into()),
                "when": self.maybe(0.25, |it| it.some(2, Self::condition)),
                "final": self.maybe(0.15, |_| true.into()),
                "amount_from": self.maybe(0.06, |_| "/n".into()),
                "approval_above": self.maybe(0.15, |it| it.pick(&[3, 20]).into()),
                "limits": self.maybe(0.06, |it| it.pick(&limits)),
                "approvers": self.maybe(0.2, |it| it.pick(&approvers)),
                "required_authority": self.maybe(0.08, |_| "owner".into()),
            });
            if let Some(rule) = serde_json::from_value(rule).ok().filter(|rule| flaws(rule).is_empty()) {
                return rule;
            }
        }
    }

    /// Mostly a few rules, and sometimes enough to crowd the index.
    pub(crate) fn rules(&mut self) -> Vec<PolicyRule> {
        let count = self.pick(&[2, 4, 6, 6, 10, 10, 20, 150]);
        let everything = json!({"action": "tool:*", "class": "read"});
        let first = self.0.random_bool(0.5).then(|| serde_json::from_value(everything).unwrap());
        let mut rules: Vec<PolicyRule> = first.into_iter().chain((0..count).map(|_| self.rule())).collect();
        if count > 100 && self.0.random_bool(0.5) {
            // Rules that differ only in their conditions are filed by those.
            rules.retain(|rule| rule.when.as_ref().is_some_and(|when| !when.is_empty()));
            rules.iter_mut().for_each(|rule| {
                (rule.action, rule.resource, rule.agent_id) = ("tool:*".parse().unwrap(), None, None)
            });
        }
        rules
    }

    pub(crate) fn call(&mut self) -> CallTool {
        let names = |it: &mut Self| {
            let most = it.pick(&[2, 2, 8]);
            it.some(most, |it| it.name().into())
        };
        let call = json!({
            "tool": self.pick(TOOLS),
            "resource": self.maybe(0.7, |it| it.name().into()),
            "resources": self.maybe(0.15, names),
            "commands": self.maybe(0.15, names),
            "mentions": self.maybe(0.15, names),
            "opaque": self.maybe(0.05, |_| true.into()),
            "arguments": self.maybe(0.7, |it| {
                let mut arguments = json!({"to": it.value(), "n": it.value()});
                if it.0.random_bool(0.2) {
                    let name = it.pick(&["sep", "Path-Separators", "old_string", "context", "path", "texts_"]);
                    arguments[name] = it.pick(&[json!("/"), json!([" //"]), json!("///"), json!({"a": "/"})]);
                }
                arguments
            }),
            "amount": self.maybe(0.5, |it| it.pick(&[0, 3, 4, 11, 21]).into()),
        });
        serde_json::from_value(call).unwrap()
    }
}
