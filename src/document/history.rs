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
//! Here a generation is the engine's count of steps, which rises even while a reversible rule runs backwards.
//! `calendar.rs` says what users see of it.
//!
//! The invariant is that an era with no parent always has a checkpoint, so every entry can be reached. Other
//! checkpoints only make the way shorter. Over budget, those are thinned out first, and then the oldest entries are
//! forgotten.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use glidefield_model::Bounds;
use num_bigint::BigUint;

use crate::calendar::Calendar;
use crate::change::{Change, Checkpoint};
use crate::selection::FloatingSelection;
use crate::status::About;

/// The bytes that an undo entry or an era (the history between two changes) takes, apart from its cells.
const OVERHEAD: u64 = 384;

/// The facts that stay the same throughout an era, which is the history from one change of the board to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct EraState {
    /// Identifies the latest edit of the cells, by the id of the era (span of history) that the edit began. Boards with
    /// equal revisions differ only by running.
    pub(crate) revision: u64,
    /// The generation at which the latest edit of the cells was made.
    pub(crate) edited_at: BigUint,
    /// The id of the era (span of undo history) in which the pattern was opened or made anew. Two boards belong to the
    /// same file only if their `root` is equal.
    pub root: u64,
    /// How many of the edits that the board's file asks for, such as a puzzle's folds, have been made.
    pub stage: usize,
    /// Where the board has turned round in time, on its way to this era.
    pub calendar: Calendar,
}

/// Identifies a version of the user's edits. A board has unsaved edits if its revision differs from the revision that
/// was saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Revision {
    /// An id of the latest edit of the cells: that of the era (span of history) which the edit began.
    pub cells: u64,
    /// The serial number of the latest edit of the pattern's name and comments.
    pub description: u64,
}

/// A selection that was moved on top of other cells, and is kept apart from them. It is valid only while the board is
/// at `position` in its history and has `area` selected.
#[derive(Clone)]
pub(super) struct FloatingAt {
    pub position: Position,
    pub area: Bounds,
    pub cells: Arc<FloatingSelection>,
}

struct KeptCheckpoint {
    checkpoint: Arc<Checkpoint>,
    /// The total time that had been spent stepping and editing the board when this copy of the board was stored.
    work: Duration,
}

/// A checkpoint that may be dropped to save memory. `work`, the time spent stepping and editing before it was taken,
/// is the first field, so that sorting puts the oldest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SpareCheckpoint<'a> {
    work: Duration,
    era: u64,
    generation: &'a BigUint,
    bytes: u64,
}

/// Identifies one board of the history, by its era (the span of history that one change began) and its generation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Position {
    pub era: u64,
    pub generation: BigUint,
}

/// One step of a replay. Each variant holds the position in the history at which the step leaves the board.
pub(super) enum ReplayStep {
    Restore(Arc<Checkpoint>, Position),
    Apply(Arc<Change>, Position),
    Run(Position),
}

/// The change that began an era (a span of history with no further change), and the position at which it was made.
struct EraOrigin {
    parent: Position,
    change: Arc<Change>,
    /// The change that undoes `change`, if there is a cheap one.
    inverse: Option<Arc<Change>>,
}

/// A span of history that begins with one change or one new board, and then only runs.
struct Era {
    /// The edit that began this era (span of history). `None` if the era starts from a stored copy of the board, and
    /// follows no other era.
    origin: Option<EraOrigin>,
    /// Full copies of the board within this era (the span of history between two edits), keyed by their generation.
    checkpoints: BTreeMap<BigUint, KeptCheckpoint>,
    /// The earliest generation that can be reached through this era (span of history) and the eras that led to it.
    earliest: BigUint,
    era_state: EraState,
}

impl Era {
    /// About how many bytes of memory this era (span of history) takes: the edit that began it, that edit's inverse,
    /// and its stored copies of the board.
    fn bytes(&self) -> u64 {
        let changes = self.origin.iter().flat_map(|origin| origin.inverse.iter().chain([&origin.change]));
        let checkpoints = self.checkpoints.values().map(|kept| kept.checkpoint.bytes());
        OVERHEAD + changes.map(|change| change.bytes()).chain(checkpoints).sum::<u64>()
    }
}

