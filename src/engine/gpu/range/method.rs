//! How the card counts under a range rule: by sliding where it can, and otherwise by running sums.

use super::stages::{RangeStage, SLIDE_BITS, SQUARE_BITS};
use crate::circuit::{Direction, Slide, Stencil};

use crate::model::RangeRule;

/// The words of `Slide` in `slide.wgsl`, which is as large as a uniform may be on every device.
const SLIDE_WORDS: usize = 4096;

/// A software adapter ends an invocation's loops after 65,535 turns in all.
const MOST_TURNS: usize = 60_000;

/// The most work for a cell. With more, one tile could outlast a driver's patience, or a software adapter's loops.
const MOST_COST: usize = 12_000;

pub struct Method {
    pub stencil: Stencil,
    slide: Option<Slide>,
}

impl Method {
    pub fn new(rule: &RangeRule) -> Self {
        let mut method = Self { stencil: Stencil::new(rule), slide: None };
        let (stencil, [columns, rows]) = (&method.stencil, method.stencil.margin);
        let flips = stencil.flips[0].len() + stencil.flips[1].len();
        let fits = |slide: &Slide| {
            let entries = slide.runs.len() + slide.cells.len() + flips;
            let turns = entries + slide.runs.len() * (3 + columns / 32) + 21;
            4 * entries + 8 <= SLIDE_WORDS && (method.strip(true) + 2 * rows) * turns <= MOST_TURNS
        };
        method.slide = Slide::new(rule, stencil).filter(|slide| stencil.bits <= SLIDE_BITS && fits(slide));
        method
    }

    pub fn slides(&self) -> bool {
        self.slide.is_some()
    }

    pub fn is_too_costly(&self) -> bool {
        self.stencil.cost() > MOST_COST
    }

    /// The rows that one invocation slides down, at the most. A card needs many invocations more than it minds that each
    /// starts a margin early.
    pub fn strip(&self, software: bool) -> usize {
        let margin = self.stencil.margin[1];
        if software { (16 * margin).clamp(256, 1024) } else { (2 * margin).max(32) }.next_power_of_two()
    }

    /// What a tile counts as in a quota, where one of a 3 × 3 rule counts 1.
    pub fn cost(&self) -> u32 {
        let by_sums = self.stencil.cost() + self.stencil.margin[0] / 4;
        1 + self.slide.as_ref().map_or(by_sums, |slide| slide.cost() + self.stencil.margin[0] / 16) as u32 / 16
    }

    /// The stages of a generation, in order.
    pub fn stages(&self) -> Vec<RangeStage> {
        use RangeStage::*;
        let summing = self.stencil.directions.iter().filter_map(|direction| match direction {
            Direction::West => None,
            Direction::North => Some(SumFromNorth),
            Direction::NorthWest => Some(SumFromNorthWest),
            Direction::NorthEast => Some(SumFromNorthEast),
        });
        match &self.slide {
            Some(slide) if self.is_small_square(slide) => vec![Gather, SlideSquare],
            Some(_) => vec![Gather, Slide],
            None => [Gather, Spread].into_iter().chain(summing).chain([Decide, Commit]).collect(),
        }
    }

    fn is_small_square(&self, slide: &Slide) -> bool {
        let Stencil { bits, margin, .. } = self.stencil;
        slide.runs.len() == 1 && slide.cells.is_empty() && bits <= SQUARE_BITS && 2 * margin[0] < 128
    }

    /// `Slide` in `slide.wgsl`. It is bound whether it is used or not.
    pub fn uniform(&self) -> Vec<u32> {
        let mut words = Vec::new();
        if let Some(Slide { runs, cells, totals }) = &self.slide {
            let (flips, [left, above]) = (&self.stencil.flips, self.stencil.margin.map(|margin| margin as i32));
            words.extend([runs.len(), cells.len(), flips[0].len(), flips[1].len()].iter().scan(0, |end, length| {
                *end += *length as u32;
                Some(*end)
            }));
            words.extend([totals[0], totals[1], 0, 0]);
            // No place is a row far above the window.
            let places = runs.iter().chain(cells).flatten();
            words.extend(places.map(|place| place.map_or(i32::MIN, |[x, y]| (x + left) | (y + above) << 16) as u32));
            words.extend(flips.iter().flatten().flat_map(|&flip| [flip, 0, 0, 0]));
        }
        words.resize(SLIDE_WORDS, 0);
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::gpu::proof::range_cases;

    #[test]
    fn an_adapter_is_tested_on_every_stage() {
        let stages = |rule: &RangeRule| Method::new(rule).stages();
        let used: Vec<RangeStage> = range_cases().iter().flat_map(|case| stages(case.rule.range().unwrap())).collect();
        assert_eq!(RangeStage::ALL.iter().find(|stage| !used.contains(stage)), None);
    }
}
