//! `govledger witness`, asked by a log whose operator holds the key and will sign anything.

mod collecting;
mod evidence;
mod freshness;
mod lag;
mod losses;

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    time::Duration,
};

use govledger_client::{Http, Transport};
use govledger_log::*;
use reqwest::{Method, Request};

use crate::harness::{Binary, Served, block_on, race};

/// A running witness, and its home.
struct Witness {
    served: Served,
    key: WitnessKey,
    binary: Binary,
}

impl Witness {
    fn following(log: &str, name: &str) -> Self {
        let binary = Binary::new().env("GOVLEDGER_WITNESS_LOG", log).env("GOVLEDGER_WITNESS_NAME", name);
        let served = Served::spawn(binary.command(&["witness", "--listen=127.0.0.1:0"]));
        let key =
            served.output().split("Witness key: ").nth(1).unwrap().lines().next().unwrap().parse().unwrap();
        Self { served, key, binary }
    }

    /// At the same address.
    fn start_again(&mut self) {
        self.served.kill();
        let address = self.served.url.trim_start_matches("http://");
        self.served = Served::spawn(self.binary.command(&["witness", "--listen", address]));
    }

    /// The status, content type and body of its answer.
    fn ask(&self, body: impl ToString) -> (u16, String, String) {
        let url = format!("{}/add-checkpoint", self.served.url).parse().unwrap();
        let (http, mut request) = (Http::new(&url).unwrap(), Request::new(Method::POST, url));
        *request.body_mut() = Some(body.to_string().into());
        block_on(async {
            let response = http.send(request).await.unwrap();
            let content_type =
                response.headers().get("content-type").map(|value| value.to_str().unwrap().to_owned());
            (response.status().as_u16(), content_type.unwrap_or_default(), response.text().await.unwrap())
        })
    }

    #[track_caller]
    fn cosigns(&self, mut request: AddCheckpoint) {
        let (status, _, lines) = self.ask(&request);
        assert_eq!(status, 200, "{lines}");
        request.checkpoint.add_cosignature(lines.as_bytes(), &self.key).unwrap();
    }

    #[track_caller]
    fn refuses(&self, request: impl ToString, expected: u16) {
        let (status, _, body) = self.ask(request);
        assert!(status == expected && !body.contains('\u{2014}'), "{status} {body}");
    }
}

fn signer(company: &str, seed: u8) -> Signer {
    Signer::new(&Origin::new("example", company, 1), &[seed; 32]).unwrap()
}

fn witness() -> Witness {
    Witness::following(&signer("works", 1).verifier_key().to_string(), "witness.example")
}

/// Offers the log that has a letter of `history` for each entry.
fn offer(history: &str, old_size: u64) -> AddCheckpoint {
    let (leaves, size) = (history.bytes().map(|letter| Hash::leaf(&[letter])), history.len() as u64);
    let (mut frontier, mut fetched) = (Frontier::default(), Fetched::default());
    leaves.clone().for_each(|leaf| drop(frontier.append(leaf)));
    fetched.add_leaves(0, leaves);
    let has_proof = (1..size).contains(&old_size);
    let path = has_proof.then(|| Plan::consistency(old_size, size).unwrap().prove(&fetched).unwrap());
    let checkpoint = signer("works", 1).sign(size, frontier.root()).unwrap();
    AddCheckpoint { old_size, path: path.unwrap_or_default(), checkpoint }
}

#[test]
fn a_witness_refuses_a_forked_and_a_shortened_log_also_after_its_restart() {
    let mut witness = witness();
    witness.cosigns(offer("abc", 0));
    witness.cosigns(offer("abcde", 3));
    for _ in 0..2 {
        witness.refuses(offer("abcdXfg", 5), 422);
        witness.refuses(offer("abcdX", 5), 409);
        witness.refuses(offer("abcdXfg", 3), 409);
        witness.refuses(offer("abcd", 5), 400);
        witness.refuses(offer("abcd", 3), 409);
        assert_eq!(witness.ask(offer("Xbcdefg", 0)), (409, "text/x.tlog.size".into(), "5\n".into()));
        assert!(witness.served.output().contains("refused"), "the evidence is logged");
        witness.start_again();
    }
    witness.cosigns(offer("abcde", 5));
    witness.cosigns(offer("abcdefg", 5));
}

#[test]
fn of_rival_histories_offered_at_once_one_is_cosigned() {
    let witness = witness();
    witness.cosigns(offer("abc", 0));
    let mut statuses = race(8, |index| witness.ask(offer(&format!("abc{index}"), 3)).0);
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 409, 409, 409, 409, 409, 409, 409]);
}

#[test]
fn a_witness_signs_only_for_the_keys_that_it_was_given() {
    let witness = witness();
    let by =
        |signer: Signer| AddCheckpoint { checkpoint: signer.sign(1, Hash::ZERO).unwrap(), ..offer("a", 0) };
    witness.refuses(by(signer("other", 1)), 404);
    witness.refuses(by(signer("works", 2)), 403);
    witness.refuses("old 0\n", 400);
    witness.refuses("a".repeat(65 << 10), 413);
    witness.cosigns(offer("a", 0));
}

#[test]
fn a_witness_never_signs_from_a_memory_that_is_shared_or_damaged() {
    let witness = witness();
    witness.cosigns(offer("abc", 0));
    witness.binary.run(&["witness", "--listen=127.0.0.1:0"]).exits(1).says("another witness is using");

    let files = fs::read_dir(witness.binary.home().join("govledger-witness")).unwrap();
    let mut paths = files.map(|file| file.unwrap().path());
    fs::write(paths.find(|path| path.to_string_lossy().ends_with(".checkpoint")).unwrap(), "").unwrap();
    witness.refuses(offer("Xbcd", 0), 500);
}

#[test]
fn a_witness_drops_a_caller_that_stalls_or_sends_an_endless_head() {
    let witness = witness();
    let endless = format!("GET / HTTP/1.1\r\nx: {}", "a".repeat(20 << 10));
    let callers =
        ["", "POST /add-checkpoint HTTP/1.1\r\ncontent-length: 9\r\n\r\nold", &endless].map(|start| {
            let mut caller = TcpStream::connect(witness.served.url.trim_start_matches("http://")).unwrap();
            caller.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
            caller.write_all(start.as_bytes()).unwrap();
            caller
        });
    witness.cosigns(offer("a", 0));
    for mut caller in callers {
        let ended = caller.read_to_end(&mut Vec::new()).map_err(|error| error.kind());
        assert!(matches!(ended, Ok(_) | Err(std::io::ErrorKind::ConnectionReset)), "{ended:?}");
    }
}
