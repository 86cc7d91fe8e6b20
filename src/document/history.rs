//! Undo by replay: every board that a document has been, within a memory budget.
//!
//! A board can take gigabytes, and playing makes thousands a second, so boards are not stored but computed again.
//! Stepping and every [`Change`] are deterministic, so a log of the changes and a few full copies are enough. The
//! technique is known as checkpoint and replay, or event sourcing with snapshots.
//!
//! An *era* begins with a change made at some position of an earlier era, and then runs for any number of generations.
//! A [`Position`], which is an era and a generation, therefore names exactly one board. The eras form trees, because an
//! edit after an undo branches off. The undo list is a list of positions, and the *timeline* is the chain of eras that
//! leads to an entry's tip.
//!
//! [`History::route`] plans the way to a position. If only changes with stored inverses lie between, it applies those.
//! Otherwise it starts from the board in hand or from the nearest earlier checkpoint, and runs and applies changes from
//! there. `board.rs` carries the plan out.
//!
//! The invariant is that an era with no parent always has a checkpoint, so every entry can be reached. Other
//! checkpoints only make the way shorter. Over budget, those are thinned out first, and then the oldest entries are
//! forgotten.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use glidefield_model::Bounds;
use num_bigint::BigUint;

use crate::change::{Change, Checkpoint};
use crate::selection::FloatingSelection;
use crate::status::About;

/// What an era or an entry of the undo list takes beyond its cells.
const OVERHEAD: u64 = 384;

/// What holds throughout an era.
#[derive(Clone, Debug, Default)]
pub(super) struct EraState {
    /// The era of the latest edit. Boards of equal revisions differ only by running.
    pub(crate) revision: u64,
    /// The generation at which that edit was made.
    pub(crate) edited_at: BigUint,
    /// The era in which the cells were opened or made anew. Only boards of one root belong to one file.
    pub root: u64,
    /// How many of the edits that the file asks for have been made.
    pub stage: usize,
}

/// What tells saved work from unsaved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Revision {
    /// The era of the latest edit of the cells.
    pub cells: u64,
    /// The number of the latest edit of the name and comments.
    pub description: u64,
}

/// A floating selection, which holds only while the board is at `position` and has `area` selected.
#[derive(Clone)]
pub(super) struct FloatingAt {
    pub position: Position,
    pub area: Bounds,
    pub cells: Arc<FloatingSelection>,
}

struct KeptCheckpoint {
    checkpoint: Arc<Checkpoint>,
    /// The time that had been spent stepping and editing when it was taken.
    work: Duration,
}

/// A checkpoint that may be dropped. The order of the fields sorts the oldest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SpareCheckpoint<'a> {
    work: Duration,
    era: u64,
    generation: &'a BigUint,
    bytes: u64,
}

/// Names one board of the history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Position {
    pub era: u64,
    pub generation: BigUint,
}

/// One part of the way to a position. Each ends at the position that it holds.
pub(super) enum ReplayStep {
    Restore(Arc<Checkpoint>, Position),
    Apply(Arc<Change>, Position),
    Run(Position),
}

/// The change with which an era began, and where it was made.
struct EraOrigin {
    parent: Position,
    change: Arc<Change>,
    inverse: Option<Arc<Change>>,
}

struct Era {
    origin: Option<EraOrigin>,
    /// By the generation that each holds.
    checkpoints: BTreeMap<BigUint, KeptCheckpoint>,
    /// The first generation of its timeline.
    earliest: BigUint,
    era_state: EraState,
}

impl Era {
    fn bytes(&self) -> u64 {
        let changes = self.origin.iter().flat_map(|origin| origin.inverse.iter().chain([&origin.change]));
        let checkpoints = self.checkpoints.values().map(|kept| kept.checkpoint.bytes());
        OVERHEAD + changes.map(|change| change.bytes()).chain(checkpoints).sum::<u64>()
    }
}

