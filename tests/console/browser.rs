//! A person at a browser, with a keyboard and no mouse.

use serde_json::{Value, json};

use super::driver::Driver;
use crate::harness::{Company, eventually};

pub(super) const BACKSPACE: &str = "\u{e003}";
const TAB: &str = "\u{e004}";
pub(super) const ENTER: &str = "\u{e007}";
const HOME: &str = "\u{e011}";
const DOWN: &str = "\u{e015}";
/// More than any page has stops.
const MOST_TABS: usize = 150;

pub(super) const DESKTOP: u32 = 1280;
pub(super) const PHONE: u32 = 360;

pub(super) struct Browser<'a> {
    company: &'a Company,
    pub(super) driver: Driver,
}

impl<'a> Browser<'a> {
    pub(super) fn new(company: &'a Company) -> Self {
        let browser = Self { company, driver: Driver::start() };
        browser.resize(DESKTOP);
        browser
    }

    /// Signed in with the token that has this name.
    #[track_caller]
    pub(super) fn of(company: &'a Company, name: &str) -> Self {
        let browser = Self::new(company);
        browser.open("").sign_in(name);
        browser
    }

    /// If the token has just stepped up, so does this sign-in, as if the person had given their code here.
    #[track_caller]
    pub(super) fn sign_in(&self, name: &str) -> &Self {
        self.sign_in_afresh(name);
        if self.company.has_stepped_up(name) {
            let step_up = "const key = await (await fetch('/console/account')).text();
                const form = {action: 'step-up', code: arguments[0], form_key: key.match(/form_key. value=.(\\w+)/)[1]};
                return (await fetch('/console/account', {method: 'POST', body: new URLSearchParams(form)})).status";
            assert_eq!(self.driver.run(step_up, json!([self.company.code(name)])).unwrap(), 200);
        }
        self
    }

    #[track_caller]
    pub(super) fn sign_in_afresh(&self, name: &str) -> &Self {
        self.fill("Your token", &self.company.token(name)).press("Sign in")
    }

    #[track_caller]
    pub(super) fn switch_to(&self, name: &str) -> &Self {
        self.press("Sign out").sign_in(name)
    }

    pub(super) fn resize(&self, width: u32) -> &Self {
        let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.driver.devtools("Emulation.setDeviceMetricsOverride", screen);
        self
    }

    /// A path below `/console`, in which `$name` is an id.
    #[track_caller]
    pub(super) fn open(&self, path: &str) -> &Self {
        self.visit(&self.company.expand(&format!("{}/console{path}", self.company.url)))
    }

    #[track_caller]
    pub(super) fn visit(&self, url: &str) -> &Self {
        self.driver.post("/url", json!({"url": url}));
        self.is_sound()
    }

    /// Follows a link or sends a form, and waits for the next page.
    #[track_caller]
    pub(super) fn press(&self, label: &str) -> &Self {
        self.reach(label).enter()
    }

    /// Presses Enter where the focus is, and waits for the next page.
    #[track_caller]
    pub(super) fn enter(&self) -> &Self {
        self.run("window.isLeft = true");
        self.driver.press_keys(ENTER);
        let has_arrived = "return !window.isLeft && document.readyState === 'complete'";
        eventually("the next page has loaded", || {
            self.driver.run(has_arrived, json!([])).is_ok_and(|answer| answer == true)
        });
        self.is_sound()
    }

    /// Presses a control that leads to no other page, such as the title of a folded form.
    #[track_caller]
    pub(super) fn unfold(&self, label: &str) -> &Self {
        self.reach(label).driver.press_keys(ENTER);
        self
    }

    /// Replaces what a field holds.
    #[track_caller]
    pub(super) fn fill(&self, label: &str, text: &str) -> &Self {
        self.reach(label).run("document.activeElement.select?.()");
        self.driver.press_keys(text);
        self
    }

    #[track_caller]
    pub(super) fn tick(&self, label: &str) -> &Self {
        self.fill(label, " ")
    }

    #[track_caller]
    pub(super) fn choose(&self, label: &str, option: &str) -> &Self {
        let options =
            self.reach(label).run("return [...document.activeElement.options].map((it) => it.text)");
        let index =
            options.as_array().unwrap().iter().position(|it| it.as_str().unwrap().starts_with(option));
        self.driver.press_keys(&(HOME.to_owned() + &DOWN.repeat(index.expect(option))));
        self
    }

    /// Types the next code of this person's authenticator.
    #[track_caller]
    pub(super) fn enter_code(&self, name: &str) -> &Self {
        self.fill("Code from your authenticator app", &self.company.code(name))
    }

