"""Aims Schemathesis at things that exist, so that its requests get past 400, 401 and 404 to the rules."""

import json
import os
import random
import re

import requests
import schemathesis
from hypothesis import strategies

SCENE = json.loads(os.environ["SCENE"])
UUID = re.compile(r"(\w+:)?[0-9a-f-]{36}", re.IGNORECASE)
# The members that name an id, by the collection that it is from. Any other names a principal.
COLLECTIONS = {
    "approval_id": "approvals",
    "channel_id": "channels",
    "flag_id": "flags",
    "parent_id": "delegations",
    "run_id": "runs",
    "space_id": "spaces",
    "task_id": "tasks",
}
ENVELOPE = ["subject_digest", "request_digest", "presentation_digest", "presentation_revision"]
CALLERS = [
    (r"^/api/company/", "root"),
    (r"/tool-calls$|/heartbeat$|/consume$", "scout"),
    (r"/run-capabilities/authorize$", "capability"),
    (r"/accept$|/reject$", "sam"),
]
# Carried out, these would lock the callers out of all that follows.
ALWAYS_REHEARSED = re.compile(r"/(suspensions|settings|policies|rules/\{id\}|resume|owners|finish)$")
# Carried out each time, these would use up what later requests need.
OFTEN_REHEARSED = re.compile(
    r"^DELETE|^PATCH|/(deprovision|revoke|accept|reject|cancel|force-assign|decision)$"
)
# Optional members and parameters that are nearly always refused when they are random.
UNLIKELY = ["approval_id", "cursor", "effective_at", "expires_at", "Idempotency-Key", "resolve_i1"]
USUAL_TEXT = {
    "currency": r"[A-Z]{3}",
    "label": r"\w[\w ]*",
    "name": r"[!-)+-~]+",
    "pattern": r"tool:[a-z]*\*",
    "reason": r"\w[\w ]*",
    "resource": r"[^\x00]+",
}

dice = random.Random(1)
session = requests.Session()
session.trust_env = False

for name, pattern in USUAL_TEXT.items():
    schemathesis.openapi.format(
        name, strategies.from_regex(pattern, fullmatch=True) | strategies.text(min_size=1)
    )


def bearer(name):
    return f"Bearer {SCENE['tokens'][name]}"


def read(path, caller="morgan"):
    return session.get(SCENE["url"] + path, headers={"Authorization": bearer(caller)})


def pick(collection, may_harm):
    """One of the first few things in the collection. Those were made by hand, and are in a useful state."""
    if collection == "companies":
        return read("/api/company/companies", "root").json()["items"][0]
    if collection == "rules":
        return dice.choice(read("/api/policies").json()["rules"])
    answer = read(f"/api/{collection}?limit=12")
    assert answer.ok, answer.text
    items = answer.json()["items"]
    items = [item for item in items if not (may_harm and item["id"] in SCENE["spared"])]
    return dice.choice([item for item in items if item.get("status") == "pending"] or items)


def collection_of(name, members):
    kind = members.get(name.removesuffix("_id") + "_kind")
    return f"{kind}s" if kind in ("group", "space", "channel") else COLLECTIONS.get(name, "agents")


def aimed(value, collection, may_harm):
    if isinstance(value, dict):
        return {name: aimed(item, collection_of(name, value), may_harm) for name, item in value.items()}
    if isinstance(value, list):
        return [aimed(item, collection, may_harm) for item in value]
    if isinstance(value, str) and UUID.fullmatch(value) and dice.random() < 0.95:
        return pick(collection, may_harm)["id"]
    return value


def aim_path(case, may_harm):
    ids = case.path_parameters
    for collection, name in re.findall(r"((?:work-packages/)?[\w-]+)/\{(\w+)\}", case.path):
        if collection == "transfer":
            transfer = pick("transfers", may_harm)
            ids.update(id=transfer["agent_id"], transfer_id=transfer["id"])
        elif dice.random() < 0.9:
            ids[name] = pick("agents" if collection == "members" else collection, may_harm)["id"]


def make_plausible(case):
    """Mends what a schema cannot say, such as which members go together."""
    body = case.body if isinstance(case.body, dict) else {}
    for part in case.query, case.headers, body:
        for name in UNLIKELY:
            part.pop(name, None)
    if "If-Match" in case.headers:
        target = re.match(r"/api/[\w-]+/[^/]*|", case.formatted_path)[0]
        case.headers["If-Match"] = read(target).headers.get("ETag", "*")
    if body.get("target_kind") in ("space", "channel"):
        body["target_id"] = pick(collection_of("target_id", body), may_harm=False)["id"]
    if case.operation.label == "POST /api/work-packages/principal-tokens":
        case.body = {"principal_id": pick("agents", may_harm=False)["id"], "kind": body.get("kind")}
    if case.path.endswith("/decision"):
        approval = read(case.formatted_path.removesuffix("/decision")).json()
        body.update({name: approval[name] for name in ENVELOPE if name in approval})


@schemathesis.hook
def before_call(context, case, kwargs):
    may_harm = case.method.upper() != "GET"
    aim_path(case, may_harm)
    case.body = aimed(case.body, "agents", may_harm)
    case.query = dict(case.query or {})
    if "wait" in case.query:
        case.query["wait"] = 0
    is_rehearsed = OFTEN_REHEARSED.search(case.operation.label) and dice.random() < 0.8
    # Schemathesis also tries ids that it has seen in answers.
    is_rehearsed = is_rehearsed or any(it in SCENE["spared"] for it in (case.path_parameters or {}).values())
    if may_harm and (is_rehearsed or ALWAYS_REHEARSED.search(case.path)):
        case.query["dry_run"] = "true"
    if dice.random() < 0.7:
        make_plausible(case)


@schemathesis.hook
def after_call(context, case, response):
    with open("answers.jsonl", "a") as answers:
        print(json.dumps([case.operation.label, response.status_code]), file=answers)


@schemathesis.auth(refresh_interval=None)
class Callers:
    def get(self, case, context):
        return next((name for pattern, name in CALLERS if re.search(pattern, case.path)), "morgan")

    def set(self, case, name, context):
        case.headers["Authorization"] = bearer(name)
