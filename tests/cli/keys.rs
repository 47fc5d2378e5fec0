//! `key`, `--sign-with` and `audit --trust`, with OpenSSH's own programs and keys that the tests make.

mod lies;

use std::{
    fs,
    process::{Child, Stdio},
};

use serde_json::{Value, json};

use super::{User, row, typed};
use crate::harness::{Binary, OWNER, Ran, World, eventually};

/// A company in which Scout's payments wait for a person.
fn shop(world: World) -> World {
    world.admin("sam").model("scout").delegate("scout", &["tool:*"]);
    world.policy(json!([{"action": "tool:pay", "class": "payment", "mode": "approval"}]));
    world
}

fn payment(world: &World, name: &str, amount: u64) {
    world.paused("scout", json!({"tool": "pay", "resource": name, "amount": amount}), name);
}

/// Someone with a profile, for whom the only `ssh-agent` is one that the test starts in their folder.
fn person<'a>(world: &'a World, name: &str) -> User<'a> {
    let User { binary, company } = User::logged_in(world, name);
    User { binary: with_own_agent(binary), company }
}

fn with_own_agent(binary: Binary) -> Binary {
    let socket = binary.home().join("agent");
    binary.env("SSH_AUTH_SOCK", socket.to_str().unwrap()).env("SSH_ASKPASS_REQUIRE", "never")
}

impl User<'_> {
    fn shell(&self, line: &str) -> Ran {
        Ran::of(self.binary.program("sh").args(["-c", line]))
    }

    /// Makes a key pair, and gives the fingerprint that OpenSSH shows for it.
    fn generates(&self, name: &str, kind: &str) -> String {
        let listed =
            self.shell(&format!("ssh-keygen -q -N '' -t {kind} -f {name} && ssh-keygen -l -f {name}"));
        listed.exits(0).stdout.split(' ').nth(1).unwrap().to_owned()
    }

    fn enrols(&self, name: &str) -> String {
        let fingerprint = self.generates(name, "ed25519");
        self.does(&format!("key add --ssh {name} --confirm")).says(&fingerprint);
        fingerprint
    }

    fn signatures_in_export(&self, action: &str) -> Vec<Value> {
        let events = self.opens("log/events.jsonl");
        let events = events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let events = events.filter(|event| event["action"] == action && event["decision"] == "allow");
        events.map(|event| event["data"]["signature"].clone()).collect()
    }
}

struct Agent(Child);

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
#[ignore = "needs OpenSSH"]
fn each_kind_of_key_signs_from_a_file_or_an_agent_and_openssh_verifies_the_export() {
    let world = shop(World::without_step_up());
    let morgan = person(&world, OWNER);
    let keys = [("ed", "ed25519"), ("ec", "ecdsa"), ("rsa", "rsa -b 2048")];
    let fingerprints = keys.map(|(name, kind)| morgan.generates(name, kind));
    let socket = morgan.binary.home().join("agent");
    let agent =
        morgan.binary.program("ssh-agent").args(["-D", "-a"]).arg(&socket).stdout(Stdio::null()).spawn();
    let agent = Agent(agent.unwrap());
    eventually("the agent listens", || morgan.shell("ssh-add ec").code == Some(0));
    morgan.shell("rm ec && mv rsa.pub rsa.public && cp rsa.public kept.pub").exits(0);

    morgan.does("key add --ssh ed --name Laptop --confirm").says("now signs with");
    for path in ["ec.pub", "rsa"] {
        let added = morgan.json(&format!("key add --ssh {path} --confirm"));
        assert_eq!((&added["status"], &added["vouched_by"]), (&json!("active"), &json!(world.id(OWNER))));
    }
    assert!(
        row(&morgan.does("key list me"), "Laptop")
            .contains(&format!("Morgan Laptop {} active", fingerprints[0]))
    );
    for (index, option) in ["", "--sign-with ec.pub", "--sign-with rsa"].into_iter().enumerate() {
        payment(&world, "bill", 9_000 + index as u64);
        morgan.does(&format!("approval approve $bill --confirm {option}")).says(&fingerprints[index]);
    }
    assert!(row(&morgan.does("whoami"), "signs with").ends_with("/rsa"));
    morgan.does("activity --outcome approved --details").says("Morgan (signed)").says(&fingerprints[1]);

    // The statement holds no text, so it outlives an erasure.
    let request = world.by_owner().get("/receipts?action=approval.request").items()[0]["sequence"].clone();
    morgan.does(&format!("erase --sequences {request} --reason Asked --confirm"));
    morgan.does("export --out log");
    let signatures = morgan.signatures_in_export("approval.decide");
    assert_eq!(signatures.len(), 3);
    for (signature, public) in signatures.iter().zip(["ed.pub", "ec.pub", "kept.pub"]) {
        let statement = signature["statement"].as_str().unwrap();
        morgan.saves("signers", format!("morgan {}", morgan.opens(public)));
        morgan.saves("signature", signature["ssh"].as_str().unwrap());
        let verify = "ssh-keygen -Y verify -n govledger -f signers -I morgan -s signature < statement";
        morgan.saves("statement", statement).shell(verify).exits(0).says("Good");
        morgan.saves("statement", statement.replace("approved", "rejected")).shell(verify).exits(255);
    }
    for key in ["ed.pub", &fingerprints[0], &format!("'{}'", morgan.opens("ed.pub").trim())] {
        let audit = morgan.json(&format!("audit log --trust {key}"));
        let signed =
            Vec::from_iter(audit["signed_decisions"].as_array().unwrap().iter().map(|it| &it["key"]));
        assert_eq!((json!(signed), &audit["unsigned_decisions"]), (json!(fingerprints), &json!([])));
    }
    morgan.does("audit log").says("3 of 3 signed, and all on the server's word");
    morgan.types("audit log --trust ed").exits(2).says("several lines");

    drop(agent);
    payment(&world, "bill", 1);
    let approve =
        |path: &str| morgan.types(&format!("approval approve $bill --confirm --sign-with {path}")).exits(1);
    morgan.generates("stranger", "ed25519");
    world.changes_nothing(|| {
        approve("ec.pub").says("`ssh-agent` must hold");
        approve("nowhere").says("cannot use the SSH key").says("No such file");
        approve("stranger").says("is not among your keys");
        let mut bare = morgan.binary.command(&["approval", "approve", "scout", "--confirm"]);
        Ran::of(bare.env("PATH", morgan.binary.home())).exits(1).says("there is no `ssh-keygen`");
    });
    fs::remove_file(morgan.binary.home().join("rsa")).unwrap();
    morgan.does("approval reject $bill --confirm").says("without a signature").says("Rejected.");
}

