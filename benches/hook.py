"""What the hook adds to a coding agent's tool call: a whole process, from its start to its exit."""

import json
import os
import subprocess
import time
from pathlib import Path
from statistics import median

from .company import found
from .processes import require
from .product import Installation
from .report import Figure, Row, verdict
from .setting import Setting

COMMANDS = Path(__file__).parent.parent / "tests/agents/hook/commands.jsonl"
LIMIT_MS = 15


def hook(setting: Setting) -> list[Row]:
    installation, home = Installation(setting.binary, setting.folder / "hook"), setting.folder / "home"
    project = home / "shop"
    project.mkdir(parents=True)
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}

    def run(*command: str | Path, given: str = "") -> tuple[float, subprocess.CompletedProcess[str]]:
        start = time.perf_counter()
        done = subprocess.run(command, input=given, env=environment, cwd=project, text=True, capture_output=True)
        return (time.perf_counter() - start) * 1000, done

    def govledger(*arguments: str) -> str:
        _, done = run(setting.binary, *arguments)
        require(done.returncode == 0, done.stderr)
        return done.stdout

    labelled = map(json.loads, COMMANDS.read_text().replace("/home/dev", str(home)).splitlines())
    lines = [it["command"] for it in labelled if it["label"] == "ordinary"]
    with installation.serve() as server:
        company = found(server, installation.root_token(), 1, 1, 0)
        govledger("login", "--url", f"http://127.0.0.1:{server.port}", "--token", company.token)
        govledger("agent", "create", "coder", "--preset=coding", "--project=.", "--confirm")
        settings = json.loads(govledger("hook", "install", "--profile=coder", "--wait=0", "--dry-run"))

        def event(name: str, number: int, line: str) -> tuple[float, subprocess.CompletedProcess[str]]:
            call = {"hook_event_name": name, "session_id": "bench", "cwd": str(project), "tool_name": "Bash"}
            given = json.dumps(call | {"tool_use_id": str(number), "tool_input": {"command": line}})
            return run("sh", "-c", settings["hooks"][name][0]["hooks"][0]["command"], given=given)

        before, after, idle = [], [], []
        for number, line in enumerate(lines * setting.sizes.rounds):
            idle.append(run("sh", "-c", "/bin/true || exit 2")[0])
            milliseconds, decided = event("PreToolUse", number, line)
            before.append(milliseconds)
            if decided.returncode == 0:
                milliseconds, settled = event("PostToolUse", number, line)
                require((settled.returncode, settled.stdout) == (0, ""), f"not settled: {settled}")
                after.append(milliseconds)
        require(len(after) >= 0.9 * len(before), f"only {len(after)} of {len(before)} calls were allowed")
        setting.require_clean_audit(installation, server, company)
    result = (
        f"median {median(before):.1f} ms before a call and {median(after):.1f} ms after it; the first is "
        f"{median(before) / median(idle):.1f} times a hook that does nothing: {verdict(median(before) < LIMIT_MS)}"
    )
    return [Figure(f"The hook under the `coding` preset (limit: {LIMIT_MS} ms)", result)]
