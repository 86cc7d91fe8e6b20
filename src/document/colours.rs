//! The user's own colours for a board of two states. They change how it is drawn and exported, and never what is saved.

use glidefield_model::Setting;
use glidefield_model::rule::Rgb;

/// The colours of dead and live cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellColours {
    /// The colour of state 0.
    pub dead: Rgb,
    /// The colour of state 1.
    pub live: Rgb,
}

impl CellColours {
    /// Makes the rule of `setting` draw in these colours, unless it has more states or a file that gives it colours.
    pub fn apply_to(self, setting: &mut Setting) {
        let rule = &setting.rule;
        if rule.states() == 2 && rule.file().is_none_or(|file| file.appearance.colours.is_empty()) {
            setting.rule = rule.clone().recoloured(&[(0, self.dead), (1, self.live)]);
        }
    }
}