/// One entry of the undo list: the state of the document to which an undo or a redo returns.
#[derive(Clone)]
pub(super) struct UndoEntry {
    /// The name of the command that made this entry, as the Undo and Redo menu items show it.
    pub label: &'static str,
    pub position: Position,
    /// The end of the timeline: the farthest position reached, to which the user can seek forward again after going
    /// back.
    pub tip: Position,
    pub selection: Option<Bounds>,
    /// If the selection was moved on top of other cells: its own cells and those under it, kept apart.
    pub floating: Option<FloatingAt>,
    /// The pattern's name and comments. They belong to no generation, so going to another generation keeps them.
    pub about: Arc<About>,
    /// The serial number of the latest edit of the pattern's name and comments.
    pub described: u64,
}

#[derive(Default)]
pub(super) struct History {
    /// The eras (spans of history that each begin with one change), keyed by id. A parent's id is less than its
    /// child's.
    eras: BTreeMap<u64, Era>,
    next_era: u64,
    /// How many times the name and comments have been edited, which numbers those edits.
    descriptions: u64,
    entries: Vec<UndoEntry>,
    /// The index of the current entry in the undo list. The entries after that index can be redone.
    cursor: usize,
    /// Whether further changes join the latest undo entry, as during a brush stroke, a drag of the timeline, or play.
    open: bool,
    /// The name of the group of commands that is being recorded as one undo entry, if there is such a group.
    group: Option<&'static str>,
    /// About how many bytes of memory all the eras (spans of undo history) take.
    bytes: u64,
    /// The bytes of memory taken by the first checkpoint, which holds the board as it was opened.
    first_bytes: u64,
    /// The bytes of memory that the history may take.
    pub budget: u64,
}

