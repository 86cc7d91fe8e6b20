//! Running, the generation, and the rule with its algorithm.

use glidefield_model::rule::{RuleSpec, VON_NEUMANN, split_grid};
use glidefield_model::{Bounds, Lattice};
use num_bigint::{BigInt, BigUint};
use num_traits::Zero;

use super::{Call, ungrouped};
use crate::algorithm::{Algorithm, Step};
use crate::layers::LayerStart;
use crate::{ScriptError, View};

impl Call<'_> {
    pub(super) fn run(&mut self, generations: BigUint) -> Result<(), ScriptError> {
        if generations.is_zero() || !self.universe().can_run()? {
            return Ok(());
        }
        if self.universe().is_at_start()? {
            for layer in self.layers().clones() {
                layer.start = Some(LayerStart { name: layer.name.clone(), view: layer.view.clone() });
            }
        }
        self.session.layers.universe().run(generations, self.keep_going)
    }

    pub(super) fn change_step(&mut self, change: impl FnOnce(Step) -> Step) {
        let step = &mut self.universe().step;
        *step = change(*step);
    }

    pub(super) fn reset(&mut self) -> Result<(), ScriptError> {
        if !self.universe().reset()? {
            return Ok(());
        }
        let restores_view = self.option("restoreview")? == 1;
        for layer in self.layers().clones() {
            let Some(LayerStart { name, view }) = layer.start.take() else { continue };
            layer.name = name;
            if restores_view {
                layer.view = View { viewport: layer.view.viewport, ..view };
            }
        }
        Ok(())
    }

    /// Sets the generation, or with a sign changes it. It falls no lower than 0, unless it is there already.
    pub(super) fn set_generation(&mut self, text: &str) -> Result<(), ScriptError> {
        let old = self.universe().setting()?.signed_generation();
        let from = if text.starts_with(['+', '-']) { old.clone() } else { BigInt::ZERO };
        let new = (&from + ungrouped(text)?).max(from.min(BigInt::ZERO));
        if new == old { Ok(()) } else { self.universe().set_generation(new) }
    }

    /// The population, the generation, and any bounding box, in decimal and separated by spaces.
    pub(super) fn counts(&mut self) -> Result<String, ScriptError> {
        let engine = self.universe().engine()?;
        let mut counts = format!("{} {}", engine.differing()?, engine.setting().signed_generation());
        if let Some(Bounds { x, y, width, height }) = engine.bounds()? {
            counts += &format!(" {x} {y} {width} {height}");
        }
        Ok(counts)
    }

    pub(super) fn set_rule(&mut self, text: &str) -> Result<(), ScriptError> {
        let text = if text.trim().is_empty() { "B3/S23" } else { text.trim() };
        let spec = self.session.files.find_rule(text)?;
        let universe = self.universe();
        let algorithm = universe.algorithm.or_first_that(|algorithm| algorithm.accepts(&spec.rule, text));
        // A rule that we write in the notation of another algorithm keeps the script's spelling.
        let spelling = split_grid(text).0;
        let is_respelt = !Algorithm::QuickLife.accepts(&spec.rule, text) && {
            let own = spec.rule.to_string();
            Algorithm::ALL.iter().any(|other| other.accepts(&spec.rule, text) != other.accepts(&spec.rule, &own))
        };
        universe.set_rule(spec)?;
        universe.set_algorithm(algorithm);
        universe.spelling = Some(spelling.to_owned()).filter(|_| is_respelt && !spelling.ends_with(".rule"));
        Ok(())
    }

    /// The rule, with the suffix of any grid.
    pub(super) fn rule(&mut self) -> Result<String, ScriptError> {
        let own = RuleSpec::of(self.universe().setting()?).to_string();
        Ok(match &self.universe().spelling {
            Some(spelling) => format!("{spelling}{}", &own[split_grid(&own).0.len()..]),
            None => own,
        })
    }

    pub(super) fn algorithm(&mut self, index: Option<i64>) -> Result<Algorithm, ScriptError> {
        let Some(index) = index else { return Ok(self.universe().algorithm) };
        let algorithm = usize::try_from(index).ok().and_then(|index| Algorithm::ALL.get(index));
        algorithm.copied().ok_or_else(|| ScriptError::new(format!("there is no algorithm {index}")))
    }

    pub(super) fn set_algorithm_named(&mut self, name: &str) -> Result<(), ScriptError> {
        let algorithm = Algorithm::named(name);
        self.set_algorithm(algorithm.ok_or_else(|| ScriptError::new(format!("{name:?} is not an algorithm")))?)
    }

    /// As in Golly, a rule that does not suit the algorithm gives way to its default rule, on the same grid.
    pub(super) fn set_algorithm(&mut self, algorithm: Algorithm) -> Result<(), ScriptError> {
        if algorithm == self.universe().algorithm {
            return Ok(());
        }
        let text = self.rule()?;
        if !algorithm.accepts(&self.universe().setting()?.rule, &text) {
            self.set_rule(&format!("{}{}", algorithm.default_rule(), &text[split_grid(&text).0.len()..]))?;
        }
        self.universe().set_algorithm(algorithm);
        Ok(())
    }

    pub(super) fn grid_type(&mut self) -> Result<&'static str, ScriptError> {
        let rule = &self.universe().setting()?.rule;
        let is_diamond = rule.range().is_some() && rule.to_string().ends_with(",NN");
        Ok(match rule.lattice() {
            Lattice::Triangular => "Triangular",
            Lattice::Hexagonal => "Hexagonal",
            Lattice::Square if is_diamond || rule.neighbours() == VON_NEUMANN => "von Neumann",
            Lattice::Square => "Square",
        })
    }
}
