//! A thread whose root is a temporary folder. The reader looks at the files that a line names, and any line can name
//! any file. In here it finds only a small project, and no program to run.

use std::{
    env, fs,
    os::unix::fs::{chroot, symlink},
    panic,
    sync::{LazyLock, mpsc},
    thread,
};

use nix::sched::{CloneFlags, unshare};

pub const PROJECT: &str = "/work";

type Job = (Vec<u8>, fn(&[u8]), mpsc::Sender<()>);

static JOBS: LazyLock<mpsc::Sender<Job>> = LazyLock::new(|| {
    bear_panics_of_the_parser();
    let (sender, receiver) = mpsc::channel::<Job>();
    thread::spawn(move || {
        enter();
        for (bytes, check, done) in receiver {
            check(&bytes);
            done.send(()).unwrap();
        }
    });
    sender
});

pub fn run(bytes: &[u8], check: fn(&[u8])) {
    let (done, waiting) = mpsc::channel();
    JOBS.send((bytes.to_vec(), check, done)).unwrap();
    waiting.recv().unwrap();
}

/// The reader is made to outlive a panic in `brush-parser`: the line is then opaque. Any other panic is a finding.
fn bear_panics_of_the_parser() {
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("brush-parser")) {
            abort(panic);
        }
    }));
}

/// Only this thread and those that it starts move, so the fuzzer itself still reaches its corpus.
fn enter() {
    let root = env::temp_dir().join(format!("govledger-fuzz-{}", std::process::id()));
    fs::create_dir(&root).unwrap();
    unshare(CloneFlags::CLONE_FS).unwrap();
    chroot(&root).expect("this target needs the right to change its root: start it with `fuzz/run`");
    env::set_current_dir("/").unwrap();

    for folder in ["/work/.git", "/work/src/deep", "/work/bin", "/etc"] {
        fs::create_dir_all(folder).unwrap();
    }
    for file in ["/work/.env", "/work/a", "/work/a b", "/work/src/é.rs", "/work/src/deep/b.rs", "/etc/secret"]
    {
        fs::write(file, "").unwrap();
    }
    for (link, target) in [("/work/out", "/etc"), ("/work/loop", "loop"), ("/work/src/up", "..")] {
        symlink(target, link).unwrap();
    }
}
