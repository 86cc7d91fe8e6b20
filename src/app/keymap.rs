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
        let mut keys = self.changed.get(action.id()).map_or(self.preset.keys(action), Vec::as_slice).to_vec();
        keys.retain(|&chord| self.claimant(chord).is_none_or(|id| id == action.id()));
        keys
    }

    /// The id of the action to which the user has given `chord`. A file that was edited by hand may list it under
    /// several ids, or under one that no action has. Then the first known one counts.
    fn claimant(&self, chord: Chord) -> Option<&str> {
        let ids = self.changed.iter().filter(|(_, keys)| keys.contains(&chord));
        ids.map(|(id, _)| id.as_str()).find(|&id| Action::ALL.iter().any(|action| action.id() == id))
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
        self.changed.insert(action.id().into(), self.keys(action));
        for keys in self.changed.values_mut() {
            keys.retain(|&other| other != chord);
        }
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
    fn keys_that_were_edited_by_hand_each_have_one_action() {
        let text = r#"{"changed": {"Misspelt": ["Enter"], "Find": ["F7"], "Search": ["F7"]}}"#;
        let keymap: Keymap = serde_json::from_str(text).unwrap();
        assert_eq!(keymap.action(Chord::new(PLAIN, Key::Enter)), Some(Action::PlayPause));
        assert_eq!(keymap.keys(Action::Find), [Chord::new(PLAIN, Key::F7)]);
        assert_eq!(keymap.keys(Action::Search), []);
    }

    #[test]
    fn every_key_is_read_back_as_it_is_stored_or_shown() {
        for &key in Key::ALL {
            for modifiers in [PLAIN, SHIFT, CTRL, ALT, BOTH] {
                let chord = Chord::new(modifiers, key);
                assert_eq!(Chord::try_from(String::from(chord)), Ok(chord));
                assert_eq!(Chord::try_from(chord.to_string()), Ok(chord));
            }
        }
        assert!(Chord::try_from("Hyper+K".to_owned()).is_err());
    }
}
