//! The shell reader, held against `shfmt`, which parses with another library, and against hostile lines. No line is
//! ever run.

use std::{collections::BTreeSet, fs, path::Path, process::Command};

use govledger_agent::shell;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::Value;
use tempfile::NamedTempFile;

/// Ways to put commands (`@`) together, into words, and into places where they are only text.
#[rustfmt::skip]
const SHAPES: &[&str] = &[
    "@; @", "@ && @", "@ || @", "@ | @", "@ |& @", "@ & @", "@\n@", "( @ )", "{ @; }", "! @", "time @", "@ 2>&1", "@ > out",
    "@ &&\n@", "@ \\\n && @", "if @; then @; elif @; then @; else @; fi", "while @; do @; done", "until @; do @; done",
    "for a in 1 $( @ ); do @; done", "case $( @ ) in a|b) @;; *) @;; esac", "f() { @; }", "a=$( @ ) @", "a=( $( @ ) )",
    "echo $( @ )", "echo \"a $( @ ) b\"", "echo `@`", "echo \"`@`\"", "echo \"it's $( @ )\"", "echo {a,$( @ )}",
    "cat <( @ )", "cat < <( @ )", "tee >( @ )", "cat <<< $( @ )", "echo > $( @ )", "echo ${a:-$( @ )}",
    "echo \"${a/x/$( @ )}\"", "echo $(( $( @ ) + 1 ))", "(( $( @ ) ))", "[[ -n $( @ ) ]]", "export a=$( @ )",
    "cat <<END\n$( @ )\nEND\n@", "cat <<END\n'$( @ )' \"`@`\"\nEND\n@", "cat <<'END'\n) ' \" `\nEND\n@",
    "cat <<-END | @\n\ta\n\tEND\n@", "cat <<A <<B; @\na\nA\n$( @ )\nB\n@", "cat <<END && @\nENDS\nEND\n@",
    "echo \"$(cat <<'END'\nit's (a\nEND\n)\"; @", "echo a#b; @", "echo a # it's\n@", "echo $'\\''; @", "echo \\\"; @",
    "echo '\\'; @", "echo \"\\\\\"; @", "echo $( echo ')'; @ )", "echo $( # )\n@\n)", "echo $( case a in a) @;; esac )",
    "cat <<END\n$( # )\n@\n)\nEND\n@", "echo \"$(cat <<'END'\n1) a\nEND\n@\n)\"", "echo \"a $(cat <<END\n'\nEND\n@\n)\"",
    "echo ${#a}; @", "echo $#; @", "echo @(a|$( @ ))", "echo a\\\nb; @", "coproc { @; }",
];

fn line(dice: &mut StdRng, depth: u32, count: &mut u32) -> String {
    if depth == 0 || dice.random_bool(0.3) {
        *count += 1;
        return format!("program{count} a");
    }
    let shape = SHAPES.choose(dice).unwrap().replace("@(", "\0");
    let filled = shape
        .split('@')
        .map(str::to_owned)
        .reduce(|start, part| start + &line(dice, depth - 1, count) + &part);
    filled.unwrap().replace('\0', "@(")
}

/// The programs that `shfmt` finds, where they are written plainly. `None` if it refuses the line.
fn programs_by_shfmt(line: &str) -> Option<BTreeSet<String>> {
    fn collect(node: &Value, programs: &mut BTreeSet<String>) {
        if let (true, Some([part])) =
            (node["Type"] == "CallExpr", node["Args"][0]["Parts"].as_array().map(Vec::as_slice))
        {
            programs.extend(part["Value"].as_str().filter(|it| !it.contains('\\')).map(str::to_owned));
        }
        let members = node.as_object().into_iter().flat_map(|members| members.values());
        members.chain(node.as_array().into_iter().flatten()).for_each(|child| collect(child, programs));
    }
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, line).unwrap();
    let parsed =
        Command::new("shfmt").args(["-ln=bash", "--to-json"]).stdin(file.reopen().unwrap()).output().unwrap();
    let mut programs = BTreeSet::new();
    parsed
        .status
        .success()
        .then(|| collect(&serde_json::from_slice(&parsed.stdout).unwrap(), &mut programs))?;
    Some(programs)
}

/// Checks that the reader misses no program, unless it says that there is code that it cannot read. Gives whether
/// both read the line whole.
fn agrees(line: &str) -> bool {
    let reading = shell::read(line, Path::new("/absent"));
    let is_unread = reading.commands.iter().any(|command| command.starts_with("opaque: "));
    assert!(reading.opaque || !is_unread);
    let Some(theirs) = programs_by_shfmt(line).filter(|_| !is_unread) else { return false };
    let ours =
        BTreeSet::from_iter(reading.commands.iter().map(|it| it.split(' ').next().unwrap().to_owned()));
    assert!(theirs.is_subset(&ours), "missed some of {theirs:?} in:\n{line}\n{reading:#?}");
    true
}

#[test]
#[ignore = "needs shfmt"]
fn no_command_is_missed_in_generated_lines() {
    let mut dice = StdRng::seed_from_u64(15);
    let read = (0..2_000).filter(|round| agrees(&line(&mut dice, 1 + round % 3, &mut 0))).count();
    assert!(read > 1_500, "only {read} lines were compared");
}

#[test]
#[ignore = "needs shfmt"]
fn no_command_is_missed_in_the_labelled_lines() {
    let lines =
        include_str!("hook/commands.jsonl").lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let read = lines.filter(|line| agrees(line["command"].as_str().unwrap())).count();
    assert!(read > 135, "only {read} lines were compared");
}

fn is_unreadable(line: &str) -> bool {
    shell::read(line, Path::new("/absent")).commands.iter().any(|command| command.starts_with("opaque: "))
}

/// A reader that gives up keeps nothing but the whole line, so `first` shows that it came to an end by itself.
fn ends_by_itself(code: &str) -> bool {
    let reading = shell::read(&format!("first; eval \"{code}\""), Path::new("/absent"));
    reading.commands[0] == "first"
}

#[test]
fn no_depth_of_nesting_overflows_the_stack() {
    for (opening, count) in [("$(", 400_000), ("${a:-", 200_000), ("if ", 300_000), ("$(", 9_999)] {
        assert!(is_unreadable(&opening.repeat(count)), "{opening}");
    }
    assert!(is_unreadable(&"if ".repeat(9_990)));
}

#[test]
fn a_here_document_with_an_empty_delimiter_does_not_fill_the_memory() {
    for code in ["cat <<'' ", "cat <<'' <<A ", r"echo \$(cat <<  <<A "] {
        assert!(ends_by_itself(code), "{code}");
    }
}

#[test]
fn a_value_that_keeps_doubling_does_not_fill_the_memory() {
    for (start, step) in [("a=x", "a=$a$a"), ("a=$(find .)", "a=$a$a"), ("a=x", "a=$(cat <<<$a$a)")] {
        let line = format!("first; {start}; {}", format!("{step}; ").repeat(40));
        let reading = shell::read(&line, Path::new("/absent"));
        assert_eq!(reading.commands[0], "first");
        assert!(reading.commands.contains(&"opaque: longer values than can be judged".to_owned()), "{step}");
    }
}

#[test]
fn a_line_that_makes_the_parser_panic_is_unreadable() {
    for line in ["cat 99999999999999999999<a", "echo {1..99999999999999999999}"] {
        assert!(is_unreadable(line), "{line}");
    }
}
