"""Checks each passkey's signature on a decision in an export with py_webauthn, and prints the keys' algorithms.

Usage: verify_assertions.py EVENTS_FILE ORIGIN
"""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import cbor2
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_der_public_key
from webauthn import base64url_to_bytes, verify_authentication_response
from webauthn.helpers import bytes_to_base64url
from webauthn.helpers.exceptions import InvalidAuthenticationResponse


def cose(der: bytes) -> dict[int, Any]:
    """The library takes a key as COSE, and the log holds a SubjectPublicKeyInfo."""
    key = load_der_public_key(der)
    if isinstance(key, ec.EllipticCurvePublicKey):
        point = key.public_numbers()
        return {1: 2, 3: -7, -1: 1, -2: point.x.to_bytes(32, "big"), -3: point.y.to_bytes(32, "big")}
    if isinstance(key, ed25519.Ed25519PublicKey):
        return {1: 1, 3: -8, -1: 6, -2: key.public_bytes_raw()}
    assert isinstance(key, rsa.RSAPublicKey)
    numbers = key.public_numbers()
    return {1: 3, 3: -257, -1: numbers.n.to_bytes(key.key_size // 8, "big"), -2: numbers.e.to_bytes(3, "big")}


def is_accepted(passkey: dict[str, str], statement: str, assertion: dict[str, str]) -> bool:
    response = {
        "authenticatorData": assertion["authenticator_data"],
        "clientDataJSON": assertion["client_data_json"],
        "signature": assertion["signature"],
    }
    name = passkey["credential_id"]
    try:
        verify_authentication_response(
            credential={"id": name, "rawId": name, "type": "public-key", "response": response},
            expected_challenge=hashlib.sha256(statement.encode()).digest(),
            expected_rp_id=passkey["rp_id"],
            expected_origin=sys.argv[2],
            credential_public_key=cbor2.dumps(cose(base64url_to_bytes(passkey["public_key"]))),
            credential_current_sign_count=0,
            require_user_verification=True,
        )
    except InvalidAuthenticationResponse:
        return False
    return True


passkeys = {}
algorithms = []
for line in Path(sys.argv[1]).read_text().splitlines():
    event = json.loads(line)
    data = event.get("data", {})
    if "signature" not in data:
        continue
    key, statement, assertion = (data["signature"][name] for name in ("key", "statement", "webauthn"))
    if "public_key" in data:
        passkeys[key] = data["public_key"]["passkey"]
    elif event["action"] in ("approval.decide", "agent.lift"):
        passkey = passkeys[key]
        assert is_accepted(passkey, statement, assertion)
        assert not is_accepted(passkey, statement.replace("subject", "object"), assertion)
        recounted = bytes_to_base64url(base64url_to_bytes(assertion["authenticator_data"])[:-1] + b"\xff")
        assert not is_accepted(passkey, statement, {**assertion, "authenticator_data": recounted})
        algorithms.append(cose(base64url_to_bytes(passkey["public_key"]))[3])
print(json.dumps(algorithms))