#[test]
#[ignore = "needs OpenSSH"]
fn a_key_lifts_and_steps_up_and_a_dry_run_signs_nothing() {
    let world = shop(World::new());
    let morgan = person(&world, OWNER);
    let first = morgan.enrols("first");
    let bare = User::new(&world, OWNER);
    world.flagged("scout");
    bare.types("agent lift scout --reason Fixed --confirm").exits(1).says("pass `--sign-with PATH`");
    let request = morgan.does("agent lift scout --reason Fixed --dry-run").json();
    let signature = &request["body"]["signature"];
    assert!(signature["statement"].as_str().unwrap().contains("agent.lift") && signature["ssh"].is_null());
    morgan.types("agent lift scout --reason Fixed").exits(2).says("--confirm");
    let lifted = morgan.json("agent lift scout --reason Fixed --confirm")["receipt"]["sequence"].clone();
    morgan.does(&format!("receipt show {lifted}")).says("signed with an SSH key").says(&first);
    morgan.does(&format!("receipt verify {lifted}")).says(&first).says("checks neither");
    morgan.does("stop --reason Drill --confirm");
    morgan.does("stop --lift --reason Over --confirm");

    world.pass_seconds(301);
    morgan.does("settings set approval_ttl_seconds=600 --confirm");
    assert_eq!(world.by_owner().get("/receipts?action=key.step_up").items().len(), 1);

    // Without the earlier key at hand, a further one waits.
    let second = morgan.generates("second", "ed25519");
    let path = morgan.binary.home().join("second");
    let add = format!("key add --ssh {} --confirm", path.display());
    typed(&with_own_agent(bare.binary), &add).exits(0).says("which is pending").says("key vouch");
    morgan.types("key vouch second --confirm").exits(2).says(&second).says("Morgan").says("--yes");
    morgan.does("key vouch second --yes --confirm");
    morgan.does("key revoke first --confirm");
    assert!(!morgan.does("whoami").stdout.contains("signs with"));
    morgan
        .types(&format!("key revoke {second} --sign-with first --confirm"))
        .exits(1)
        .says("not among your keys");
    morgan.does(&format!("key revoke {second} --sign-with second --confirm"));
    morgan.does("export --out log");
    morgan.does("audit log --trust first.pub").says("2 leading to a pinned key, 0 on the server's word");
}

