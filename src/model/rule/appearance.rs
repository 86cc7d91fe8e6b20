//! The colours, names and icons of a rule's states: those of its file, or else its family's.

use std::collections::BTreeMap;

use super::{Rule, StateMeaning};

/// A colour in sRGB.
pub type Rgb = [u8; 3];

/// The colour that is written `0xRRGGBB`.
pub const fn rgb(hex: u32) -> Rgb {
    [(hex >> 16) as u8, (hex >> 8) as u8, hex as u8]
}

/// What a `.rule` file says of how its states look.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Appearance {
    /// The colour of each state for which the file gives one. Any other state takes its colour from the gradient, or
    /// else from the defaults of the rule's family.
    pub colours: BTreeMap<u8, Rgb>,
    /// The colours of state 1 and of the last state. States with no colour of their own are blended between the two.
    pub gradient: Option<[Rgb; 2]>,
    /// The name of each state that the file names.
    pub names: BTreeMap<u8, String>,
    /// The icon of each state, from state 1 on. The last icon also serves for all later states.
    pub icons: Vec<StateIcon>,
}

/// A small square picture for a state. Black is transparent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateIcon {
    /// The icon's width, which is also its height, in pixels.
    pub side: usize,
    /// The icon's pixels, row by row from the top left.
    pub pixels: Vec<Rgb>,
    /// Whether the icon is greyscale, and so is to be tinted with the state's own colour.
    pub is_grey: bool,
}

/// The name and the colour of one state of a History rule, such as LifeHistory.
struct MarkState {
    name: &'static str,
    colour: Rgb,
}

/// The seven states of History rules, in their customary colours. They are also the first seven states of Super rules.
const MARKS: [MarkState; 7] = [
    MarkState { name: "off", colour: rgb(0x0d1117) },
    MarkState { name: "on", colour: rgb(0x3df26b) },
    MarkState { name: "was on", colour: rgb(0x1f3a9e) },
    MarkState { name: "marked, on", colour: rgb(0xe4ffe4) },
    MarkState { name: "marked, off", colour: rgb(0xf03c3c) },
    MarkState { name: "started on", colour: rgb(0xffe84a) },
    MarkState { name: "boundary", colour: rgb(0x787878) },
];

/// The colour of a live cell, under a rule that has dying states.
const LIVE_BEFORE_DECAY: Rgb = rgb(0xfff3b0);

/// The colours of the first and of the last dying state.
const DECAY_GRADIENT: [Rgb; 2] = [rgb(0xf0623c), rgb(0x46257a)];

/// The colour that is `step` / `steps` of the way from the colour `from` to the colour `to`.
fn between([from, to]: [Rgb; 2], step: usize, steps: usize) -> Rgb {
    let steps = steps.max(1);
    [0, 1, 2].map(|at| ((usize::from(from[at]) * (steps - step) + usize::from(to[at]) * step) / steps) as u8)
}

/// Colour `number` of a series whose hues stay far apart however many are taken, as each is a golden angle further on.
fn distinct(number: usize) -> Rgb {
    let hue = (0.47 + number as f32 * 0.381_966).fract() * 6.0;
    [0.0, 4.0, 2.0].map(|turn: f32| (70.0 + 185.0 * (((hue + turn) % 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0)) as u8)
}

impl Rule {
    /// The colours, names and icons from the rule's `.rule` file, if it has a file.
    fn appearance(&self) -> Option<&Appearance> {
        self.file().map(|file| &file.appearance)
    }

    /// The colour of each state.
    pub fn colours(&self) -> Vec<Rgb> {
        (0..self.states()).map(|state| self.state_colour(state)).collect()
    }

    /// The colour of `state`: the colour or gradient from the rule's file, or else the default of the rule's family.
    fn state_colour(&self, state: usize) -> Rgb {
        // `MARKS` lists the seven states of History rules, which annotate live and dead cells, and `has_marks` means a
        // History or Super rule. `decays` means that state 1 is live and higher states are dying.
        if let Some(&given) = self.appearance().and_then(|appearance| appearance.colours.get(&(state as u8))) {
            return given;
        }
        if state == 0 {
            return MARKS[0].colour;
        }
        if let Some(ends) = self.appearance().and_then(|appearance| appearance.gradient) {
            return between(ends, state - 1, self.states() - 2);
        }
        if self.decays() && self.states() > 2 && state == 1 {
            LIVE_BEFORE_DECAY
        } else if self.decays() && state > 1 {
            between(DECAY_GRADIENT, state - 2, self.states() - 3)
        } else if self.has_marks() && state < MARKS.len() {
            MARKS[state].colour
        } else if self.is_live(state as u8) {
            distinct(state - 1)
        } else {
            // Dim the colour of a state that does not count as live.
            distinct(state - 1).map(|channel| channel / 5 * 2)
        }
    }

    /// The name of `state`, from the rule's file or else from its family. `None` if the state has no name.
    pub fn state_name(&self, state: u8) -> Option<&str> {
        // `Marks` means a History or Super rule, whose extra states annotate live and dead cells. `MARKS` names the
        // first seven, and the rest are Super's labels.
        let given = self.appearance().and_then(|appearance| appearance.names.get(&state));
        let state = usize::from(state);
        given.map(String::as_str).or(match self.state_meaning() {
            StateMeaning::Arbitrary => None,
            StateMeaning::Marks if state < MARKS.len() => Some(MARKS[state].name),
            StateMeaning::Marks => Some(["label, off", "label, on"][state % 2]),
            StateMeaning::DeadOrLive | StateMeaning::Decay => Some(["dead", "live", "dying"][state.min(2)]),
        })
    }

    /// The icon for `state`. `None` for state 0, and for every state if the rule's file gives no icons.
    pub fn icon(&self, state: u8) -> Option<&StateIcon> {
        let icons = &self.appearance()?.icons;
        icons.get(usize::from(state.checked_sub(1)?)).or(icons.last())
    }
}
