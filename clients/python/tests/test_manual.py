"""The guide and the README, as printed. Only the port differs, and the model is scripted on loopback."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from harness import BINARY, CHECKOUT, PATIENCE_SECONDS, Loopback, address_in, eventually


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (CHECKOUT / page).read_text(), re.MULTILINE | re.DOTALL)


def file_of(example):
    return re.match(r"# (\w+\.py)\n", example)[1]


GUIDE = blocks("docs/guides/governing-python-agents.md")


class Model(Loopback):
    """Calls `refund`, and then says what it read. It speaks both of OpenAI's APIs."""

    def answer(self, request, body):
        call = {"name": "refund", "arguments": json.dumps({"invoice": "invoice-7", "cents": 9000})}
        if request.path.endswith("/responses"):
            item = {"type": "function_call", "id": "fc_1", "call_id": "call_1", **call}
            if read := json.loads(body)["input"][-1].get("output"):
                text = {"type": "output_text", "text": read, "annotations": []}
                item = {
                    "type": "message",
                    "id": "m_1",
                    "role": "assistant",
                    "status": "completed",
                    "content": [text],
                }
            answer = {"object": "response", "created_at": 0, "status": "completed", "output": [item]}
        else:
            last = json.loads(body)["messages"][-1]
            message = {
                "content": None,
                "tool_calls": [{"id": "call_1", "type": "function", "function": call}],
            }
            message = {"content": last["content"]} if last["role"] == "tool" else message
            answer = {
                "choices": [
                    {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
                ]
            }
        return (
            200,
            {"content-type": "application/json"},
            json.dumps({"id": "1", "model": "gpt-5", **answer}).encode(),
        )


class Terminal:
    """A checkout with only the package in it, and one screen that all commands print on."""

    def __init__(self, folder, model):
        (folder / "clients").symlink_to(CHECKOUT / "clients")
        self.folder, self.screen, self.jobs, self.start = folder, folder / "screen", [], 0
        self.screen.touch()
        self.variables = {
            **os.environ,
            "PATH": os.pathsep.join([str(Path(BINARY).parent), str(Path(sys.executable).parent), os.defpath]),
            "HOME": str(folder),
            "GOVLEDGER_LISTEN": "127.0.0.1:0",
            "OPENAI_BASE_URL": f"{model.url}/v1",
            # pip builds and installs offline, into a folder that comes before the tests' own environment.
            "PIP_NO_INDEX": "1",
            "PIP_NO_DEPS": "1",
            "PIP_NO_BUILD_ISOLATION": "0",
            "PIP_TARGET": str(folder / "packages"),
            "PYTHONPATH": str(folder / "packages"),
        }

    def text(self):
        return self.screen.read_text()[self.start :]

    def enter(self, line):
        if line.startswith("#> "):
            eventually(lambda: line[3:] in self.text() or "Traceback" in self.text())
            assert line[3:] in self.text()
            return
        self.start = len(self.screen.read_text())
        with self.screen.open("a") as screen:
            streams = {"stdin": subprocess.DEVNULL, "stdout": screen, "stderr": screen}
            shell = ["sh", "-c", f"exec {line.removesuffix(' &')}"]
            self.jobs.append(subprocess.Popen(shell, cwd=self.folder, env=self.variables, **streams))
        if line == "govledger serve &":
            self.variables["GOVLEDGER_URL"] = eventually(lambda: address_in(self.text()))
        elif not line.endswith(" &"):
            assert self.jobs[-1].wait(PATIENCE_SECONDS) == 0, self.text()


def test_five_commands_lead_to_a_governed_agent():
    first = next(text for language, text in GUIDE if language == "sh").splitlines()
    assert len([line for line in first if not line.startswith("#> ")]) <= 5
    assert "refund waits for" in first[-1]


def test_every_example_of_the_guide_works(tmp_path):
    with Model() as model:
        terminal = Terminal(tmp_path, model)
        try:
            for language, text in GUIDE:
                if language == "python":
                    (tmp_path / file_of(text)).write_text(text)
                else:
                    for line in text.splitlines():
                        terminal.enter(line)
            for job in terminal.jobs:
                assert "serve" in job.args[-1] or job.wait(PATIENCE_SECONDS) == 0, terminal.screen.read_text()
        finally:
            for job in terminal.jobs:
                job.kill()
                job.wait()
    assert (tmp_path / "packages/govledger/py.typed").exists()


def test_the_examples_are_typed(tmp_path):
    examples = [text for language, text in GUIDE if language == "python"]
    examples.append("# readme.py\n" + dict(blocks("clients/python/README.md"))["python"])
    for text in examples:
        (tmp_path / file_of(text)).write_text(text)
    mypy = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", CHECKOUT / "target/mypy-guide", "."]
    ran = subprocess.run(mypy, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_the_example_of_the_readme_works(desk):
    code = dict(blocks("clients/python/README.md"))["python"]
    variables = {**os.environ, "GOVLEDGER_URL": desk.server.url, "GOVLEDGER_TOKEN": desk.token}
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=variables)
        == b"refunded 1200 on invoice-7\n"
    )
    assert desk.settled() == [(1200, "succeeded")]
