//! How the GPU counts under a range rule: by sliding where it can, and otherwise by running sums.
//!
//! Sliding keeps each cell's total in registers, and goes down a *strip* of tiles, adding the cells that enter the
//! neighbourhood and taking away those that leave. Running sums suit any rule, but go through memory for each cell. A
//! rule slides only if its totals, its table and its loops all fit the limits below.

use glidefield_circuit::{Direction, Slide, Stencil};
use glidefield_model::RangeRule;

use super::stages::{RangeStage, SLIDE_BITS, SQUARE_BITS, Workgroups};
use crate::gpu::geometry::TILE_ROWS;

/// The size of the uniform `SlideHeader` in `slide.wgsl`, in 32-bit words: the largest that every device allows.
const SLIDE_WORDS: usize = 4096;

/// The fixed fields of `SlideHeader` in `slide.wgsl`. In the uniform, a table that describes the rule follows them.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct SlideHeader {
    ends: [u32; 4],
    totals: [u32; 4],
}

/// The most loop iterations that one shader invocation may run in all. A software adapter cuts loops off after 65,535,
/// and a hardware GPU should not spend much longer on one invocation either.
const MAX_LOOP_ITERATIONS: usize = 60_000;

/// The fewest rows in a strip: the vertical run of cells down which the sliding-window kernel counts in one go.
const SHORTEST_STRIP: usize = 32;
/// The most rows in a strip: the vertical run of cells down which the sliding-window kernel counts in one go.
const LONGEST_STRIP: usize = 1024;

/// Tiles are joined into taller strips for the sliding-window kernel only while a dispatch keeps this many workgroups,
/// which is several for each multiprocessor of the largest GPUs. Tall strips waste less, since each must first slide
/// over a whole neighbourhood's height.
const ENOUGH_WORKGROUPS: usize = 1024;

/// The most work for one cell, as `Stencil::cost` measures it, that the GPU engine accepts. With more, one tile could
/// outlast a driver's timeout, or a software adapter's limit on loop iterations.
const MOST_COST: usize = 12_000;

/// How the GPU counts neighbours under one range rule: by a sliding window if `slide` is set, or else by running sums.
pub(super) struct Counting {
    pub(crate) stencil: Stencil,
    slide: Option<Slide>,
    pub workgroups: Workgroups,
    /// The most rows that the sliding-window kernel may go down in one run.
    longest_strip: usize,
}

/// The most rows that the sliding-window kernel may go down in one run, with `lanes` invocations sharing the rows,
/// while staying within the limit on loop iterations. `None` if the rule cannot use that kernel: its totals have too
/// many bits, its table overflows the uniform, or even the shortest run loops too long.
fn longest_strip(rule: &RangeRule, stencil: &Stencil, slide: &Slide, lanes: usize) -> Option<usize> {
    let flips = stencil.flips[0].len() + stencil.flips[1].len();
    let margin = stencil.margin[1];
    if stencil.bits > SLIDE_BITS || 4 * (slide.runs.len() + slide.cells.len() + flips + 2) > SLIDE_WORDS {
        return None;
    }
    let length =
        |run: &[Option<[i32; 2]>]| run[0].zip(run[1]).map_or(0, |(last, before)| (last[0] - before[0]) as usize);
    let along: usize = slide.runs.iter().flat_map(|runs| runs.chunks(2)).map(|run| 1 + length(run) / 128).sum();
    // The shader's loop iterations to slide the neighbourhood count down by one row. The constants allow for each
    // loop's last iteration, which only finds that the loop has ended.
    let moving = slide.runs.len() + along + slide.cells.len() + 3;
    let writing = flips + 2 * (rule.states - 1).ilog2() as usize + 7;
    let scanning = lanes.ilog2() as usize;
    let iterations =
        |strip: usize| (2 * margin + strip).div_ceil(lanes) * moving + strip / lanes * (writing + scanning);

    // Choose how many rows the neighbourhood count slides down in one run. `lanes == 1` means a software adapter, which
    // has few runs to share among its threads. So make a run there only long enough to repay the margin rows that the
    // count must slide over first.
    let mut strip = if lanes == 1 { (16 * margin).next_power_of_two() } else { LONGEST_STRIP };
    strip = strip.clamp(TILE_ROWS as usize, LONGEST_STRIP);
    while strip >= SHORTEST_STRIP.max(lanes) {
        if iterations(strip) <= MAX_LOOP_ITERATIONS {
            return Some(strip);
        }
        strip /= 2;
    }
    None
}

