//! The fault test: three servers under load, and all that can go wrong with them in turn.

use std::{env, fs, process::Command, thread, time::Duration};

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::rig::*;
use crate::harness::eventually;

const CLIENTS: usize = 32;

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill,
    Cut,
    DatabaseCrash,
    ClockLeap,
    Freeze,
    FullDisk,
    NoFiles,
}

use Fault::*;

const FAULTS: [Fault; 7] = [Kill, Cut, DatabaseCrash, ClockLeap, Freeze, FullDisk, NoFiles];

/// `GOVLEDGER_TEST_FAULTS` sets the number of faults.
#[test]
#[ignore = "needs PostgreSQL"]
fn three_servers_lose_and_repeat_nothing_through_every_kind_of_fault() {
    let count = env::var("GOVLEDGER_TEST_FAULTS").map_or(FAULTS.len(), |count| count.parse().unwrap());
    let (mut cluster, database) = Cluster::with_database();
    let (fleet, mut random) = (Fleet::on(database), StdRng::seed_from_u64(1));
    let acknowledged = under_load(
        CLIENTS,
        |name| fleet.send(name),
        |load| {
            for (number, fault) in FAULTS.into_iter().cycle().take(count).enumerate() {
                load.goes_on_for(random.random_range(CLIENTS..4 * CLIENTS));
                let (server, pause) = (random.random_range(0..3), random.random_range(50..800));
                // In a long run, one round in twenty outlasts every timeout.
                let pause = if number / FAULTS.len() % 20 == 19 { 12_000 } else { pause };
                inflict(fault, &fleet, server, &mut cluster, Duration::from_millis(pause));
            }
            load.goes_on_for(CLIENTS);
        },
    );
    fleet.holds(&acknowledged);
}

/// Each fault is seen to have struck before it ends.
fn inflict(fault: Fault, fleet: &Fleet, server: usize, cluster: &mut Cluster, pause: Duration) {
    let pid = fleet.pid(server);
    match fault {
        Kill => fleet.kill_and_restart(server),
        Cut => cluster.front.cut(),
        DatabaseCrash => {
            cluster.crash();
            cluster.start();
        }
        ClockLeap => {
            fleet.awaits_words(server, "the clock has leapt", || fleet.set_clock(server, 100));
            thread::sleep(pause);
            fleet.awaits_words(server, "the clock has returned", || fleet.set_clock(server, 0));
        }
        Freeze => {
            signal("STOP", pid);
            thread::sleep(pause);
            signal("CONT", pid);
        }
        // A limit on the size of files stands in for the disk: first the server's own, then the database's.
        FullDisk => {
            limit(pid, "--fsize=0:").exits(0);
            fleet.awaits_readiness(server, 503);
            limit(pid, "--fsize=unlimited:").exits(0);
            fill_disk_of(cluster);
        }
        // The cut makes it need new files for the database too.
        NoFiles => {
            let usual = limit(pid, "--nofile").exits(0).stdout;
            let usual = usual.split_whitespace().find(|word| word.parse::<u64>().is_ok()).unwrap();
            fleet.awaits_words(server, "Too many open files", || {
                limit(pid, "--nofile=3:").exits(0);
                cluster.front.cut();
            });
            thread::sleep(pause);
            limit(pid, &format!("--nofile={usual}:")).exits(0);
        }
    }
}

/// PostgreSQL ends when it cannot write its write-ahead log, and then fails to recover. An operator makes room, and
/// starts it again.
fn fill_disk_of(cluster: &mut Cluster) {
    let lock = cluster.path("data/postmaster.pid");
    let postmaster = fs::read_to_string(&lock).unwrap().lines().next().unwrap().to_owned();
    let fill =
        |pid: &str| drop(cluster.command("prlimit", &format!("--pid={pid} --fsize=0:")).output().unwrap());
    fill(&postmaster);
    let children = Command::new("pgrep").args(["-P", &postmaster]).output().unwrap().stdout;
    String::from_utf8(children).unwrap().lines().for_each(fill);
    eventually("the database has given up", || !lock.exists());
    cluster.start();
}
