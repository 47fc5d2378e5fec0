//! The parts that pages are made of.

pub(crate) mod chart;
mod choices;
mod effects;
mod form;
pub(crate) mod frame;
mod icons;
mod names;
pub(crate) mod news;
mod parts;
pub(crate) mod switch;

pub(crate) use govledger_describe::markup::{exact, exact_json, hides_characters, shown};

pub(crate) use self::{
    choices::{Among, Choices},
    effects::{consequences, obstacle_badge, obstacle_in_words},
    form::{Form, danger, plain, primary},
    frame::View,
    icons::Icon,
    names::{LISTED, Names, avatar},
    parts::*,
};
