"""What a decision costs under a large policy, and for a name that is made to slow matching down."""

from dataclasses import dataclass
from typing import Any

from .company import Agent, Company, found
from .growth import compare, latency_ms
from .load import CONNECTIONS, Load, Request
from .processes import require
from .product import Installation, Server
from .report import PolicyGrowth, Row
from .setting import Setting

Rule = dict[str, object]
EVALUATION = "/access/v1/evaluation"
SHORT_NAME_CHARS = 6_000


@dataclass(frozen=True)
class Call:
    tool: str
    resource: str
    arguments: dict[str, object]

    def recorded(self, agent: Agent) -> Request:
        body = {"session": "bench", "tool": self.tool, "resource": self.resource, "arguments": self.arguments}
        return Request("/api/tool-calls", agent.token, body)

    def asked(self, agent: Agent) -> Request:
        body = {
            "subject": {"type": "agent", "id": agent.id},
            "action": {"name": f"tool:{self.tool}", "properties": {"arguments": self.arguments}},
            "resource": {"type": "resource", "id": self.resource},
        }
        return Request(EVALUATION, agent.token, body)


def rule(tool: str, mode: str, **members: object) -> Rule:
    return {"action": f"tool:{tool}", "class": "write", "mode": mode, **members}


NEVER_REACHED = [{"calls": 10**12, "per": "day"}, {"amount": 10**12, "per": "month"}]
# These decide the calls below in both policies.
DECIDING = [
    rule("read_*", "allow"),
    rule("*", "deny", resource="/secrets/*", final=True),
    rule("*", "deny", resource="*.pem"),
    rule("write_file", "allow", resource="/work/*"),
    rule("write_file", "approval", resource="/work/prod/*"),
    rule("fetch", "allow", resource="https://*.example.com/*"),
    rule("send_email", "approval"),
    rule("send_email", "allow", when=[{"argument": "/to", "domains": ["example.com"]}]),
    rule("refund", "allow", amount_from="/cents", approval_above=5_000, limits=NEVER_REACHED),
    rule("shell", "allow", resource="git status *"),
]
ALLOWED = [
    Call("read_file", "/data/shared/guide.md", {"path": "/data/shared/guide.md", "lines": 200}),
    Call("write_file", "/work/src/main.rs", {"path": "/work/src/main.rs", "content": "fn main() {}\n"}),
    Call("fetch", "https://api.example.com/v1/orders", {"url": "https://api.example.com/v1/orders"}),
    Call("send_email", "outbox", {"to": "kim@example.com", "subject": "Your report"}),
    Call("refund", "order/1042", {"customer": "customer-new", "cents": 1_200}),
    Call("shell", "git status --short", {"command": "git status --short"}),
]
REFUSED = [
    Call("read_file", "/secrets/key", {}),
    Call("read_file", "/data/shared/server.pem", {}),
    Call("write_file", "/work/prod/app.conf", {}),
    Call("fetch", "https://elsewhere.test/", {}),
    Call("send_email", "outbox", {"to": "kim@elsewhere.test"}),
    Call("refund", "order/1042", {"customer": "customer-new", "cents": 9_000}),
]


