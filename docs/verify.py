#!/usr/bin/env python3
"""Verify a govledger export, proof or receipt's page by reference/log-format.md. It does not judge the laws.

Needs Python 3.10 and `pip install cryptography`. Exit status: 0 verified, 1 broken, 3 cannot verify.
"""

import argparse
import json
import os
import sys
from base64 import b64decode
from collections.abc import Iterator
from functools import reduce
from hashlib import sha256
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

LINE_BYTES = 2 << 20
EVIDENCE = '<script type="application/json" id="govledger-evidence">'


class CannotVerify(Exception):
    """The input, a trusted key or knowledge of the version is missing."""


def require(holds: object, otherwise: str, error: type[Exception] = ValueError) -> None:
    if not holds:
        raise error(otherwise)


def lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        start = file.read(3)
        require(
            start[:2] not in (b"\xff\xfe", b"\xfe\xff"),
            f"{path} is saved as UTF-16: save it as UTF-8",
            CannotVerify,
        )
        file.seek(3 if start == b"\xef\xbb\xbf" else 0)
        while line := file.readline(LINE_BYTES + 2):
            yield line.removesuffix(b"\n").removesuffix(b"\r")


def whole(path: Path) -> str:
    """A small file's text, without blank lines at its end."""
    require(next(lines(path), None) is not None, f"{path} is empty", CannotVerify)
    return path.read_text(encoding="utf-8-sig").rstrip(" \t\n")


def check_signature(key: str, message: bytes, signature: bytes) -> None:
    Ed25519PublicKey.from_public_bytes(b64decode(key.split("+", 2)[2])[1:]).verify(signature, message)


def check_note(note: list[str], key: str) -> None:
    """The key is that of the checkpoint's origin, and signed it."""
    origin, key_id = key.split("+")[:2]
    require(len(set(note)) == len(note), "a line of the checkpoint is repeated")
    require(origin == note[0], "your key does not lead to this log's")
    named = (b64decode(line.split(" ")[2], validate=True) for line in note if line.startswith(f"— {origin} "))
    signature = next((blob[4:] for blob in named if blob[:4] == bytes.fromhex(key_id)), b"")
    check_signature(key, "".join(f"{line}\n" for line in note[: note.index("")]).encode(), signature)


def epoch_of(key_or_origin: str) -> tuple[str, int]:
    company, epoch = key_or_origin.split("+")[0].split("/")[-2:]
    return company, int(epoch)


