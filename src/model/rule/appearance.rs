//! The colours, names and icons of a rule's states: those of its file, or else its family's.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{Family, Rule, StateMeaning};

/// A colour in sRGB.
pub type Rgb = [u8; 3];

/// The colour that is written `0xRRGGBB`.
pub const fn rgb(hex: u32) -> Rgb {
    [(hex >> 16) as u8, (hex >> 8) as u8, hex as u8]
}

/// How a rule's states look, as its `.rule` file or its family says.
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

impl StateIcon {
    /// An icon that takes its state's colour wherever `is_inked(x, y)` is true. `x` runs to the right and `y` down,
    /// each from −1 to 1.
    pub fn drawn(is_inked: impl Fn(f32, f32) -> bool) -> Self {
        /// The side of Golly's largest icons.
        const SIDE: usize = 31;
        let place = |at: usize| (2 * at + 1) as f32 / SIDE as f32 - 1.0;
        let pixel = |at: usize| [255 * u8::from(is_inked(place(at % SIDE), place(at / SIDE))); 3];
        Self { side: SIDE, pixels: (0..SIDE * SIDE).map(pixel).collect(), is_grey: true }
    }
}

/// The name and the colour of one state of a family.
struct NamedColour {
    name: &'static str,
    colour: Rgb,
}

/// The seven states of History rules, in their customary colours. They are also the first seven states of Super rules.
const MARKS: [NamedColour; 7] = [
    NamedColour { name: "off", colour: rgb(0x0d1117) },
    NamedColour { name: "on", colour: rgb(0x3df26b) },
    NamedColour { name: "was on", colour: rgb(0x1f3a9e) },
    NamedColour { name: "marked, on", colour: rgb(0xe4ffe4) },
    NamedColour { name: "marked, off", colour: rgb(0xf03c3c) },
    NamedColour { name: "started on", colour: rgb(0xffe84a) },
    NamedColour { name: "boundary", colour: rgb(0x787878) },
];

/// The states of Investigator rules. Each pair shares a hue, and the one that counts as live is the brighter.
const INVESTIGATOR: [NamedColour; 21] = [
    NamedColour { name: "off", colour: rgb(0x0d1117) },
    NamedColour { name: "on", colour: rgb(0x3df26b) },
    NamedColour { name: "killer, on", colour: rgb(0xff5a5a) },
    NamedColour { name: "killer, off", colour: rgb(0x9c2424) },
    NamedColour { name: "fixed, on", colour: rgb(0xf0f0f0) },
    NamedColour { name: "fixed, off", colour: rgb(0x585f6a) },
    NamedColour { name: "blinking killer, on", colour: rgb(0xff78d2) },
    NamedColour { name: "blinking killer, off", colour: rgb(0x94306f) },
    NamedColour { name: "seed, on", colour: rgb(0xffe84a) },
    NamedColour { name: "seed, off", colour: rgb(0x94821c) },
    NamedColour { name: "blinker, on", colour: rgb(0x64d2ff) },
    NamedColour { name: "blinker, off", colour: rgb(0x24688c) },
    NamedColour { name: "blinking seed, on", colour: rgb(0xffa040) },
    NamedColour { name: "blinking seed, off", colour: rgb(0x96561a) },
    NamedColour { name: "inverter", colour: rgb(0x6a5cff) },
    NamedColour { name: "catalyst", colour: rgb(0xb4c8a0) },
    NamedColour { name: "killing catalyst", colour: rgb(0xb48c82) },
    NamedColour { name: "on for births", colour: rgb(0x40e8d0) },
    NamedColour { name: "on for survival", colour: rgb(0x1c8478) },
    NamedColour { name: "blinker, on for births", colour: rgb(0xc8a0ff) },
    NamedColour { name: "blinker, on for survival", colour: rgb(0x68489c) },
];

fn investigator() -> Appearance {
    let mut appearance = Appearance::default();
    for (state, NamedColour { name, colour }) in (0..).zip(INVESTIGATOR) {
        appearance.names.insert(state, name.into());
        appearance.colours.insert(state, colour);
    }
    appearance
}

