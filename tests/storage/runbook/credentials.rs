//! The runbook's sections on a lost phone, a stolen token and an expiring owner.

use serde_json::json;

use super::{Operator, on_the_host, parts, token_in};
use crate::harness::{Binary, Ran, TOKENS, World};

const DAY: u64 = 86_400;

struct Drill {
    world: World,
    operator: Operator,
}

impl Drill {
    fn logs_in(&self, token: &str) {
        self.world.hand_token("morgan", token);
        self.operator.binary.run(&["login", "--url", &self.world.url, "--token", token]).exits(0);
    }

    /// Twice. Returns the second.
    fn as_owner(&self, heading: &str, words: &str, variables: &[(&str, &str)]) -> Ran {
        let mut shell = self.operator.shell(heading, words);
        Ran::of(shell.envs(variables.iter().copied())).exits(0);
        Ran::of(&mut shell)
    }

    /// Root recovers Morgan, who logs in.
    fn recovers(&self, heading: &str) {
        let (old, mut shell) = (self.world.token("morgan"), self.operator.shell(heading, "token recover"));
        Ran::of(on_the_host(&mut shell, &self.world).env("WHO", "Morgan")).exits(0);
        self.logs_in(token_in(&Ran::of(&mut shell).exits(0)));
        self.world.with_token(&old).get("/me").is(401);
        self.world.by_owner().get("/me").has(json!({"id": "$morgan", "totp_enrolled": false}));
    }

    fn a_lost_phone(&self) {
        let (world, heading) = (&self.world, "A lost phone");
        world.step_up("ada").step_up("morgan");
        world.pass_seconds(600);
        self.as_owner(heading, "totp reset", &[("WHO", "ada"), ("CODE", &world.code("morgan"))]).exits(0);
        world.by("ada").get("/me").has(json!({"totp_enrolled": false}));
        world.step_up("ada");
        self.recovers(heading);
    }

    fn a_stolen_token(&self) {
        let (world, heading) = (&self.world, "A lost or stolen token");
        world.mint("ada", "ada", "copy").mint("copy", "scout", "planted");
        let planted = world.id("planted")[28..].to_owned();
        self.as_owner(heading, "--all", &[("WHO", "ada")]).exits(0).says("token.issue").says(&planted);
        let minted = self.as_owner(heading, "token create", &[("WHO", "ada"), ("ID", &planted)]);
        for name in ["ada", "copy", "planted"] {
            world.by(name).get("/me").is(401);
        }
        world.with_token(token_in(&minted)).get("/me").has(json!({"id": "$ada"}));

        self.recovers(heading);
        world.shows("/agents/$scout/suspension", json!({"suspended": true}));
        self.as_owner(heading, "--lift", &[]).exits(1).says("No emergency stop is in force");
        world.shows("/agents/$scout/suspension", json!({"suspended": false}));
    }

    fn an_expiring_owner(&self) {
        let (world, heading) = (&self.world, "An expiring owner");
        world.pass_seconds(80 * DAY);
        world.shows("/agents/$scout", json!({"warnings": ["token_expiring"]}));
        let own = self.as_owner(heading, "renew --confirm", &[]).says("Saved it in the profile");
        let agents = self.as_owner(heading, "renew \"$WHO\"", &[("WHO", "scout")]);
        world.pass_seconds(20 * DAY);
        world.with_token(token_in(&agents)).get("/me").has(json!({"id": "$scout", "warnings": []}));
        self.operator.binary.run(&["token", "print"]).exits(0).says(token_in(&own));
        self.operator.binary.run(&["whoami"]).exits(0);

        world.pass_seconds(90 * DAY);
        self.operator.binary.run(&["whoami"]).says("expired");
        self.recovers(heading);
    }
}

#[test]
fn each_section_ends_with_the_right_people_in_and_the_thief_out() {
    let world = World::new();
    world.admin("ada").model("scout");
    let drill = Drill { operator: Operator::of(parts().1, &world.database), world };
    drill.logs_in(&drill.world.token("morgan"));
    drill.a_lost_phone();
    drill.a_stolen_token();
    drill.an_expiring_owner();
    drill.operator.has_typed_everything();
    drill.world.passes_audit();
}

#[test]
fn a_command_warns_of_its_tokens_end() {
    let world = World::new();
    let brief = json!({"principal_id": "$morgan", "expires_at": world.in_seconds(13 * DAY)});
    world.by_owner().post(TOKENS, brief).is(201).named("brief");
    Binary::by(&world, "brief").run(&["agent", "list"]).exits(0).says("token renew");
    assert_eq!(Binary::by(&world, "morgan").run(&["agent", "list"]).exits(0).stderr, "");
}