impl Counting {
    /// Chooses how to count neighbours under `rule`: by a sliding window if the rule fits that kernel's limits, and
    /// otherwise by running sums.
    pub(super) fn new(rule: &RangeRule, workgroups: Workgroups) -> Self {
        let stencil = Stencil::new(rule);
        let slide = Slide::new(&stencil);
        let lanes = workgroups.strip_lanes as usize;
        let strip = slide.as_ref().and_then(|slide| longest_strip(rule, &stencil, slide, lanes));
        Self { stencil, slide: strip.and(slide), workgroups, longest_strip: strip.unwrap_or(SHORTEST_STRIP) }
    }

    /// Into how many runs the sliding-window kernel cuts a tile's rows. It is 1 unless a run must be shorter than a
    /// tile.
    pub(super) fn shares(&self) -> usize {
        (TILE_ROWS as usize).div_ceil(self.longest_strip)
    }

    /// The most vertically adjacent tiles to join into one run of the sliding-window kernel, when a dispatch has
    /// `tiles` tiles in all. On a hardware GPU, fewer are joined if that is needed to keep enough workgroups.
    pub(crate) fn tiles_a_strip(&self, tiles: usize) -> usize {
        let most = self.longest_strip.div_ceil(TILE_ROWS as usize);
        if self.workgroups.strip_lanes == 1 { most } else { (tiles / ENOUGH_WORKGROUPS).clamp(1, most) }
    }

    pub(crate) fn slides(&self) -> bool {
        self.slide.is_some()
    }

    pub(crate) fn is_too_costly(&self) -> bool {
        self.stencil.cost() > MOST_COST
    }

    /// The estimated work of stepping one tile, for sizing submissions. A tile under a 3 × 3 rule counts as 1.
    pub(super) fn cost(&self) -> u32 {
        let by_sums = self.stencil.cost() + self.stencil.margin[0] / 4;
        1 + self.slide.as_ref().map_or(by_sums, |slide| slide.cost() + self.stencil.margin[0] / 16) as u32 / 16
    }

    /// The kernels to dispatch for one generation of this rule, in order.
    pub(super) fn stages(&self) -> Vec<RangeStage> {
        use RangeStage::*;
        let summing = self.stencil.directions.iter().filter_map(|direction| match direction {
            // Running sums along rows need no kernel of their own: the `Spread` kernel makes them as it expands the
            // cells from bits to numbers.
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

    /// Whether the cheaper kernel for small square neighbourhoods applies: one run of cells enters and leaves at each
    /// row, the totals fit its fewer bits, and the neighbourhood is under 128 cells wide.
    fn is_small_square(&self, slide: &Slide) -> bool {
        let Stencil { bits, margin, .. } = self.stencil;
        slide.runs.len() == 1 && slide.cells.is_empty() && bits <= SQUARE_BITS && 2 * margin[0] < 128
    }

    /// The words of the uniform `SlideHeader` in `slide.wgsl`: a header, the positions of the cells that enter and
    /// leave the neighbourhood at each row, and the totals at which a cell's fate changes. If the rule does not count
    /// by sliding window, it is all zeros, since the uniform must be bound anyway.
    pub(super) fn uniform(&self) -> Vec<u32> {
        // `flips` are the neighbour totals at which a dead or a live cell's fate changes, and `stencil` describes the
        // rule's neighbourhood.
        let mut words = Vec::new();
        if let Some(Slide { runs, cells }) = &self.slide {
            let flips = &self.stencil.flips;
            let [left, above] = self.stencil.margin.map(|margin| margin as i32);
            let lengths = [runs.len(), cells.len(), flips[0].len(), flips[1].len()];
            let header = SlideHeader {
                ends: std::array::from_fn(|last| lengths[..=last].iter().sum::<usize>() as u32),
                totals: [self.stencil.bias, self.stencil.full, 0, 0],
            };
            words.extend_from_slice(bytemuck::cast_slice(&[header]));
            // Pack each neighbour's position with its column in the low 16 bits and its row in the high 16. A missing
            // position becomes a row far above the cells that the kernel reads, where no cell is live.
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
    use crate::gpu::self_test::range_cases;

    #[test]
    fn an_adapter_is_tested_on_every_stage() {
        let stages = |rule: &RangeRule| Counting::new(rule, Workgroups::HARDWARE).stages();
        let used: Vec<RangeStage> = range_cases().iter().flat_map(|case| stages(case.rule.range().unwrap())).collect();
        assert_eq!(RangeStage::ALL.iter().find(|stage| !used.contains(stage)), None);
    }

    #[test]
    fn structures_are_laid_out_as_in_the_shader() {
        let source = RangeStage::Slide.source(Workgroups::SOFTWARE);
        glidefield_testing::assert_layout!(&source, "SlideHeader", SlideHeader { ends, totals } then "table");
        assert_eq!(glidefield_testing::shaders::wgsl_layout(&source, "SlideHeader").1, 4 * SLIDE_WORDS);
    }
}