def node(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def verify(folder: Path, trusted: str, redacted: bool) -> int:
    """Return the number of events, or raise."""
    note = whole(folder / "checkpoint").split("\n")
    require((folder / "events.jsonl").stat().st_size, "there are no events", CannotVerify)
    origin, size, root = note[: note.index("")]
    company, epoch = epoch_of(origin)
    require(f"/{company}/" in trusted.split("+")[0], "pass this company's key with --key", CannotVerify)
    require(epoch_of(trusted)[1] <= epoch, "the --key is of a later epoch than the export", CannotVerify)
    redacted = redacted and not (folder / "texts.jsonl").exists()
    texts = iter(()) if redacted else lines(folder / "texts.jsonl")
    text = next(texts, None)
    keys: list[str] = []
    peaks: list[bytes] = []  # the roots of the complete subtrees so far, largest first
    missing: set[int] = set()
    seq, head, time, open_command = 0, bytes(32), "", None

    for seq, line in enumerate(lines(folder / "events.jsonl"), 1):
        event = json.loads(line)
        require(event["v"] == 1, "unknown format version", CannotVerify if seq == 1 else ValueError)
        require((event["company"], event["seq"]) == (company, seq), f"another event stands at seq {seq}")
        require(event["prev"] == head.hex(), f"the link from seq {seq} to the event before it fails")
        action, data = event["action"] if event["decision"] == "allow" else None, event["data"]
        require(event["at"] >= time or action == "log.clock_reset", f"time goes back at seq {seq}")
        command = event["correlation_id"], event["actor"], event["at"]
        require(open_command in (None, command), f"another command begins at seq {seq}")
        open_command = None if event["end"] else command
        head, time = sha256(b"\x00" + line).digest(), event["at"]
        peaks.append(head)
        while len(peaks) > seq.bit_count():
            peaks[-2:] = [node(*peaks[-2:])]

        if action in ("log.resume", "log.rotate"):
            old, new = epoch_of(keys[-1]), epoch_of(data["verifier_key"])
            require(new[0] == company and old < new, f"seq {seq} begins no later epoch")
            handover = f"govledger/handover/v1\n{keys[-1]}\n{data['verifier_key']}\n"
            check_signature(keys[-1], handover.encode(), b64decode(data["handover"]))
        if action in ("log.resume", "log.rotate") or (action, seq) == ("company.create", 1):
            keys.append(data["verifier_key"])
        if "text" in event and text and text.startswith(b'{"seq":%d,' % seq):
            require(sha256(text).hexdigest() == event["text"], f"the text of seq {seq} was changed")
            text = next(texts, None)
        elif "text" in event and not redacted:
            missing.add(seq)
        if action == "erasure.create":
            missing.difference_update(earlier for earlier in data["sequences"] if earlier < seq)

    require(str(seq) == size and not open_command, f"the events end at seq {seq}, the checkpoint at {size!a}")
    computed = reduce(lambda right, left: node(left, right), reversed(peaks))
    require(computed == b64decode(root, validate=True), "the events do not give the checkpoint's root")
    require(trusted in keys, "your key does not lead to this log's")
    check_note(note, keys[-1])
    require(not missing, f"the text of seq {min(missing, default=0)} is missing, and no erasure lists it")
    require(text is None, "there is a text record that no event names")
    return seq


def verify_proof(proof: str, text: str | None, key: str) -> tuple[int, str]:
    """Return the event's seq, and the event with its text, or raise."""
    head, checkpoint = proof.rstrip("\n").split("\n\n", 1)
    (header, extra, index, *path), note = head.split("\n"), checkpoint.split("\n")
    require(header == "c2sp.org/tlog-proof@v1", "this is no proof")
    require(key.startswith(f"{note[0]}+"), f"pass the key of {note[0]!a} with --key", CannotVerify)
    check_note(note, key)
    line = b64decode(extra.removeprefix("extra "), validate=True)
    event, computed = json.loads(line), sha256(b"\x00" + line).digest()
    require(event["v"] == 1, "unknown format version", CannotVerify)
    seq, place, last = event["seq"], int(index.removeprefix("index ")), int(note[1]) - 1
    require(
        0 <= place == seq - 1 <= last and event["company"] == epoch_of(key)[0], "the event is out of place"
    )
    for sibling in map(b64decode, path):  # RFC 9162, 2.1.3.2
        require(last, f"the path of event {seq} is too long")
        if place % 2 or place == last:
            computed = node(sibling, computed)
            while place and not place % 2:
                place, last = place // 2, last // 2
        else:
            computed = node(computed, sibling)
        place, last = place // 2, last // 2
    require(not last and computed == b64decode(note[2]), f"event {seq} is not under the checkpoint's root")
    require(
        text is None or sha256(text.encode()).hexdigest() == event.get("text"),
        f"the text of event {seq} was changed",
    )
    return seq, json.dumps({"event": event, "text": text and json.loads(text)})


def verify_file(path: Path, key: str) -> list[str]:
    """Return each event of a proof or of a receipt's page, or raise."""
    before, *evidence = whole(path).split(EVIDENCE)
    require(len(evidence) <= 1, "the page holds evidence twice")
    page = json.loads(evidence[0].split("</script>")[0]) if evidence else {"entries": [{"proof": before}]}
    found = [verify_proof(entry["proof"], entry.get("text"), key) for entry in page["entries"]]
    sequences = [seq for seq, _ in found]
    require(sequences == sorted(set(sequences)), "the page has an event twice, or out of order")
    require(not evidence or page["sequence"] in sequences, "the page lacks the event that it is about")
    return [shown for _, shown in found]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="the export, the proof or the page")
    parser.add_argument("--key", default="", help="the company's verifier key, or a file with it")
    parser.add_argument("--redacted", action="store_true", help="accept an export without texts.jsonl")
    arguments = parser.parse_args()
    try:
        key = (whole(Path(arguments.key)) if os.path.isfile(arguments.key) else arguments.key).strip()
        if arguments.path.is_file():
            events = verify_file(arguments.path, key)
            print("verified: these events, and nothing else in the file", *events, sep="\n")
        else:
            print(f"verified: {verify(arguments.path, key, arguments.redacted)} events")
    except (CannotVerify, OSError) as error:
        print(f"cannot verify: {error}")
        return 3
    except (InvalidSignature, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        print(f"broken: {str(error) or 'a signature is wrong'}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