def bystander(n: int, agents: list[Agent]) -> Rule:
    """A rule that matches none of the calls. Most are for the same tools, and some for the same agents."""
    agent = agents[n // 10 % len(agents)].id
    return [
        rule(f"job_{n}", "allow", agent_id=agent),
        rule(f"mcp__server{n}__*", "approval"),
        rule("read_file", "deny", resource=f"/data/tenant{n}/*"),
        rule("read_file", "allow", resource=f"/home/user{n}/*", agent_id=agent, limits=NEVER_REACHED),
        rule("write_file", "approval", resource=f"*.format{n}"),
        rule("*", "deny", resource=f"/work/vault{n}/**/*.key"),
        rule("fetch", "allow", resource=f"https://api.partner{n}.com/*"),
        rule("refund", "deny", when=[{"argument": "/customer", "equals": f"customer-{n}"}]),
        rule("send_email", "allow", when=[{"argument": "/to", "domains": [f"partner{n}.com"]}]),
        rule("shell", "approval", resource=f"deploy service{n} *"),
    ][n % 10]


def put(server: Server, company: Company, rules: list[Rule]) -> None:
    server.text(Request("/api/policies", company.token, {"rules": rules}), "PUT")


def deciders(server: Server, company: Company) -> list[Any]:
    """The outcome of each call, with the ids of the rules that decide it."""
    agent = company.agents[0]
    allowed = [server.ask(call.recorded(agent))["rule_ids"] for call in ALLOWED]
    refused = [server.ask(call.asked(agent))["context"] for call in REFUSED]
    return allowed + [(it["code"], it.get("rule_ids")) for it in refused]


def policy(setting: Setting) -> list[Row]:
    small = Installation(setting.binary, setting.folder / "few-rules")
    with small.serve() as server:
        company = found(server, small.root_token(), 1, max(setting.sizes.agents // 100, 2), 0)
        every_tool = (
            {"principal_id": it.id, "scopes": ["tool:*"], "reason": "bench"} for it in company.agents
        )
        server.ask_all(Request("/api/delegations", company.token, body) for body in every_tool)
        put(server, company, DECIDING)
        company.open_sessions(server)
    large = small.copy(setting.folder / "many-rules")
    with small.serve() as few, large.serve() as many:
        more = [bystander(n, company.agents) for n in range(setting.sizes.rules - len(DECIDING))]
        put(many, company, DECIDING + more)
        require(deciders(few, company) == deciders(many, company), "other rules decide in the large policy")
        rows = many_rules(setting, company, [few, many])
        setting.require_clean_audit(large, many, company)
        return rows + hostile_names(setting, company, few)


def many_rules(setting: Setting, company: Company, servers: list[Server]) -> list[Row]:
    agents, folder = company.agents, setting.folder
    calls = Load(folder, [call.recorded(agent) for agent in agents for call in ALLOWED], 201)
    pairs = [call for pair in zip(ALLOWED, REFUSED, strict=True) for call in pair]
    questions = Load(folder, [call.asked(agent) for agent in agents for call in pairs], 200)

    def call_us(server: Server) -> float:
        return 1e6 / setting.record(server, company, calls).per_second

    def question_us(server: Server) -> float:
        served = questions.run(server.port, setting.sizes.seconds)
        is_half = abs(2 * served.denials - served.count) <= 2 * CONNECTIONS
        require(is_half, f"{served.denials} of {served.count} were denials")
        return 1e6 / served.per_second

    sizes = f"under {len(DECIDING)} and {setting.sizes.rules:,} rules"
    return [
        PolicyGrowth(**vars(compare(setting, f"{what}, {sizes}", "µs", 1.2, servers, measure)))
        for what, measure in (("A recorded tool call", call_us), ("An AuthZEN decision", question_us))
    ]


def hostile_names(setting: Setting, company: Company, server: Server) -> list[Row]:
    """Each pattern has 20 stars, and fits the name everywhere but at its own end. That makes a search backtrack."""
    rows: list[Row] = []
    for what, unit in (("`aaaa…`", "aa"), ("`/a/a/a…`", "/a")):
        pattern = "a" + f"*{unit * 20}" * 19 + "b*"
        # The first is read narrowly and the second widely. Neither matches, so the third decides.
        hostile = [rule("scan", mode, resource=pattern) for mode in ("allow", "deny")]
        put(server, company, [*hostile, rule("scan", "allow")])
        sides = []
        for length in (SHORT_NAME_CHARS, 10 * SHORT_NAME_CHARS):
            question = Call("scan", unit * (length // len(unit)), {}).asked(company.agents[0])
            require(server.ask(question)["decision"], "a hostile pattern matched")
            sides.append((server, Load(setting.folder, [question], 200)))
        title = f"20 stars against {what} of {SHORT_NAME_CHARS:,} and {10 * SHORT_NAME_CHARS:,} characters"
        rows.append(PolicyGrowth(**vars(compare(setting, title, "ms", 12, sides, latency_ms))))
    return rows
