//! One company's life on the real ledger, and its judgement.

use std::{
    fs,
    sync::{Arc, Mutex},
    thread,
};

use futures_util::{TryStreamExt, future::join_all};
use govledger_audit::*;
use govledger_ledger::{Clock, Config, Error, Ledger, Maintenance, ManualClock, ROOT_TOKEN_FILE, Reading};
use govledger_log::Hash;
use govledger_model::*;
use govledger_projections::{State, apply_command};
use govledger_store::Fault;
use rand::RngExt;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

use super::{
    dice::ROUND_COMMANDS,
    generator::{Generator, Move, body},
    old_company::OldCompany,
    tally::Tally,
};

/// What happens to the next statements, last first.
type Faults = Arc<Mutex<Vec<Option<Fault>>>>;

/// A running ledger. Dropping it is a crash.
struct Life {
    runtime: Runtime,
    ledger: Ledger,
}

impl Life {
    fn begin(config: &Config, faults: &Faults) -> Self {
        let (runtime, faults) =
            (Builder::new_current_thread().enable_all().build().unwrap(), Arc::clone(faults));
        let ledger = runtime.block_on(async {
            let store = config.store().unwrap().with_faults(move |_| faults.lock().unwrap().pop().flatten());
            Ledger::open_with_store(config.clone(), store).await.unwrap()
        });
        Self { runtime, ledger }
    }
}

/// The data folder, which a failure leaves behind together with its seed.
struct Evidence {
    seed: u64,
    folder: TempDir,
}

impl Drop for Evidence {
    fn drop(&mut self) {
        if thread::panicking() {
            self.folder.disable_cleanup(true);
            eprintln!(
                "failed with GOVLEDGER_SIMULATOR_SEED={}; its files are in {:?}",
                self.seed,
                self.folder.path()
            );
        }
    }
}

struct Simulation<'a> {
    company: CompanyId,
    generator: Generator,
    /// A replay of the log so far, from which the generator chooses.
    state: State,
    hashes: Vec<Digest>,
    /// Commands that wait for the store race each other, so a seed does not fix their order.
    is_racing: bool,
    tally: &'a mut Tally,
}

pub(super) fn simulate(seed: u64, command_count: u64, tally: &mut Tally) {
    let evidence = Evidence { seed, folder: TempDir::new().unwrap() };
    let old = (seed % 3 == 2).then(|| OldCompany::copied_to(evidence.folder.path()));
    let began = old.as_ref().map_or("2030-01-01T00:00:00Z".parse().unwrap(), |old| old.made_at);
    let (clock, faults) = (ManualClock::at(began), Faults::default());
    // Merges of the index then meet the faults and crashes too.
    let config = Config {
        clock: Arc::new(clock.clone()),
        snapshot_every: 300,
        index_every: 8,
        ..Config::new(evidence.folder.path())
    };
    let mut life = Life::begin(&config, &faults);
    let mut simulation = match &old {
        Some(old) => life.runtime.block_on(Simulation::take_over(&life.ledger, old, seed, tally)),
        None => life.runtime.block_on(Simulation::found(&life.ledger, seed, tally)),
    };
    let first_key = old.as_ref().map_or(&simulation.state.company.verifier_key, |old| &old.first_key);
    let mut options = Options::trusting(first_key.parse().unwrap());

    for _ in 0..command_count.div_ceil(ROUND_COMMANDS as u64) {
        clock.set(simulation.generator.tick(clock.now()));
        let random = &mut simulation.generator.random;
        match random.random_range(0..100) {
            mishap @ 0..4 => {
                let checkpoint =
                    life.runtime.block_on(async { simulation.read(&life.ledger).await.checkpoint().await });
                options.since = Some(Anchor::parse(checkpoint.unwrap().as_bytes()).unwrap());
                if mishap < 2 {
                    life.runtime.block_on(life.ledger.close());
                }
                simulation.tally.count_mishap(if mishap < 2 { "restarts" } else { "crashes" });
                drop(life);
                if mishap == 0 {
                    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
                    runtime.block_on(govledger_ledger::rotate(&config, None, drop)).unwrap();
                }
                life = Life::begin(&config, &faults);
            }
            4..12 => {
                let fault = if random.random_bool(0.5) { Fault::Before } else { Fault::After };
                let (failing, passing) = (random.random_range(1..=2), random.random_range(0..30));
                *faults.lock().unwrap() = [vec![Some(fault); failing], vec![None; passing]].concat();
                simulation.tally.count_mishap("rounds with a fault armed");
            }
            _ => {}
        }
        life.runtime.block_on(simulation.play_round(&life.ledger, &faults));
    }
    assert_eq!(simulation.state.company.rules_version, RULES_VERSION);
    life.runtime.block_on(async {
        simulation.judge(&life.ledger, &config, options).await;
        life.ledger.close().await;
    });
}

impl<'a> Simulation<'a> {
    fn new(company: CompanyId, generator: Generator, seed: u64, tally: &'a mut Tally) -> Self {
        Self {
            company,
            generator,
            state: State::default(),
            hashes: Vec::new(),
            is_racing: seed % 2 == 1,
            tally,
        }
    }

