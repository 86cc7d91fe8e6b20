//! The view, the tool, colours and options.

use glidefield_model::rule::{Rgb, gradient_colour};
use glidefield_model::{BigPoint, Bounds};

use super::{Call, ungrouped};
use crate::algorithm::Algorithm;
use crate::preferences::{GollyOption, NamedColour};
use crate::{Adjustment, ScriptError};

const CURSORS: [&str; 6] = ["Draw", "Pick", "Select", "Move", "Zoom In", "Zoom Out"];
/// No screen is wider or taller than this, in pixels.
const LONGEST_VIEWPORT: i64 = 1 << 15;

fn checked_colour(channels: [i64; 3]) -> Result<Rgb, ScriptError> {
    if !channels.iter().all(|channel| (0..256).contains(channel)) {
        return Err(ScriptError::new("red, green and blue are from 0 to 255"));
    }
    Ok(channels.map(|channel| channel as u8))
}

impl Call<'_> {
    pub(super) fn set_centre(&mut self, x: &str, y: &str) -> Result<(), ScriptError> {
        let centre = BigPoint { x: ungrouped(x)?, y: ungrouped(y)? };
        let topology = self.universe().setting()?.topology;
        if topology.size() != (None, None) && !topology.holds(&Bounds::spanning(&centre, &centre)) {
            return Err(ScriptError::new("the position is outside the grid"));
        }
        self.view().centre = centre;
        Ok(())
    }

    pub(super) fn fit(&mut self) -> Result<(), ScriptError> {
        let bounds = self.universe().board()?.bounds()?;
        self.view().fit(bounds.as_ref());
        Ok(())
    }

    pub(super) fn set_viewport(&mut self, size: [i64; 2]) {
        let size = size.map(|side| side.clamp(0, LONGEST_VIEWPORT));
        for layer in &mut self.layers().all {
            layer.view.viewport = size;
        }
        self.front_end.adjust(Adjustment::Viewport(size));
    }

    /// Chooses a tool, and returns the name of the one before.
    pub(super) fn set_cursor(&mut self, name: &str) -> Result<String, ScriptError> {
        let cursor = CURSORS.into_iter().find(|&cursor| cursor == name);
        let cursor = cursor.ok_or_else(|| ScriptError::new(format!("{name:?} is not a cursor")))?;
        self.front_end.adjust(Adjustment::Cursor(cursor));
        Ok(std::mem::replace(&mut self.layers().layer().cursor, cursor).into())
    }

    /// The colour of each state.
    fn state_colours(&mut self) -> Result<Vec<Rgb>, ScriptError> {
        let mut colours = self.universe().setting()?.rule.colours();
        for &(state, colour) in &self.universe().colours {
            if let Some(slot) = colours.get_mut(usize::from(state)) {
                *slot = colour;
            }
        }
        Ok(colours)
    }

    fn set_state_colour(&mut self, state: u8, colour: Rgb) {
        let universe = self.universe();
        universe.colours.retain(|&(other, _)| other != state);
        universe.colours.push((state, colour));
        universe.is_changed = true;
    }

    /// The state, red, green and blue of the `wanted` state, or for -1 of each in turn.
    pub(super) fn colour_list(&mut self, wanted: i64) -> Result<Vec<i64>, ScriptError> {
        let colours = self.state_colours()?;
        if wanted != -1 {
            crate::cell_list::state(wanted, colours.len())?;
        }
        let mut list = Vec::new();
        for (state, colour) in (0..).zip(colours).filter(|&(state, _)| wanted == -1 || wanted == state) {
            list.push(state);
            list.extend(colour.map(i64::from));
        }
        Ok(list)
    }

    /// Takes fours as `colour_list` gives them, with -1 for every live state; or a gradient's two ends; or nothing, for
    /// the rule's own colours.
    pub(super) fn set_colours(&mut self, list: &[i64]) -> Result<(), ScriptError> {
        let states = self.universe().states()?;
        if list.is_empty() {
            self.universe().clear_colours();
        } else if let (&[first, last], []) = list.as_chunks() {
            let ends = [checked_colour(first)?, checked_colour(last)?];
            for state in 1..states {
                self.set_state_colour(state as u8, gradient_colour(ends, state, states));
            }
        } else if let (fours, []) = list.as_chunks() {
            for &[state, red, green, blue] in fours {
                let colour = checked_colour([red, green, blue])?;
                for state in if state == -1 { 1..=states as i64 - 1 } else { state..=state } {
                    self.set_state_colour(crate::cell_list::state(state, states)?, colour);
                }
            }
        } else {
            return Err(ScriptError::new("expected 6 numbers, or a state and its red, green and blue, in fours"));
        }
        Ok(())
    }

    pub(super) fn colour(&mut self, name: &str) -> Result<Rgb, ScriptError> {
        Ok(match NamedColour::named(name)? {
            NamedColour::State(state) => self.state_colours()?[usize::from(state)],
            NamedColour::Part { name, default } => self.session.colours.get(name).copied().unwrap_or(default),
        })
    }

    /// Returns the colour as it was.
    pub(super) fn set_colour(&mut self, name: &str, channels: [i64; 3]) -> Result<Rgb, ScriptError> {
        let colour = checked_colour(channels)?;
        let old = self.colour(name)?;
        match NamedColour::named(name)? {
            _ if colour == old => {}
            NamedColour::State(state) => self.set_state_colour(state, colour),
            NamedColour::Part { name, .. } => {
                self.session.colours.insert(name, colour);
            }
        }
        Ok(old)
    }

    pub(super) fn option(&mut self, name: &str) -> Result<i64, ScriptError> {
        let option = GollyOption::named(name)?;
        let values = if option.is_per_layer() { &self.layers().layer().options } else { &self.session.options };
        let value = values.get(option.name).copied().unwrap_or(option.default);
        Ok(match option.name {
            "hashing" => (self.universe().algorithm == Algorithm::HashLife).into(),
            "drawingstate" => value.min(self.universe().states()? as i64 - 1),
            _ => value,
        })
    }

    /// Returns the value as it was.
    pub(super) fn set_option(&mut self, name: &str, wanted: i64) -> Result<i64, ScriptError> {
        let option = GollyOption::named(name)?;
        let old = self.option(name)?;
        let new = option.after(old, wanted);
        if new == old {
            return Ok(old);
        }
        if option.name == "hashing" {
            self.set_algorithm(if wanted == 0 { Algorithm::QuickLife } else { Algorithm::HashLife })?;
        } else if option.is_per_layer() {
            self.layers().layer().options.insert(option.name, new);
        } else {
            self.session.options.insert(option.name, new);
            self.front_end.adjust(Adjustment::Option(option.name, new));
        }
        Ok(old)
    }
}
