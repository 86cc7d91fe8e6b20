//! Golly's options and named colours, with the defaults of a fresh install. What a script sets lasts until it ends.

use std::ops::RangeInclusive;

use glidefield_model::rule::{Rgb, rgb};

use crate::ScriptError;
use crate::algorithm::Algorithm;

/// The options that are on or off, and start on.
#[rustfmt::skip]
const ON: [&str; 13] = [
    "restoreview", "savexrle", "showboldlines", "showcellborders", "showeditbar", "showfiles", "showgrid",
    "showpopulation", "showprogress", "showscrollbars", "showstatusbar", "showtoolbar", "synccursors",
];
/// The options that are on or off, and start off.
#[rustfmt::skip]
const OFF: [&str; 17] = [
    "autofit", "fullscreen", "hashing", "hyperspeed", "showallstates", "showexact", "showhashinfo", "showicons",
    "showlayerbar", "showoverlay", "showtimeline", "smartscale", "stacklayers", "swapcolors", "switchlayers",
    "syncviews", "tilelayers",
];

/// One of Golly's options.
pub(crate) struct GollyOption {
    pub name: &'static str,
    pub default: i64,
    /// `None` for an option that is on or off.
    range: Option<RangeInclusive<i64>>,
}

impl GollyOption {
    pub(crate) fn named(name: &str) -> Result<Self, ScriptError> {
        let number = |name, default, range| Ok(Self { name, default, range: Some(range) });
        match name {
            "boldspacing" => number("boldspacing", 10, 2..=1000),
            "drawingstate" => number("drawingstate", 1, 0..=255),
            "maxdelay" => number("maxdelay", 2000, 0..=5000),
            "mindelay" => number("mindelay", 250, 0..=5000),
            "opacity" => number("opacity", 50, 1..=100),
            "showbuttons" => number("showbuttons", 1, 0..=4),
            "showscripts" => number("showscripts", 0, 0..=0),
            "showpatterns" => Self::named("showfiles"),
            _ => match ON.into_iter().chain(OFF).find(|&switch| switch == name) {
                Some(name) => Ok(Self { name, default: ON.contains(&name).into(), range: None }),
                None => Err(ScriptError::new(format!("{name:?} is not an option"))),
            },
        }
    }

    pub(crate) fn is_per_layer(&self) -> bool {
        matches!(self.name, "autofit" | "drawingstate" | "hyperspeed" | "showhashinfo")
    }

    /// The option's value after it is set from `old` to `wanted`. Golly flips a switch for any value but its own.
    pub(crate) fn after(&self, old: i64, wanted: i64) -> i64 {
        match &self.range {
            Some(range) => wanted.clamp(*range.start(), *range.end()),
            None if wanted == old => old,
            None => 1 - old,
        }
    }
}

/// What a colour's name stands for.
pub(crate) enum NamedColour {
    /// A state of the current layer.
    State(u8),
    /// A part of Golly's window.
    Part { name: &'static str, default: Rgb },
}

impl NamedColour {
    pub(crate) fn named(name: &str) -> Result<Self, ScriptError> {
        let part = |name, colour| Ok(Self::Part { name, default: rgb(colour) });
        let algorithm = match name {
            "deadcells" => return Ok(Self::State(0)),
            _ if name.starts_with("livecells") => return Ok(Self::State(1)),
            "border" => return part("border", 0x808080),
            "paste" => return part("paste", 0xff0000),
            "select" => return part("select", 0x4baf00),
            "hashing" => Algorithm::HashLife,
            "nothashing" => Algorithm::QuickLife,
            _ => Algorithm::named(name).ok_or_else(|| ScriptError::new(format!("{name:?} is not a colour")))?,
        };
        // An algorithm's colour is that of the status bar.
        let colour = match algorithm {
            Algorithm::QuickLife => 0xffffce,
            Algorithm::HashLife => 0xe2faf8,
            Algorithm::Generations => 0xffe9e9,
            Algorithm::LargerThanLife => 0xffe3b2,
            Algorithm::JvN => 0xe1ffe1,
            Algorithm::Super => 0xf3e1ff,
            Algorithm::RuleLoader => 0xc8ffff,
        };
        part(algorithm.name(), colour)
    }
}