/// What undo returns to.
#[derive(Clone)]
pub(super) struct UndoEntry {
    /// The name of the command that led here.
    pub label: &'static str,
    pub position: Position,
    /// The end of the timeline.
    pub tip: Position,
    pub selection: Option<Bounds>,
    /// What the selection lies on, for as long as the board is at this position and has this selection.
    pub floating: Option<FloatingAt>,
    /// The name and comments belong to no generation, so moving along the timeline keeps them.
    pub about: Arc<About>,
    /// The number of the latest edit of the name and comments.
    pub described: u64,
}

#[derive(Default)]
pub(super) struct History {
    eras: BTreeMap<u64, Era>,
    next_era: u64,
    descriptions: u64,
    entries: Vec<UndoEntry>,
    /// The index of the present entry. Those after it can be redone.
    cursor: usize,
    /// Whether the latest entry is still being added to, by a stroke, a scrub or play.
    open: bool,
    /// The name of a group of commands, which keeps the entry open.
    group: Option<&'static str>,
    bytes: u64,
    /// What the board that was opened takes.
    first_bytes: u64,
    pub budget: u64,
}

impl History {
    pub(crate) fn new(first: Checkpoint, about: About, budget: u64) -> Self {
        let mut history = Self { first_bytes: first.bytes(), budget, ..Self::default() };
        let position = history.begin(first, Duration::ZERO);
        let tip = position.clone();
        let about = Arc::new(about);
        history.entries.push(UndoEntry {
            label: "",
            tip,
            position,
            selection: None,
            floating: None,
            about,
            described: 0,
        });
        history
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.bytes + OVERHEAD * self.entries.len() as u64
    }

    pub(crate) fn era_state(&self, at: &Position) -> &EraState {
        &self.eras[&at.era].era_state
    }

    pub(crate) fn set_era_state(&mut self, at: &Position, era_state: EraState) {
        self.eras.entry(at.era).and_modify(|era| era.era_state = era_state);
    }

    pub(crate) fn entry(&self) -> &UndoEntry {
        &self.entries[self.cursor]
    }

    pub(crate) fn entry_mut(&mut self) -> &mut UndoEntry {
        &mut self.entries[self.cursor]
    }

    /// The names of what would be undone and redone.
    pub(crate) fn labels(&self) -> (Option<&'static str>, Option<&'static str>) {
        ((self.cursor > 0).then(|| self.entry().label), self.entries.get(self.cursor + 1).map(|entry| entry.label))
    }

    /// The first and last generations of the timeline.
    pub(crate) fn span(&self) -> (BigUint, BigUint) {
        let tip = &self.entry().tip;
        (self.eras[&tip.era].earliest.clone(), tip.generation.clone())
    }

    fn add(&mut self, era: Era, generation: BigUint) -> Position {
        self.bytes += era.bytes();
        self.eras.insert(self.next_era, era);
        self.next_era += 1;
        Position { era: self.next_era - 1, generation }
    }

    /// Starts an era that owes nothing to earlier ones.
    pub(crate) fn begin(&mut self, first: Checkpoint, work: Duration) -> Position {
        let earliest = first.pattern.setting.generation.clone();
        let checkpoints = BTreeMap::from([(earliest.clone(), KeptCheckpoint { checkpoint: Arc::new(first), work })]);
        let root = self.next_era;
        let era_state = EraState { revision: root, edited_at: earliest.clone(), root, stage: 0 };
        self.add(Era { origin: None, checkpoints, earliest: earliest.clone(), era_state }, earliest)
    }

    /// Starts an era with a change made at `parent`.
    pub(crate) fn branch(&mut self, parent: &Position, change: Change, inverse: Option<Change>) -> Position {
        let Era { earliest, era_state, .. } = &self.eras[&parent.era];
        let earliest = earliest.clone();
        let mut era_state = era_state.clone();
        if !matches!(change, Change::Track(_)) {
            era_state.revision = self.next_era;
            era_state.edited_at = parent.generation.clone();
        }
        let origin = EraOrigin { parent: parent.clone(), change: Arc::new(change), inverse: inverse.map(Arc::new) };
        self.add(
            Era { origin: Some(origin), checkpoints: BTreeMap::new(), earliest, era_state },
            parent.generation.clone(),
        )
    }

