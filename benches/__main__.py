"""Runs the parts of the benchmark, and reports."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from . import bounds, comparisons, growth, hook, policy, report, variations
from .setting import TINY, Setting, Sizes

PAGE = Path(__file__).parent.parent / "docs/internals/performance.md"
PARTS = {
    part.__name__: part
    for part in (
        *(comparisons.sqlite, comparisons.postgresql, comparisons.decisions, comparisons.audit),
        *(growth.log, growth.i1, policy.policy, bounds.bounds, hook.hook),
        *(variations.shapes, variations.flag, variations.servers),
        *(variations.toolkit, variations.finished_work),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser("benches/run")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--tiny", action="store_true", help="only show that the benchmark works")
    parser.add_argument("--binary", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--peers", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")

    # Not /tmp, which may be in memory, where a commit costs nothing.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder, rows = Path(name), []
        setting = Setting(options.binary.resolve(), options.peers, folder, TINY if options.tiny else Sizes())
        for part in options.parts or PARTS:
            print(f"running {part}", file=sys.stderr)
            found = PARTS[part](setting)
            print(report.tables(found), end="\n\n", flush=True)
            rows += found
        if not options.parts:
            report.write(Path(shutil.copy(PAGE, folder)) if options.tiny else PAGE, rows)


main()