/// The states of partitioned rules. Each is named by the ways in which its parts will travel, and mixes their colours.
fn partitioned() -> Appearance {
    const PARTS: [NamedColour; 4] = [
        NamedColour { name: "south", colour: rgb(0xd03c3c) },
        NamedColour { name: "west", colour: rgb(0x30b848) },
        NamedColour { name: "north", colour: rgb(0x3c64e0) },
        NamedColour { name: "east", colour: rgb(0xd8b020) },
    ];
    let mut appearance = Appearance::default();
    appearance.names.insert(0, "empty".into());
    for state in 1..16u8 {
        let parts: Vec<&NamedColour> = crate::ones(state.into()).map(|bit| &PARTS[bit]).collect();
        appearance.names.insert(state, parts.iter().map(|part| part.name).collect::<Vec<_>>().join(", "));
        // The more parts, the lighter the colour.
        let mean = |at: usize| parts.iter().map(|part| usize::from(part.colour[at])).sum::<usize>() / parts.len();
        appearance.colours.insert(state, between([[0, 1, 2].map(|at| mean(at) as u8), [255; 3]], parts.len() - 1, 4));
    }
    appearance
}

/// The colour of a live cell, under a rule that has dying states.
const LIVE_BEFORE_DECAY: Rgb = rgb(0xfff3b0);

/// The colours of the first and of the last dying state.
const DECAY_GRADIENT: [Rgb; 2] = [rgb(0xf0623c), rgb(0x46257a)];

/// The colour that is `step` / `steps` of the way from the colour `from` to the colour `to`.
fn between([from, to]: [Rgb; 2], step: usize, steps: usize) -> Rgb {
    let steps = steps.max(1);
    [0, 1, 2].map(|at| ((usize::from(from[at]) * (steps - step) + usize::from(to[at]) * step) / steps) as u8)
}

/// The colour of the live `state` in a gradient over a rule of so many `states`, rounded as Golly rounds it.
#[doc(hidden)]
pub fn gradient_colour([first, last]: [Rgb; 2], state: usize, states: usize) -> Rgb {
    let steps = (states - 2).max(1) as f64;
    [0, 1, 2].map(|channel| {
        let rise = (f64::from(last[channel]) - f64::from(first[channel])) / steps;
        (f64::from(first[channel]) + (state - 1) as f64 * rise).round() as u8
    })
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

    /// The colours, names and icons of the rule's family, if it has a set of its own.
    fn family_appearance(&self) -> Option<&Appearance> {
        static OF_INVESTIGATOR: LazyLock<Appearance> = LazyLock::new(investigator);
        static OF_PARTITIONED: LazyLock<Appearance> = LazyLock::new(partitioned);
        match self.halves()[0].family() {
            Family::Investigator(_) => Some(&OF_INVESTIGATOR),
            Family::Partitioned(_) => Some(&OF_PARTITIONED),
            Family::Function(function) => Some(function.appearance()),
            _ => None,
        }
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
            return gradient_colour(ends, state, self.states());
        }
        if let Some(&own) = self.family_appearance().and_then(|appearance| appearance.colours.get(&(state as u8))) {
            return own;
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
        let mut appearances = self.appearance().into_iter().chain(self.family_appearance());
        let given = appearances.find_map(|appearance| appearance.names.get(&state));
        let state = usize::from(state);
        given.map(String::as_str).or(match self.state_meaning() {
            StateMeaning::Arbitrary => None,
            StateMeaning::Marks if state < MARKS.len() => Some(MARKS[state].name),
            StateMeaning::Marks => Some(["label, off", "label, on"][state % 2]),
            StateMeaning::DeadOrLive | StateMeaning::Decay => Some(["dead", "live", "dying"][state.min(2)]),
        })
    }

    /// The icon for `state`. `None` for state 0, and for every state if neither the rule's file nor its family has
    /// icons.
    pub fn icon(&self, state: u8) -> Option<&StateIcon> {
        let icons = &self.appearance().filter(|given| !given.icons.is_empty()).or(self.family_appearance())?.icons;
        icons.get(usize::from(state.checked_sub(1)?)).or(icons.last())
    }
}