    /// Makes `position` the latest entry, under `label`, or adds it to that entry if it is still open.
    pub(crate) fn record(&mut self, label: &'static str, position: &Position) {
        if !self.open {
            self.entries.truncate(self.cursor + 1);
            self.entries.push(UndoEntry { label: self.group.unwrap_or(label), ..self.entry().clone() });
            self.cursor += 1;
            self.open = true;
        }
        self.entry_mut().position = position.clone();
    }

    /// Like [`History::record`] for a board that has run or been changed, which ends any other future.
    pub(crate) fn extend(&mut self, label: &'static str, position: &Position) {
        self.record(label, position);
        let tip = &mut self.entry_mut().tip;
        if tip.era != position.era || tip.generation < position.generation {
            *tip = position.clone();
        }
    }

    /// Inserts `position` as an entry after the present one, unless the present one is already there. The entries that
    /// can be redone are kept.
    pub(crate) fn interpose(&mut self, label: &'static str, position: &Position) {
        if self.entry().position != *position {
            let entry = UndoEntry {
                label,
                position: position.clone(),
                tip: position.clone(),
                selection: None,
                ..self.entry().clone()
            };
            self.entries.insert(self.cursor + 1, entry);
            self.cursor += 1;
            self.open = false;
        }
    }

    /// Drops an era that nothing leads to, such as one of the many that a script goes through within one entry.
    pub(crate) fn forget_if_unused(&mut self, id: u64) {
        let is_entered = self.entries.iter().any(|entry| entry.position.era == id || entry.tip.era == id);
        let mut later = self.eras.range(id..).filter_map(|(_, era)| era.origin.as_ref());
        if !is_entered && !later.any(|origin| origin.parent.era == id) {
            self.bytes -= self.eras.remove(&id).map_or(0, |era| era.bytes());
        }
    }

    /// Gives the latest entry another name and other comments.
    pub(crate) fn describe(&mut self, about: About) {
        self.descriptions += 1;
        self.entries[self.cursor].described = self.descriptions;
        self.entry_mut().about = Arc::new(about);
    }

    /// Closes the latest entry, unless it is a group's.
    pub(crate) fn seal(&mut self) {
        self.open &= self.group.is_some();
    }

    /// Closes the latest entry, even that of a group. With a `label`, all that follows becomes one entry of that name.
    pub(crate) fn group(&mut self, label: Option<&'static str>) {
        self.open = false;
        self.group = label;
    }

    /// Moves to the entry before or after, if there is one.
    pub(crate) fn turn(&mut self, forward: bool) -> Option<&UndoEntry> {
        self.group(None);
        self.cursor =
            self.cursor.checked_add_signed(if forward { 1 } else { -1 }).filter(|&at| at < self.entries.len())?;
        Some(self.entry())
    }

    /// The latest position of the timeline at `generation`, or its first if there is none so early.
    pub(crate) fn at(&self, generation: &BigUint) -> Position {
        let mut era = self.entry().tip.era;
        let generation = generation.max(&self.eras[&era].earliest).clone();
        while let Some(origin) = self.eras[&era].origin.as_ref().filter(|origin| origin.parent.generation > generation)
        {
            era = origin.parent.era;
        }
        Position { era, generation }
    }

