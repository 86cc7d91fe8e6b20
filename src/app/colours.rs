//! The colours that the user has chosen in place of a theme's. Each theme has its own choices.

use glidefield_model::rule::Rgb;
use glidefield_render::Theme;
use serde::{Deserialize, Serialize};

/// The user's colours under one theme. `None` leaves the theme's colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OwnColours {
    pub live: Option<Rgb>,
    pub dead: Option<Rgb>,
    pub selection: Option<Rgb>,
    /// The colour of a paste, and of the cursor and other marks on the board.
    pub paste: Option<Rgb>,
    /// The colour of the live future's cells.
    pub ghost: Option<Rgb>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct ColoursByTheme {
    dark: OwnColours,
    light: OwnColours,
    colour_blind: OwnColours,
}

impl ColoursByTheme {
    pub(crate) fn of(&self, theme: Theme) -> OwnColours {
        match theme {
            Theme::Dark => self.dark,
            Theme::Light => self.light,
            Theme::ColourBlind => self.colour_blind,
        }
    }

    pub(crate) fn set(&mut self, theme: Theme, colours: OwnColours) {
        match theme {
            Theme::Dark => self.dark = colours,
            Theme::Light => self.light = colours,
            Theme::ColourBlind => self.colour_blind = colours,
        }
    }
}
