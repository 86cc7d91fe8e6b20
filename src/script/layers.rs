//! A script's layers. Each shows a [`Universe`], which a layer's clones share.
//!
//! There is always at least one layer, and every universe belongs to at least one.

use rustc_hash::FxHashMap;

use crate::{ScriptError, Universe, View};

/// The most layers that Golly allows.
const MOST_LAYERS: usize = 10;

/// A named view of a universe.
#[derive(Clone)]
pub struct Layer {
    /// A number by which the program that shows this layer, such as the window, can recognise it.
    pub id: Option<u64>,
    /// Opening or saving a file sets the name to that file's.
    pub name: String,
    /// What part of the universe is on show.
    pub view: View,
    /// The index of its universe in [`Layers::universes`].
    pub universe: usize,
    /// Golly's name for the tool.
    pub(crate) cursor: &'static str,
    /// The options that the script has set, of those that Golly keeps for each layer.
    pub(crate) options: FxHashMap<&'static str, i64>,
    /// What `reset` restores.
    pub(crate) start: Option<LayerStart>,
}

/// A layer as it was when its universe last ran from its starting generation.
#[derive(Clone)]
pub(crate) struct LayerStart {
    pub name: String,
    pub view: View,
}

/// The layers of one script, in order.
#[derive(Default)]
pub struct Layers {
    /// Every layer.
    pub all: Vec<Layer>,
    /// The universes that they show.
    pub universes: Vec<Universe>,
    /// The index in `all` of the layer that requests act on.
    pub current: usize,
}

impl Layers {
    /// Adds a layer at the end, for a universe of its own.
    pub fn push(&mut self, id: Option<u64>, name: String, view: View, universe: Universe) {
        let options = FxHashMap::default();
        self.all.push(Layer { id, name, view, universe: self.universes.len(), cursor: "Draw", options, start: None });
        self.universes.push(universe);
    }

    /// The current layer.
    pub fn layer(&mut self) -> &mut Layer {
        &mut self.all[self.current]
    }

    /// The current layer's universe.
    pub fn universe(&mut self) -> &mut Universe {
        &mut self.universes[self.all[self.current].universe]
    }

    /// The current layer and its clones.
    pub(crate) fn clones(&mut self) -> impl Iterator<Item = &mut Layer> {
        let universe = self.layer().universe;
        self.all.iter_mut().filter(move |layer| layer.universe == universe)
    }

    /// The window may have had more tabs than Golly allows layers.
    pub(crate) fn most(&self) -> usize {
        self.all.len().max(MOST_LAYERS)
    }

    /// Checks an index from a script. `None` stands for the current layer.
    pub(crate) fn index(&self, index: Option<i64>) -> Result<usize, ScriptError> {
        let Some(index) = index else { return Ok(self.current) };
        let known = usize::try_from(index).ok().filter(|&index| index < self.all.len());
        known.ok_or_else(|| ScriptError::new(format!("there is no layer {index}")))
    }

    /// Goes to a new layer like the current one and just after it, and returns its index. It shows `universe`, or with
    /// none is a clone.
    pub(crate) fn add(&mut self, universe: Option<Universe>) -> Result<usize, ScriptError> {
        if self.all.len() >= self.most() {
            return Err(ScriptError::new("no more layers can be added"));
        }
        let mut layer = Layer { id: None, ..self.layer().clone() };
        if let Some(universe) = universe {
            layer.universe = self.universes.len();
            self.universes.push(universe);
        }
        self.current += 1;
        self.all.insert(self.current, layer);
        Ok(self.current)
    }

    /// Deletes the current layer, and goes to the one before it.
    pub(crate) fn delete(&mut self) -> Result<(), ScriptError> {
        if self.all.len() == 1 {
            return Err(ScriptError::new("there is only one layer"));
        }
        let universe = self.all.remove(self.current).universe;
        self.current = self.current.saturating_sub(1);
        if self.all.iter().all(|layer| layer.universe != universe) {
            self.universes.remove(universe);
            for layer in self.all.iter_mut().filter(|layer| layer.universe > universe) {
                layer.universe -= 1;
            }
        }
        Ok(())
    }

    /// Moves a layer, which becomes the current one unless it stays where it is.
    pub(crate) fn reorder(&mut self, from: i64, to: i64) -> Result<(), ScriptError> {
        let from = self.index(Some(from))?;
        let to = self.index(Some(to))?;
        if from != to {
            let layer = self.all.remove(from);
            self.all.insert(to, layer);
            self.current = to;
        }
        Ok(())
    }
}
