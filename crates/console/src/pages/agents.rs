//! The list of agents, and why each that is suspended is so.

use super::{agent, bulk, prelude::*};

pub(super) const NEW_PATH: &str = "/console/agents/new";

pub(crate) async fn show(visit: &Visit) -> Result<View> {
    let shown_kind = visit.query.get("show");
    let filter = AgentFilter {
        kind: Some(if shown_kind == Some("services") { Kind::Service } else { Kind::Model }),
        suspended: (shown_kind == Some("suspended")).then_some(true),
        billing_mode: (shown_kind == Some("personal")).then_some(BillingMode::Personal),
        owner_id: (shown_kind == Some("mine")).then_some(visit.me.principal.id),
        q: visit.query.optional("q")?,
        ..Default::default()
    };
    let page = visit.reading.agents(&visit.paging("cursor", Order::Asc), &filter).await?;
    let if_none = match shown_kind.is_some() || filter.q.is_some() {
        true => html! { "No agent matches." },
        false if visit.is_owner_or_admin() => html! { "There are no agents yet." },
        false => html! { "There are no agents yet that you can see." },
    };
    let list = visit.list("cursor", entries(visit, &page.items, None).await?, &page.next_cursor, if_none);
    let (form, attention) = (visit.query_form(), visit.reading.attention(0).await?);
    let kinds = [
        ("", "AI agents"),
        ("suspended", "Suspended"),
        ("mine", "Those I answer for"),
        ("personal", "On a personal subscription"),
        ("services", "Services"),
    ];
    let body = html! {
        form.filters role="search" { (form.search("Name")) (form.select("show", "Show", kinds)) (plain("Search")) }
        (region("list", html! {
            @if attention.flagged > 1 && visit.is_owner() && filter.suspended.is_some() {
                p.links { a href=(bulk::flags::PATH) { "Lift several flags at once" } }
            }
            div.card { (list) }
        }))
    };
    let lead = match attention.models {
        0 | 1 => "Every agent has one person who answers for it.".to_owned(),
        models => format!("{}, each with one person who answers for it.", words::count(models, "AI agent")),
    };
    let lead = html! { span { (lead) } @if visit.is_owner() { a.button.primary href=(NEW_PATH) { "Add an agent" } } };
    Ok(View::new("Agents", lead, body).following(Follows::Feed))
}

/// Agents as rows, which name who answers for them unless the page is that person's.
pub(super) async fn entries(
    visit: &Visit,
    agents: &[Agent],
    page_of: Option<PrincipalId>,
) -> Result<Vec<Markup>> {
    let mut suspensions = Vec::new();
    for agent in agents {
        suspensions.push(if agent.suspended {
            Some(visit.reading.suspension(agent.id).await?)
        } else {
            None
        });
    }
    let names = visit.names(&(Vec::from_iter(agents.iter().map(|it| it.owner_id)), &suspensions)).await?;
    let entry = |(agent, suspension): (&Agent, &Option<Suspension>)| {
        let detail = html! {
            @if let Some(owner) = agent.owner_id.filter(|_| agent.owner_id != page_of) {
                (names.of(owner))
                @if agent.warnings.contains(&Warning::OwnerInactive) { " has left" } @else { " answers for it" }
            }
            @if let Some(suspension) = suspension { div.why { (agent::why_suspended(visit, suspension, &names)) } }
        };
        row_to(
            agent::address(agent.id),
            html! { (avatar(agent.id, agent.name.as_ref())) strong { (shown(&agent.name)) } },
            detail,
            agent::badges(agent),
        )
    };
    Ok(agents.iter().zip(&suspensions).map(entry).collect())
}
