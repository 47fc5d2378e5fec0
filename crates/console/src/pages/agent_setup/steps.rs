//! The steps that connect an agent to this server. No command holds the token, which a shell would remember.

use serde_json::json;

use crate::pages::prelude::*;

/// `permissions` give the examples a tool and a target that the agent may use.
pub(in crate::pages) fn card(
    visit: &Visit,
    agent: &Agent,
    permissions: &[Delegation],
    is_coding: bool,
) -> Markup {
    let (profile, (tool, target)) = (profile(agent), example(permissions));
    let login = html! {
        p { "On the agent's machine, save its login. This asks for the token." }
        (command(&format!("govledger login --url {} --profile {profile}", quoted(&visit.origin))))
    };
    let hook = html! {
        (login)
        p { "In the project's folder, install the hook. Then start Claude Code there." }
        (command(&format!("govledger hook install --profile {profile} --project .")))
        p.hint { "For the other two, add " code { "--runtime codex --trust" } " or " code { "--runtime gemini --trust" } "." }
    };
    let gateway = html! {
        (login)
        p { "In your MCP client's settings, put the gateway before the server's command. This does so in Claude Code, for the files of the present folder." }
        (command(&format!(r#"claude mcp add files -- govledger --profile {profile} mcp --wrap -- npx -y @modelcontextprotocol/server-filesystem "$(pwd -P)""#)))
    };
    let script = format!(
        "from govledger import Guard\n\nguard = Guard(profile=\"{profile}\")\n\n@guard.tool(name={}, resource=\"target\")\n\
         def example(target: str) -> str:\n    return f\"allowed on {{target}}\"\n\nprint(example({}))",
        json!(tool),
        json!(target)
    );
    let python = html! {
        (login)
        p { "Install the package from govledger's checkout, into a virtual environment of Python 3.11 or later." }
        (command("pip install ./clients/python"))
        p { "Guard each tool. This one does nothing, and its call is recorded." }
        (command(&format!("python - <<'END'\n{script}\nEND")))
    };
    let (is_model, call) =
        (agent.kind == Kind::Model, json!({"session": "first-call", "tool": tool, "resource": target}));
    let curl = |path: &str| {
        format!(
            "curl -s {} \\\n  -H \"Authorization: Bearer $TOKEN\"",
            quoted(&format!("{}{path}", visit.origin))
        )
    };
    let http = html! {
        p { "Run this, and paste the token." }
        (command("read -rs TOKEN"))
        @if is_model {
            p { "Ask before each call, and run the tool only if the answer's status is " code { "authorized" } "." }
            (command(&format!("{} \\\n  -H 'Content-Type: application/json' \\\n  -d {}", curl("/api/tool-calls"), quoted(&call.to_string()))))
            p.hint {
                "Add " code { "amount" } " in the currency's smallest unit, and " code { "arguments" } ", where a call has them. If the answer's code is "
                code { "approval_required" } ", wait with " code { "GET /api/approvals/ID?wait=30" } ", and send the same call again."
            }
        } @else {
            p { "Send it with each request." }
            (command(&curl("/api/me")))
        }
        p.hint { a href="/openapi.json" { "OpenAPI" } " describes every route." }
    };
    let way = |title: &str, purpose: &str, is_open: bool, steps: Markup| {
        html! { details.part open[is_open] { summary { (title) span.quiet { " · " (purpose) } } div { (steps) } } }
    };
    let body = html! {
        @if is_model {
            p.quiet { "An agent is governed only once its runtime asks this server before each call. Choose the way that fits." }
            (way("The hook", "Claude Code, Codex or Gemini CLI", is_coding, hook))
            (way("The MCP gateway", "any MCP client and server", false, gateway))
            (way("Python", "functions, LangChain, LangGraph, the OpenAI Agents SDK", false, python))
        }
        (way("Plain HTTP", "any other program", !is_model, http))
    };
    crate::ui::card("Connect it", body)
}

fn command(text: &str) -> Markup {
    html! { pre.command { (text) } }
}

/// A name for the saved login. The end of the id keeps it from replacing a namesake's, or the owner's own.
fn profile(agent: &Agent) -> String {
    let name = agent.name.as_ref().map(Text::to_string).unwrap_or_default().to_lowercase();
    let words =
        Vec::from_iter(name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty()));
    let stem = if words.is_empty() { "agent".to_owned() } else { words.join("-") };
    format!("{stem:.24}-{:06x}", agent.id.0.as_u128() & 0xff_ffff)
}

/// A tool and a target inside one of the permissions. An agent can word a permission that it passes on, so what a
/// reader would miss in it stays out of a command.
fn example(permissions: &[Delegation]) -> (String, String) {
    let filled = |pattern: &str, word: &str| pattern.replace("**", "*").replace('*', word);
    let of_permission = |permission: &Delegation| {
        let tools = || permission.scopes.iter().filter(|scope| scope.can_name_a_tool());
        let scope = tools().find(|scope| scope.starts_with("tool:read")).or_else(|| tools().next())?;
        let tool =
            if scope.is_every_tool() { "read_file".to_owned() } else { filled(words::tool(scope), "file") };
        let target = permission
            .resources
            .iter()
            .flatten()
            .next()
            .map_or_else(|| "example".to_owned(), |it| filled(it, "example"));
        (!format!("{tool}{target}").contains(govledger_model::is_hidden)).then_some((tool, target))
    };
    permissions
        .iter()
        .find_map(of_permission)
        .unwrap_or_else(|| ("read_file".to_owned(), "example".to_owned()))
}

/// One word for a POSIX shell.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|it| it.is_ascii_alphanumeric() || "-_./:".contains(it));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
