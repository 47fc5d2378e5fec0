#!/usr/bin/env python3
"""Verify a govledger export by reference/log-format.md: chain, tree, signatures and texts, but not the laws.

Needs Python 3.10 and `pip install cryptography`. Exit status: 0 verified, 1 broken, 3 cannot verify.
"""

import argparse
import json
import sys
from base64 import b64decode
from collections.abc import Iterator
from functools import reduce
from hashlib import sha256
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

LINE_BYTES = 2 << 20


class CannotVerify(Exception):
    """The input, a trusted key or knowledge of the version is missing."""


def require(holds: object, otherwise: str, error: type[Exception] = ValueError) -> None:
    if not holds:
        raise error(otherwise)


def lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(3 if file.read(3) == b"\xef\xbb\xbf" else 0)
        while line := file.readline(LINE_BYTES + 2):
            yield line.removesuffix(b"\n").removesuffix(b"\r")


def check_signature(key: str, message: bytes, signature: bytes) -> None:
    Ed25519PublicKey.from_public_bytes(b64decode(key.split("+", 2)[2])[1:]).verify(signature, message)


def epoch_of(key_or_origin: str) -> tuple[str, int]:
    company, epoch = key_or_origin.split("+")[0].split("/")[-2:]
    return company, int(epoch)


def node(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def verify(folder: Path, trusted: str, redacted: bool) -> int:
    """Return the number of events, or raise."""
    note = [line.decode() for line in lines(folder / "checkpoint")]
    require(note and (folder / "events.jsonl").stat().st_size, "a file is empty", CannotVerify)
    origin, size, root = signed = note[: note.index("")]
    company, epoch = epoch_of(origin)
    require(f"/{company}/" in trusted.split("+")[0], "pass this company's key with --key", CannotVerify)
    require(epoch_of(trusted)[1] <= epoch, "the --key is of a later epoch than the export", CannotVerify)
    require(len(set(note)) == len(note), "a line of the checkpoint is repeated")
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

        if action == "log.resume":
            old, new = epoch_of(keys[-1]), epoch_of(data["verifier_key"])
            require(new[0] == company and old < new, f"seq {seq} begins no later epoch")
            handover = f"govledger/handover/v1\n{keys[-1]}\n{data['verifier_key']}\n"
            check_signature(keys[-1], handover.encode(), b64decode(data["handover"]))
        if action == "log.resume" or (action, seq) == ("company.create", 1):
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
    require(trusted in keys and keys[-1].startswith(f"{origin}+"), "your key does not lead to this log's")
    key_id = bytes.fromhex(keys[-1].split("+")[1])
    named = (b64decode(line.split(" ")[2], validate=True) for line in note if line.startswith(f"— {origin} "))
    signature = next((blob[4:] for blob in named if blob[:4] == key_id), b"")
    check_signature(keys[-1], "".join(f"{line}\n" for line in signed).encode(), signature)
    require(not missing, f"the text of seq {min(missing, default=0)} is missing, and no erasure lists it")
    require(text is None, "there is a text record that no event names")
    return seq


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the export")
    parser.add_argument("--key", default="", help="the company's verifier key")
    parser.add_argument("--redacted", action="store_true", help="accept an export without texts.jsonl")
    arguments = parser.parse_args()
    try:
        print(f"verified: {verify(arguments.folder, arguments.key.strip(), arguments.redacted)} events")
    except (CannotVerify, OSError) as error:
        print(f"cannot verify: {error}")
        return 3
    except (InvalidSignature, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        print(f"broken: {str(error) or 'a signature is wrong'}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