    /// The way to `to`, from the board at `from` if there is one.
    pub(crate) fn route(&self, from: Option<&Position>, to: &Position) -> VecDeque<ReplayStep> {
        if let Some(steps) = from.and_then(|from| self.route_back(from, to)) {
            return steps;
        }
        let mut steps = VecDeque::new();
        let mut at = to;
        loop {
            let era = &self.eras[&at.era];
            steps.push_front(ReplayStep::Run(at.clone()));
            let here = from.filter(|from| from.era == at.era && from.generation <= at.generation);
            let within = |generation: &BigUint| Position { era: at.era, generation: generation.clone() };
            match (era.checkpoints.range(..=&at.generation).next_back(), &era.origin) {
                (Some((generation, KeptCheckpoint { checkpoint, .. })), _)
                    if here.is_none_or(|here| here.generation < *generation) =>
                {
                    steps.push_front(ReplayStep::Restore(Arc::clone(checkpoint), within(generation)));
                    return steps;
                }
                (_, Some(origin)) if here.is_none() => {
                    steps.push_front(ReplayStep::Apply(Arc::clone(&origin.change), within(&origin.parent.generation)));
                    at = &origin.parent;
                }
                _ => return steps,
            }
        }
    }

    /// The way from `from` to `to` by inverse changes alone, with no stepping, if there is one.
    fn route_back(&self, from: &Position, to: &Position) -> Option<VecDeque<ReplayStep>> {
        let mut steps = VecDeque::new();
        let mut at = from;
        while at.era > to.era && at.generation == to.generation {
            let origin = self.eras[&at.era].origin.as_ref()?;
            at = &origin.parent;
            steps.push_back(ReplayStep::Apply(Arc::clone(origin.inverse.as_ref()?), at.clone()));
        }
        (at == to).then_some(steps)
    }

    /// Keeps a checkpoint of `at`, taken after `work` in all.
    pub(crate) fn keep(&mut self, at: &Position, checkpoint: Checkpoint, work: Duration) {
        if let Some(era) = self.eras.get_mut(&at.era).filter(|era| !era.checkpoints.contains_key(&at.generation)) {
            self.bytes += checkpoint.bytes();
            era.checkpoints.insert(at.generation.clone(), KeptCheckpoint { checkpoint: Arc::new(checkpoint), work });
        }
    }

    /// Returns within the budget if it can: by thinning out checkpoints, and then by forgetting the oldest entries.
    /// `here` stays within reach.
    pub(crate) fn trim(&mut self, here: &Position) {
        // A file that is as large as the budget would otherwise leave no room to undo anything.
        let allowed = self.budget.max(self.first_bytes + self.budget / 2);
        while self.bytes() > allowed && self.drop_one_checkpoint() {}
        while self.bytes() > allowed && self.cursor > 0 {
            let forgotten = self.cursor.div_ceil(8);
            self.entries.drain(..forgotten);
            self.cursor -= forgotten;
            self.drop_unneeded_eras(here);
        }
    }

    /// Drops the checkpoint that is missed least, while checkpoints take most of the budget. What is left lies
    /// close together in the recent past, and ever farther apart before that.
    fn drop_one_checkpoint(&mut self) -> bool {
        let mut spare = Vec::new();
        for (&id, era) in &self.eras {
            // An era with no parent needs its first checkpoint.
            let required = usize::from(era.origin.is_none());
            for (generation, kept) in era.checkpoints.iter().skip(required) {
                spare.push(SpareCheckpoint { work: kept.work, era: id, generation, bytes: kept.checkpoint.bytes() });
            }
        }
        if spare.iter().map(|checkpoint| checkpoint.bytes).sum::<u64>() <= self.budget / 2 {
            return false;
        }
        spare.sort_unstable();
        let work = |index: usize| spare.get(index).map_or(0.0, |checkpoint| checkpoint.work.as_secs_f64());
        let newest = spare.len() - 1;
        // The loss from dropping a checkpoint is the gap that it would leave, relative to its age.
        let loss = |&index: &usize| {
            let gap = work(index + 1) - work(index.wrapping_sub(1));
            let age = work(newest) - work(index);
            gap / (age + 1e-9)
        };
        let Some(least) = (0..newest).min_by(|a, b| loss(a).total_cmp(&loss(b))) else { return false };
        let SpareCheckpoint { era, generation, bytes, .. } = spare[least];
        let generation = generation.clone();
        if let Some(era) = self.eras.get_mut(&era) {
            era.checkpoints.remove(&generation);
        }
        self.bytes -= bytes;
        true
    }