impl History {
    /// Starts a history whose only undo entry is the board `first`, with the name and comments in `about`. The history
    /// may take `budget` bytes.
    pub(crate) fn new(first: Checkpoint, about: About, budget: u64) -> Self {
        let mut history = Self { first_bytes: first.bytes(), budget, ..Self::default() };
        let position = history.begin(first, Duration::ZERO);
        // An undo entry's `tip` is the end of its timeline, and `described` numbers the edits of the pattern's name and
        // comments.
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

    /// The names of the commands that Undo and Redo would act on, in that order. Each is `None` if there is no such
    /// command.
    pub(crate) fn labels(&self) -> (Option<&'static str>, Option<&'static str>) {
        ((self.cursor > 0).then(|| self.entry().label), self.entries.get(self.cursor + 1).map(|entry| entry.label))
    }

    /// The first and last generations of the timeline, which is the range in which the user can seek.
    pub(crate) fn span(&self) -> (BigUint, BigUint) {
        let tip = &self.entry().tip;
        (self.eras[&tip.era].earliest.clone(), tip.generation.clone())
    }

    /// Stores `era` (a span of history that one edit or new board begins) under the next free id, and returns the
    /// position of `generation` within that era.
    fn add(&mut self, era: Era, generation: BigUint) -> Position {
        self.bytes += era.bytes();
        self.eras.insert(self.next_era, era);
        self.next_era += 1;
        Position { era: self.next_era - 1, generation }
    }

    /// Starts an era (a span of history) with no parent from the checkpoint `first`, and returns its first position.
    /// `work` is the total time spent stepping and editing so far.
    pub(crate) fn begin(&mut self, first: Checkpoint, work: Duration) -> Position {
        let earliest = first.pattern.setting.generation.clone();
        let calendar = Calendar::starting(&first.pattern.setting);
        let checkpoints = BTreeMap::from([(earliest.clone(), KeptCheckpoint { checkpoint: Arc::new(first), work })]);
        let root = self.next_era;
        let era_state = EraState { revision: root, edited_at: earliest.clone(), root, stage: 0, calendar };
        self.add(Era { origin: None, checkpoints, earliest: earliest.clone(), era_state }, earliest)
    }

    /// Starts an era (a span of history) with a `change` that was made at the position `parent`, and returns the
    /// position just after the change. `inverse` undoes the change. Neither tracking a cell nor turning round in
    /// time counts as an edit to be saved.
    pub(crate) fn branch(&mut self, parent: &Position, change: Change, inverse: Option<Change>) -> Position {
        let Era { earliest, era_state, .. } = &self.eras[&parent.era];
        let earliest = earliest.clone();
        let mut era_state = era_state.clone();
        if !matches!(change, Change::Track(_) | Change::TurnRound) {
            era_state.revision = self.next_era;
            era_state.edited_at = parent.generation.clone();
        }
        let origin = EraOrigin { parent: parent.clone(), change: Arc::new(change), inverse: inverse.map(Arc::new) };
        self.add(
            Era { origin: Some(origin), checkpoints: BTreeMap::new(), earliest, era_state },
            parent.generation.clone(),
        )
    }

    /// Adds an undo entry called `label` for `position`, and discards the entries that could be redone. If the latest
    /// entry is still `open` (being added to), that entry is moved to `position` instead.
    pub(crate) fn record(&mut self, label: &'static str, position: &Position) {
        if !self.open {
            self.entries.truncate(self.cursor + 1);
            self.entries.push(UndoEntry { label: self.group.unwrap_or(label), ..self.entry().clone() });
            self.cursor += 1;
            self.open = true;
        }
        self.entry_mut().position = position.clone();
    }

    /// Records `position` in the undo list under `label`, after the board has run or been changed. It also becomes the
    /// end of the timeline (`tip`), unless the timeline already goes further with no change in between.
    pub(crate) fn extend(&mut self, label: &'static str, position: &Position) {
        self.record(label, position);
        let tip = &mut self.entry_mut().tip;
        if tip.era != position.era || tip.generation < position.generation {
            *tip = position.clone();
        }
    }

    /// Inserts an undo entry called `label` for `position` after the current entry, and makes it current. The entries
    /// that can be redone are kept. Does nothing if the current entry is already at `position`.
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

    /// Frees the era (span of history) with this `id`, if no undo entry and no later era refers to it. A script can
    /// leave many such eras within one undo entry.
    pub(crate) fn forget_if_unused(&mut self, id: u64) {
        let is_entered = self.entries.iter().any(|entry| entry.position.era == id || entry.tip.era == id);
        let mut later = self.eras.range(id..).filter_map(|(_, era)| era.origin.as_ref());
        if !is_entered && !later.any(|origin| origin.parent.era == id) {
            self.bytes -= self.eras.remove(&id).map_or(0, |era| era.bytes());
        }
    }

    /// Sets the pattern's name and comments in the current undo entry, and gives that edit a new serial number.
    pub(crate) fn describe(&mut self, about: About) {
        self.descriptions += 1;
        self.entries[self.cursor].described = self.descriptions;
        self.entry_mut().about = Arc::new(about);
    }

    /// Ends the latest undo entry, so that the next change starts a new one. Does nothing while commands are being
    /// grouped.
    pub(crate) fn seal(&mut self) {
        self.open &= self.group.is_some();
    }

    /// Ends the latest undo entry and any group of commands. With a `label`, starts a new group: all the changes that
    /// follow become one undo entry of that name.
    pub(crate) fn group(&mut self, label: Option<&'static str>) {
        self.open = false;
        self.group = label;
    }

    /// Moves to the next undo entry if `forward` (redo), or else to the previous entry (undo), and returns it. `None`
    /// if there is no such entry. Either way, any group of commands is ended.
    pub(crate) fn turn(&mut self, forward: bool) -> Option<&UndoEntry> {
        self.group(None);
        self.cursor =
            self.cursor.checked_add_signed(if forward { 1 } else { -1 }).filter(|&at| at < self.entries.len())?;
        Some(self.entry())
    }

    /// The position on the current timeline at `generation`, after any edits that were made in that generation. A
    /// `generation` before the timeline starts is taken as the timeline's first.
    pub(crate) fn at(&self, generation: &BigUint) -> Position {
        let mut era = self.entry().tip.era;
        let generation = generation.max(&self.eras[&era].earliest).clone();
        while let Some(origin) = self.eras[&era].origin.as_ref().filter(|origin| origin.parent.generation > generation)
        {
            era = origin.parent.era;
        }
        Position { era, generation }
    }

    /// Plans the steps (restore a checkpoint, apply a change, run) that produce the board at position `to`. `from` is
    /// the position of the present board, which is used where it saves work. With `None`, the plan starts from a
    /// checkpoint.
    pub(crate) fn route(&self, from: Option<&Position>, to: &Position) -> VecDeque<ReplayStep> {
        if let Some(steps) = from.and_then(|from| self.route_back(from, to)) {
            return steps;
        }
        let mut steps = VecDeque::new();
        // Plan the replay backwards from the target `to`, through ever earlier eras (spans of history between two
        // edits), until a checkpoint (a stored copy of the board) or the present board is reached.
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

    /// Plans the way back from `from` to `to` by applying the stored inverses of changes, with no stepping. `None` if a
    /// change has no inverse, or if `to` cannot be reached that way.
    fn route_back(&self, from: &Position, to: &Position) -> Option<VecDeque<ReplayStep>> {
        let mut steps = VecDeque::new();
        let mut at = from;
        while at.era > to.era && at.generation == to.generation {
            // An era is the span of history that one change began. The era's `origin` has that change and its inverse.
            let origin = self.eras[&at.era].origin.as_ref()?;
            at = &origin.parent;
            steps.push_back(ReplayStep::Apply(Arc::clone(origin.inverse.as_ref()?), at.clone()));
        }
        (at == to).then_some(steps)
    }

    /// Stores `checkpoint` as the copy of the board at position `at`, unless that has one already. `work` is the total
    /// time spent stepping and editing so far.
    pub(crate) fn keep(&mut self, at: &Position, checkpoint: Checkpoint, work: Duration) {
        if let Some(era) = self.eras.get_mut(&at.era).filter(|era| !era.checkpoints.contains_key(&at.generation)) {
            self.bytes += checkpoint.bytes();
            era.checkpoints.insert(at.generation.clone(), KeptCheckpoint { checkpoint: Arc::new(checkpoint), work });
        }
    }

    /// Shrinks the history to its memory budget if it can: by dropping checkpoints, and then by forgetting the oldest
    /// undo entries. The board at position `here` can still be replayed afterwards.
    pub(crate) fn trim(&mut self, here: &Position) {
        // The undo history may always take half its memory budget on top of its copy of the board as first opened.
        // Otherwise a file as large as the budget would leave no room for undo.
        let allowed = self.budget.max(self.first_bytes + self.budget / 2);
        while self.bytes() > allowed && self.drop_one_checkpoint() {}
        while self.bytes() > allowed && self.cursor > 0 {
            let forgotten = self.cursor.div_ceil(8);
            self.entries.drain(..forgotten);
            self.cursor -= forgotten;
            self.drop_unneeded_eras(here);
        }
    }

    /// Drops the checkpoint (stored copy of the board) that replays will miss least, so that the remaining checkpoints
    /// lie close together in the recent past and ever farther apart before that. The newest is always kept. Returns
    /// `false` if none was dropped, as when the optional checkpoints take at most half the memory budget.
    fn drop_one_checkpoint(&mut self) -> bool {
        let mut spare = Vec::new();
        for (&id, era) in &self.eras {
            // An era (the span of history between two edits) with no parent era can be replayed only from its first
            // checkpoint (stored copy of the board). So that checkpoint must not be dropped.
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
        // Scores how much undo would suffer if a checkpoint (a stored copy of the board) were dropped: the computing
        // time between the checkpoints before and after it, divided by its age.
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

    /// Frees the eras (spans of history) that are not needed to replay any undo entry or the position `here`. An era
    /// that loses its parent then starts at its own first checkpoint.
    fn drop_unneeded_eras(&mut self, here: &Position) {
        let mut needed = BTreeSet::new();
        // The ids of the eras (spans of history between two edits) whose parent links have been followed already. Their
        // ancestors are in `needed`, so a later walk up the parents can stop at any of these eras.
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