    #[track_caller]
    pub(super) fn value(&self, label: &str) -> String {
        let value = self.driver.run("return arguments[0].value", json!([self.find(label)["control"]]));
        value.unwrap().as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(super) fn shows(&self, words: &str) -> &Self {
        let text = self.text();
        assert!(text.contains(words), "the page does not say `{words}`: {text}");
        self
    }

    #[track_caller]
    pub(super) fn lacks(&self, words: &str) -> &Self {
        let text = self.text();
        assert!(!text.contains(words), "the page says `{words}`: {text}");
        self
    }

    /// Waits for a page that is not loaded again.
    #[track_caller]
    pub(super) fn comes_to_show(&self, words: &str) -> &Self {
        eventually(&format!("the page says `{words}`"), || self.text().contains(words));
        self.is_sound()
    }

    /// Rests the mouse on a control.
    #[track_caller]
    pub(super) fn point_at(&self, label: &str) -> &Self {
        self.move_mouse(json!({"origin": self.find(label)["control"], "x": 0, "y": 0}))
    }

    pub(super) fn point_away(&self) -> &Self {
        self.move_mouse(json!({"x": 1, "y": 1}))
    }

    fn move_mouse(&self, mut to: Value) -> &Self {
        to["type"] = "pointerMove".into();
        self.driver
            .post("/actions", json!({"actions": [{"type": "pointer", "id": "mouse", "actions": [to]}]}));
        self
    }

    /// Whether a control can be pressed without scrolling.
    #[track_caller]
    pub(super) fn has_in_reach(&self, label: &str) -> bool {
        let is_on_top = "scrollTo(0, 0); const {x, y, width, height} = arguments[0].getBoundingClientRect();
            return document.elementFromPoint(x + width / 2, y + height / 2) === arguments[0]";
        self.driver.run(is_on_top, json!([self.find(label)["control"]])).unwrap() == true
    }

    /// What stands at a field that was refused.
    #[track_caller]
    pub(super) fn flaw(&self, label: &str) -> String {
        let flaw =
            "return arguments[0].ariaInvalid && arguments[0].parentNode.querySelector('.flaw').innerText";
        let flaw = self.driver.run(flaw, json!([self.find(label)["control"]])).unwrap();
        flaw.as_str().unwrap_or_else(|| panic!("`{label}` is not marked: {}", self.text())).to_owned()
    }

    /// The day that is so many days ahead, as it is typed into a date field.
    pub(super) fn day(&self, days_ahead: u64) -> String {
        let day = self.company.in_seconds(days_ahead * 86_400).to_string();
        [&day[5..7], &day[8..10], &day[..4]].concat()
    }

    /// All that can be read, on one line.
    pub(super) fn text(&self) -> String {
        self.run(r"return document.body.innerText.replace(/\s+/g, ' ')").as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(super) fn run(&self, script: &str) -> Value {
        self.driver.run(script, json!([])).expect(script)
    }

    /// What holds for every page: each control has a name, nothing is cut off, and the browser objects to nothing.
    #[track_caller]
    pub(super) fn is_sound(&self) -> &Self {
        let page = self.run("return location.pathname");
        let tree = self.driver.devtools("Accessibility.getFullAXTree", json!({}));
        let controls =
            ["button", "checkbox", "combobox", "Date", "DisclosureTriangle", "link", "searchbox", "textbox"];
        for node in tree["nodes"].as_array().unwrap() {
            let is_control = controls.iter().any(|role| node["role"]["value"] == *role);
            assert!(
                !is_control || node["name"]["value"] != "",
                "{page} has a control without a name: {node}"
            );
        }
        let ids = "const ids = [...document.querySelectorAll('[id]')].map((it) => it.id)";
        assert_eq!(
            self.run(&format!("{ids}; return ids.length - new Set(ids).size")),
            0,
            "{page} repeats an id"
        );
        let overflow = "return document.documentElement.scrollWidth - document.documentElement.clientWidth";
        assert_eq!(self.run(overflow), 0, "{page} scrolls sideways");
        // The status of a refused form is logged too, as a message of the network.
        let log = self.driver.post("/se/log", json!({"type": "browser"}));
        let objections: Vec<_> =
            log.as_array().unwrap().iter().filter(|it| it["source"] != "network").collect();
        assert!(objections.is_empty(), "{page}: {objections:?}");
        self
    }

    #[track_caller]
    fn find(&self, label: &str) -> Value {
        let control = self.driver.run(include_str!("find.js"), json!([label])).unwrap();
        assert!(!control.is_null(), "no control is labelled `{label}`: {}", self.text());
        control
    }

    /// Presses Tab until the control has the focus.
    #[track_caller]
    fn reach(&self, label: &str) -> &Self {
        let found = self.find(label);
        self.driver.press_keys(&TAB.repeat(found["tabs"].as_u64().unwrap() as usize));
        let control = json!([found["control"]]);
        for _ in 0..MOST_TABS {
            if self.driver.run("return arguments[0] === document.activeElement", control.clone()).unwrap()
                == true
            {
                return self;
            }
            self.driver.press_keys(TAB);
        }
        panic!("Tab never reaches `{label}`");
    }
}