    async fn found(ledger: &Ledger, seed: u64, tally: &'a mut Tally) -> Self {
        let mut generator = Generator::new(seed);
        let (founding, root_token) =
            (generator.founding(), fs::read_to_string(ledger.data_dir().join(ROOT_TOKEN_FILE)));
        let answer =
            ledger.create_company(root_token.unwrap().trim(), founding.submission.clone()).await.unwrap();
        let answer = json!(answer.body);
        let mut simulation = Self::new(body(answer["id"].clone()), generator, seed, tally);
        simulation.take_in(ledger, vec![(founding, Ok(answer))]).await;
        simulation
    }

    async fn take_over(ledger: &Ledger, old: &OldCompany, seed: u64, tally: &'a mut Tally) -> Self {
        let mut simulation = Self::new(old.id(), Generator::new(seed), seed, tally);
        simulation.follow_log(ledger).await;
        old.hand_over(&mut simulation.generator.memory, &simulation.state);
        simulation
    }

    async fn read(&self, ledger: &Ledger) -> Reading {
        ledger.read(&ledger.root(self.company)).await.unwrap()
    }

    async fn play_round(&mut self, ledger: &Ledger, faults: &Faults) {
        let moves = self.generator.round(&self.state, ledger.now());
        let names_finished_work =
            |sent: &Move| sent.submission.command.names_work().any(|id| self.state.open_work(id).is_none());
        let (together, alone): (Vec<_>, _) =
            moves.into_iter().partition(|sent| self.is_racing || !names_finished_work(sent));
        let simulation = &*self;
        let send = async |(turn, sent)| {
            // Later ones arrive while the first are being committed, and are decided on top of those.
            for _ in 0..turn * usize::from(simulation.is_racing) {
                tokio::task::yield_now().await;
            }
            simulation.send(ledger, sent).await
        };
        let mut answered = join_all(together.into_iter().enumerate().map(send)).await;
        for sent in alone {
            answered.push(self.send(ledger, sent).await);
        }
        faults.lock().unwrap().clear();
        self.take_in(ledger, answered).await;
    }

    async fn send(&self, ledger: &Ledger, sent: Move) -> (Move, Result<Value, Problem>) {
        let bearer = sent
            .secret
            .as_ref()
            .map_or(Ok(ledger.root(self.company)), |secret| ledger.identify(secret, None));
        let answer = match async { ledger.execute(&bearer?, sent.submission.clone()).await }.await {
            Ok(answer) => Ok(json!(answer.body)),
            Err(error @ (Error::Refused(_) | Error::Deferred(..) | Error::ClockFault)) => {
                Err(error.problem())
            }
            Err(error @ Error::Store(_)) if error.to_string().contains("injected") => Err(error.problem()),
            Err(error) => panic!("{error}, after {:?}", sent.submission),
        };
        (sent, answer)
    }

    /// Returns the events that are new.
    async fn follow_log(&mut self, ledger: &Ledger) -> Vec<Event> {
        let range = LogRange { after: Some(self.state.seq), size: None };
        let chunks: Vec<_> =
            self.read(ledger).await.log_events(&range).await.unwrap().try_collect().await.unwrap();
        let mut events = Vec::new();
        for line in chunks.iter().flat_map(|chunk| str::from_utf8(chunk).unwrap().lines()) {
            let (event, hash) =
                (Event::parse(line.as_bytes()).unwrap(), Digest(Hash::leaf(line.as_bytes()).0));
            if matches!(event.fact, Fact::ApprovalRequest(_)) {
                self.generator.memory.request_hashes.insert(event.subject_as(), hash);
            }
            self.hashes.push(hash);
            events.push(event);
        }
        for command in events.split_inclusive(|event| event.end) {
            self.generator.see(&apply_command(&mut self.state, command));
        }
        events
    }

    /// Follows the log, and checks that every receipt that was handed out is in it.
    async fn take_in(&mut self, ledger: &Ledger, answered: Vec<(Move, Result<Value, Problem>)>) {
        let events = self.follow_log(ledger).await;
        self.tally.count_events(&events);
        for (sent, answer) in &answered {
            let receipt: Option<ReceiptRef> =
                answer.as_ref().map_or_else(|it| it.receipt, |it| body(it["receipt"].clone()));
            if let Some(receipt) = receipt {
                assert_eq!(
                    self.hashes.get(receipt.sequence as usize - 1),
                    Some(&receipt.hash),
                    "a receipt is not in the log"
                );
            }
            self.tally.count(sent, answer);
            self.generator.hear(&self.state, sent, answer);
        }
    }

    async fn judge(&self, ledger: &Ledger, config: &Config, options: Options) {
        let (reading, export) = (self.read(ledger).await, config.data_dir.join("export"));
        let (events, texts) =
            (reading.log_events(&LogRange::default()).await, reading.log_texts(&LogRange::default()).await);
        fs::create_dir(&export).unwrap();
        fs::write(export.join(CHECKPOINT_FILE), reading.checkpoint().await.unwrap()).unwrap();
        // Without its texts first, and then with them.
        for (file, lines) in [(EVENTS_FILE, events), (TEXTS_FILE, texts)] {
            fs::write(export.join(file), lines.unwrap().try_collect::<Vec<_>>().await.unwrap().concat())
                .unwrap();
            let report =
                audit_folder(&export, &Options { redacted: file == EVENTS_FILE, ..options.clone() }, |_| {});
            assert_eq!(report.verdict, Verdict::Verified, "{report}");
        }

        let live = reading.state_digest().await.unwrap();
        let database = Maintenance::inspect(config).await.unwrap();
        assert_eq!(database.drift(self.company, Some(live), |_| {}).await.unwrap().differences, []);
        database.close().await;
    }
}