#[test]
#[ignore = "needs OpenSSH"]
fn an_invited_persons_decisions_are_doubted_until_an_owner_vouches() {
    let world = shop(World::without_step_up());
    let morgan = person(&world, OWNER);
    morgan.enrols("own");
    let created = morgan.makes("kim", "agent create <i>Kim --role admin");
    let link = created["invitation"]["url"].as_str().unwrap();
    assert!(
        link.starts_with(&world.url.replace("127.0.0.1", "localhost"))
            && link.contains("/console/invitation#")
    );
    morgan.does("key invite $kim --confirm").says("/console/invitation#");
    assert!(morgan.json("agent create Lee --kind human --no-invite --confirm")["invitation"].is_null());

    let kim = User { binary: with_own_agent(Binary::new()), company: &world };
    let fingerprint = kim.generates("key", "ed25519");
    kim.types(&format!("login --token {link}")).exits(2).says("can only enrol a key");
    kim.does(&format!("whoami --token {link}")).says("invitation, until");
    kim.does(&format!("key add --ssh key --token {link} --confirm")).says("cannot sign in");
    kim.types(&format!("whoami --token {link}")).exits(1);
    let token = morgan.json("token create $kim --confirm")["token"].as_str().unwrap().to_owned();
    let login = format!("login --url {} --token {token}", world.url);
    kim.types(&login).exits(1).says("--sign-with");
    kim.does(&format!("{login} --sign-with key"));
    for (approver, name) in [(&morgan, "a"), (&kim, "b"), (&User::new(&world, "sam"), "c")] {
        payment(&world, name, 9_000);
        approver.does(&format!("approval approve ${name} --confirm"));
    }

    morgan.does("export --out log");
    let audit =
        morgan.types("audit log --trust own.pub").exits(3).says("cannot verify (trust)").says("key vouch");
    assert_eq!(
        row(&audit, "decisions"),
        "decisions 1 leading to a pinned key, 2 on the server's word (1 of these doubted)"
    );
    assert!(
        row(&audit, "  doubted")
            .contains("tool:pay for 9000 minor units, in the name of <i>Kim, is signed with")
    );
    assert!(
        row(&audit, "  break")
            .ends_with(&format!("No trusted key vouched for the key {fingerprint} of <i>Kim"))
    );
    morgan.types("report log --trust own.pub").exits(3).says("who signed");
    let page = morgan.opens("report.html");
    let parts =
        ["Cannot verify.", "Doubted decisions", "Breaks in the chain of trust", "&lt;i&gt;Kim", &fingerprint];
    assert!(
        parts.iter().all(|part| page.contains(part))
            && !page.contains("<i>Kim")
            && !page.contains("Verified")
    );
    morgan.does("audit log --trust own.pub --since log/checkpoint").says("1 of these doubted");

    // It was lost meanwhile.
    morgan.does(&format!("key revoke {fingerprint} --confirm")).says("approvals --status approved");
    morgan.does(&format!("key vouch {fingerprint} --confirm")).says("<i>Kim");
    morgan.does("export --update log");
    morgan.does("audit log --trust own.pub").says("2 leading to a pinned key, 1 on the server's word");
    morgan.does("report log --trust own.pub");
    let page = morgan.opens("report.html");
    assert!(page.contains("Who signed") && page.contains(&fingerprint) && !page.contains("Doubted"));
}

#[test]
fn a_rule_keeps_asking_for_signatures_until_that_is_turned_off() {
    let world = shop(World::without_step_up());
    let morgan = User::new(&world, OWNER);
    let approvers =
        |line: &str| morgan.json(&format!("policy add {line} --confirm"))["rule"]["approvers"].clone();
    assert_eq!(approvers("mail --class write --signed"), json!({"signed": true}));
    assert_eq!(
        approvers("mail --class write --accountable-owner"),
        json!({"accountable_owner": true, "signed": true})
    );
    morgan.does("policy show").says("signing with a key");
    let (before, file) =
        (morgan.json("policy show")["rules"].clone(), morgan.does("policy show --toml").stdout);
    assert!(file.contains("approvers = { accountable_owner = true, signed = true }"), "{file}");
    morgan.saves("policy.toml", file).does("policy set policy.toml --confirm");
    assert_eq!(morgan.json("policy show")["rules"], before);
    world.paused("scout", json!({"tool": "mail"}), "mail");
    morgan.types("approval approve $mail --confirm").exits(1).says("key add");
    assert_eq!(approvers("mail --class write --signed=false"), json!({"accountable_owner": true}));
    assert_eq!(approvers("post --class write --signed=false"), Value::Null);
}

#[test]
#[ignore = "needs OpenSSH"]
fn an_invited_person_who_has_an_authenticator_gives_its_code_for_their_key() {
    let world = World::new();
    world.admin("sam").step_up("sam");
    let invitation = person(&world, OWNER).json("key invite $sam --confirm");
    let sam = User { binary: with_own_agent(Binary::new()), company: &world };
    sam.generates("key", "ed25519");
    let add = format!("key add --ssh key --token {} --confirm", invitation["url"].as_str().unwrap());
    sam.types(&add).exits(1).says("--totp");
    sam.does(&format!("{add} --totp {}", world.code("sam"))).says("which is active");
    world.passes_audit();
}
