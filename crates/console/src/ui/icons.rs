//! Icons. Each stands beside words, so screen readers skip it.

use maud::{Markup, Render, html};

#[derive(Clone, Copy)]
pub(crate) enum Icon {
    Overview,
    Approvals,
    Agents,
    Access,
    People,
    Policy,
    Receipts,
    Settings,
    Onward,
    Back,
    Yes,
    No,
}

impl Render for Icon {
    fn render(&self) -> Markup {
        let outline = match self {
            Self::Overview => "M3 3h6v8H3zM3 14h6v3H3zM12 3h5v3h-5zM12 9h5v8h-5z",
            Self::Approvals => "M10 2.5a7.5 7.5 0 1 0 0 15a7.5 7.5 0 0 0 0-15M6.8 10.2l2.2 2.2 4.2-4.6",
            Self::Agents => {
                "M5 7h10a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V9a2 2 0 0 1 2-2M10 7V3H8M7.5 11v2M12.5 11v2"
            }
            Self::Access => "M4 9h12v8H4zM6.5 9V6.5a3.5 3.5 0 0 1 7 0V9M10 12v2",
            Self::People => "M10 3a3.2 3.2 0 1 0 0 6.4A3.2 3.2 0 0 0 10 3M3.5 17c.5-6 12.5-6 13 0",
            Self::Policy => "M10 2.5l6.5 2.5v5c0 4-3 6.5-6.5 7.5C6.5 16.5 3.5 14 3.5 10V5z",
            Self::Receipts => "M4.5 2.5h11v15l-2.75-1.5L10 17.5 7.25 16 4.5 17.5zM7.5 7h5M7.5 11h5",
            Self::Settings => "M3 6h14M3 14h14M7.5 3.5v5M12.5 11.5v5",
            Self::Onward => "M8 5l5 5-5 5",
            Self::Back => "M12 5l-5 5 5 5",
            Self::Yes => "M4.5 10.5l3.5 3.5 7.5-8",
            Self::No => "M5.5 5.5l9 9M14.5 5.5l-9 9",
        };
        html! { svg.icon viewBox="0 0 20 20" aria-hidden="true" { path d=(outline) {} } }
    }
}
