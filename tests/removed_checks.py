#!/usr/bin/env python3
"""Removes each check of crates/rules in turn, and says whether a law or a test notices.

A check is a call of `require…`, `match_version` or `check_usable`. The script works on a copy of the tree, in which an
environment variable makes one check pass, so that one build serves for all. It first notes which simulator seeds and
which tests make each check refuse, and then runs only those. It exits 1 if a removal goes unnoticed.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target" / "removed-checks"
SIMULATOR = "simulator::the_ledger_obeys_the_laws_and_never_drifts"
CALL = re.compile(r"(?<![\w.:])(?<!fn )(?:\w+(?:\.|::))*(?:require(?:_\w+)?|match_version|check_usable)\(")
TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[()]')
SWITCH = """
fn unless_removed<T: Default, E>(check: usize, result: Result<T, E>) -> Result<T, E> {
    use std::io::Write;
    if result.is_err() {
        if let Ok(path) = std::env::var("REFUSING_CHECKS") {
            let mut file = std::fs::OpenOptions::new().append(true).open(path).unwrap();
            file.write_all(format!("{check}\\n").as_bytes()).unwrap();
        }
        if std::env::var("REMOVED_CHECK") == Ok(check.to_string()) {
            return Ok(T::default());
        }
    }
    result
}
"""


@dataclass
class Check:
    number: int
    place: str
    code: str
    # How often it refused in each seed and each test.
    seeds: Counter[int] = field(default_factory=Counter)
    tests: Counter[str] = field(default_factory=Counter)


def end_of_call(source: str, opening: int) -> int:
    depth = 0
    for token in TOKEN.finditer(source, opening):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    raise ValueError("a call is not closed")


def copy_with_switches(tree: Path) -> list[Check]:
    shutil.rmtree(tree, ignore_errors=True)
    listed = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in filter(None, listed.split("\0")):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, tree / name)
    checks: list[Check] = []
    for path in sorted((tree / "crates/rules/src").rglob("*.rs")):
        source, insertions = path.read_text(), []
        for call in CALL.finditer(source):
            end, line = end_of_call(source, call.end() - 1), source.count("\n", 0, call.start()) + 1
            insertions += [(call.start(), f"crate::unless_removed({len(checks)}, "), (end, ")")]
            code = " ".join(source[call.start() : end].split())
            checks.append(Check(len(checks), f"{path.relative_to(tree)}:{line}", code))
        for position, text in sorted(insertions, reverse=True):
            source = source[:position] + text + source[position:]
        path.write_text(source + (SWITCH if path.name == "lib.rs" else ""))
    return checks


def build(tree: Path) -> str:
    command = "cargo test --release --locked --test integration --no-run --message-format json-render-diagnostics"
    environment = os.environ | {"CARGO_TARGET_DIR": str(WORK / "build")}
    messages = subprocess.check_output(command.split(), cwd=tree, env=environment, text=True).splitlines()
    return next(it["executable"] for it in map(json.loads, messages) if it.get("profile", {}).get("test"))


@dataclass
class Suite:
    binary: str
    tree: Path

    def tests(self) -> list[str]:
        def listed(*options: str) -> set[str]:
            lines = subprocess.check_output([self.binary, "--list", "api::", *options], text=True).splitlines()
            return {line.removesuffix(": test") for line in lines if line.endswith(": test")}

        return sorted(listed() - listed("--ignored"))

    def failure(self, case: int | str, **variables: str) -> str | None:
        """Runs a seed of the simulator, or a test. Gives its output if it fails."""
        if isinstance(case, int):
            variables |= {"GOVLEDGER_SIMULATOR_SEED": str(case), "GOVLEDGER_SIMULATOR_RUNS": "1"}
        command = [self.binary, "--exact", SIMULATOR if isinstance(case, int) else case]
        with tempfile.TemporaryDirectory() as folder:
            environment = os.environ | variables | {"TMPDIR": folder}
            ran = subprocess.run(command, cwd=self.tree, env=environment, capture_output=True, text=True, check=False)
        return ran.stdout + ran.stderr if ran.returncode else None

    def refusing(self, case: int | str) -> Counter[int]:
        with tempfile.NamedTemporaryFile("r") as file:
            if output := self.failure(case, REFUSING_CHECKS=file.name):
                sys.exit(f"{case} fails with every check in place:\n{output}")
            return Counter(map(int, file))

    def noticed_by(self, check: Check, tries: int) -> str:
        removed = {"REMOVED_CHECK": str(check.number)}
        if any("broken at seq" in (self.failure(seed, **removed) or "") for seed, _ in check.seeds.most_common(tries)):
            return "a law"
        return "a test" if any(self.failure(test, **removed) for test in check.tests) else "nothing"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=24, help="seeds of 2,000 commands in which to look for refusals")
    parser.add_argument("--tries", type=int, default=4, help="of those, how many to run without each check")
    parser.add_argument("only", nargs="?", default="", help="a part of a file's name, such as `tokens`")
    options = parser.parse_args()

    tree = WORK / "tree"
    checks = copy_with_switches(tree)
    suite, counts = Suite(build(tree), tree), Counter[str]()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        cases = [*range(options.seeds), *suite.tests()]
        for case, refusals in zip(cases, pool.map(suite.refusing, cases), strict=True):
            for number, count in refusals.items():
                (checks[number].seeds if isinstance(case, int) else checks[number].tests)[case] = count
        chosen = [check for check in checks if options.only in check.place]
        for check, judge in zip(chosen, pool.map(lambda it: suite.noticed_by(it, options.tries), chosen), strict=True):
            counts[judge] += 1
            print(f"{judge:8} {check.place}  {check.code[:110]}", flush=True)
    print(f"\nOf {len(chosen)} checks: " + ", ".join(f"{n} noticed by {judge}" for judge, n in counts.most_common()))
    sys.exit(1 if counts["nothing"] else 0)


if __name__ == "__main__":
    main()