    /// Drops the eras that no entry needs, and cuts the timeline short where it led through them.
    fn drop_unneeded_eras(&mut self, here: &Position) {
        let mut needed = BTreeSet::new();
        // Once an era has been passed on the way to an earlier one, all before it is known to be needed.
        let mut passed = BTreeSet::new();
        for mut at in self.entries.iter().flat_map(|entry| [&entry.position, &entry.tip]).chain([here]) {
            needed.insert(at.era);
            while let Era { origin: Some(origin), checkpoints, .. } = &self.eras[&at.era]
                && checkpoints.range(..=&at.generation).next().is_none()
                && passed.insert(at.era)
            {
                at = &origin.parent;
                needed.insert(at.era);
            }
        }
        for (id, mut era) in std::mem::take(&mut self.eras).into_iter().filter(|(id, _)| needed.contains(id)) {
            let parent = era.origin.as_ref().map(|origin| &origin.parent);
            let earliest = parent.and_then(|parent| {
                Some(&self.eras.get(&parent.era)?.earliest).filter(|&first| *first <= parent.generation)
            });
            if let Some(earliest) = earliest {
                era.earliest = earliest.clone();
            } else if let Some(first) = era.checkpoints.keys().next() {
                era.origin = None;
                era.earliest = first.clone();
            }
            self.eras.insert(id, era);
        }
        self.bytes = self.eras.values().map(Era::bytes).sum();
    }
}

#[cfg(test)]
mod tests {
    use glidefield_model::{Pattern, Setting};

    use super::*;

    fn checkpoint(generation: u32) -> Checkpoint {
        let setting = Setting { generation: generation.into(), ..Setting::default() };
        Checkpoint { pattern: Pattern { setting, ..Pattern::default() }, soup: None, tracking: None, marked: None }
    }

    /// Runs to `generation` and makes a change there, as an entry of its own.
    fn change_at(history: &mut History, generation: u32) -> Position {
        let parent = Position { era: history.entry().position.era, generation: generation.into() };
        let position = history.branch(&parent, Change::Track(None), Some(Change::Track(None)));
        history.extend("Track", &position);
        history.seal();
        position
    }

    fn letters(steps: VecDeque<ReplayStep>) -> String {
        steps
            .iter()
            .map(|step| match step {
                ReplayStep::Restore(..) => 'c',
                ReplayStep::Apply(..) => 'a',
                ReplayStep::Run(_) => 'r',
            })
            .collect()
    }

    #[test]
    fn a_route_takes_a_change_back_or_starts_from_the_latest_checkpoint() {
        let mut history = History::new(checkpoint(0), About::default(), 1 << 20);
        let [first, second] = [5, 5].map(|generation| change_at(&mut history, generation));
        assert_eq!(letters(history.route(Some(&second), &first)), "a");
        assert_eq!(letters(history.route(None, &second)), "crarar");
        history.keep(&first, checkpoint(5), Duration::ZERO);
        assert_eq!(letters(history.route(None, &second)), "crar");
        assert_eq!([history.at(&4u8.into()).era, history.at(&5u8.into()).era], [0, second.era]);
    }

    #[test]
    fn trimming_keeps_to_the_budget_and_leaves_every_entry_within_reach() {
        let mut history = History::new(checkpoint(0), About::default(), 20_000);
        for generation in 1..200 {
            let here = change_at(&mut history, generation);
            history.keep(&here, checkpoint(generation), Duration::from_secs(generation.into()));
            history.trim(&here);
            assert!(history.bytes() <= 20_000);
            assert!(history.entries.iter().all(|entry| letters(history.route(None, &entry.position)).starts_with('c')));
        }
        assert!(history.entries.len() > 3);
    }
}
