//! Which keys ask for which action: a preset, and the user's changes to it. No chord belongs to two actions.

use std::collections::BTreeMap;

use egui::Key;
use serde::{Deserialize, Serialize};

use crate::action::Action;
use crate::chord::{ALT, BOTH, CTRL, Chord, PLAIN, SHIFT};

/// A whole set of keys to start from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Preset {
    #[default]
    Glidefield,
    /// Golly 5's key for each command that both programs have.
    Golly,
}

impl Preset {
    fn keys(self, action: Action) -> &'static [Chord] {
        macro_rules! keys {
            ($($modifiers:ident $key:ident),*) => { const { &[$(Chord::new($modifiers, Key::$key)),*] } };
        }
        if self == Self::Glidefield {
            return action.default_keys();
        }
        match action {
            Action::PickTool => keys![PLAIN F3],
            Action::NextTool => keys![PLAIN C],
            Action::AdvanceOutside => keys![SHIFT Space],
            Action::Follow => keys![PLAIN T, CTRL T],
            Action::Shift => keys![SHIFT S],
            Action::History => keys![ALT H],
            Action::Slower => keys![PLAIN Minus, SHIFT Minus],
            Action::RotateClockwise => keys![SHIFT Period],
            Action::RotateAnticlockwise => keys![SHIFT Comma],
            Action::Keys => keys![PLAIN Comma, CTRL Comma],
            Action::Manual => keys![PLAIN H, PLAIN Questionmark],
            // These commands give way, because Golly uses their usual keys for something else.
            Action::LineTool => keys![SHIFT F3],
            Action::EraseTool => keys![SHIFT F2],
            Action::FloodTool => keys![ALT F],
            Action::PreviousGeneration => keys![ALT Z],
            Action::StepBack => keys![ALT B],
            Action::StepSize => keys![ALT S],
            Action::NewTab => keys![BOTH N],
            Action::SideBySide => keys![BOTH B],
            Action::ExportPicture => keys![ALT E],
            Action::Controls => keys![],
            _ => action.default_keys(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Keymap {
    pub preset: Preset,
    /// All the keys of each action whose keys the user has changed, by the action's id.
    changed: BTreeMap<String, Vec<Chord>>,
}

impl Keymap {
    /// The keys of `action`. Menus show the first. A key of the preset is left out if the user has given it to another.
    pub(crate) fn keys(&self, action: Action) -> Vec<Chord> {
        if let Some(own) = self.changed.get(action.id()) {
            return own.clone();
        }
        let is_free = |chord: &Chord| !self.changed.values().any(|keys| keys.contains(chord));
        self.preset.keys(action).iter().copied().filter(is_free).collect()
    }

    pub(crate) fn action(&self, chord: Chord) -> Option<Action> {
        Action::ALL.iter().copied().find(|&action| self.keys(action).contains(&chord))
    }

    /// Makes `chord` the first key of `action`. Returns the other action that it was taken from, if any.
    pub(crate) fn assign(&mut self, action: Action, chord: Chord) -> Option<Action> {
        let former = self.action(chord);
        if let Some(former) = former {
            self.remove(former, chord);
        }
        let mut keys = self.keys(action);
        keys.insert(0, chord);
        self.changed.insert(action.id().into(), keys);
        former.filter(|&former| former != action)
    }

    pub(crate) fn remove(&mut self, action: Action, chord: Chord) {
        let mut keys = self.keys(action);
        keys.retain(|&other| other != chord);
        self.changed.insert(action.id().into(), keys);
    }

    pub(crate) fn is_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Returns to the keys of the preset.
    pub(crate) fn forget_changes(&mut self) {
        self.changed.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_actions_share_a_key_or_a_name() {
        for preset in [Preset::Glidefield, Preset::Golly] {
            for (at, &action) in Action::ALL.iter().enumerate() {
                for &other in &Action::ALL[..at] {
                    let shares_a_key = preset.keys(action).iter().any(|chord| preset.keys(other).contains(chord));
                    assert!(!shares_a_key && action.label() != other.label(), "{preset:?}: {action:?} and {other:?}");
                }
            }
        }
    }

    #[test]
    fn every_key_is_read_back_as_it_is_stored() {
        for &key in Key::ALL {
            for modifiers in [PLAIN, ALT, BOTH] {
                let chord = Chord::new(modifiers, key);
                assert_eq!(Chord::try_from(String::from(chord)), Ok(chord));
            }
        }
        assert!(Chord::try_from("Hyper+K".to_owned()).is_err());
    }
}
