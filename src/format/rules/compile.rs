//! From a table's transitions to a decision tree, without listing every neighbourhood or permutation.
//!
//! A node of the tree is known by what is left of the transitions that can still match there, in their order. Equal
//! remainders have one number, so that equal nodes are found once.

use std::rc::Rc;

use glidefield_model::rule::Decisions;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Cause, ReadError};
use crate::limits;

/// The number of a set of states. Up to 255, it is the one state in it.
pub(crate) type SetId = u32;
type RestId = u32;

/// The remainders that are made, or the steps that are taken, between two looks at the memory that is left.
const ASKING_GAP: usize = 1 << 14;
/// About the most bytes that one step takes, in the lists of a node that is being worked out.
const BYTES_A_STEP: usize = 64;

/// What is left of a transition.
#[derive(Clone, PartialEq, Eq, Hash)]
enum TransitionRest {
    /// Nothing: it has matched, with this result.
    Done(u8),
    /// The next cell must be in a set.
    Then(SetId, RestId),
    /// The cells must be in these sets, in any order.
    Bag(Rc<[SetId]>, u8),
}

struct Rest {
    shape: TransitionRest,
    result: u8,
    /// Each set that the next cell may be in, with what is then left. A bag's are found when they are first needed.
    ways: Option<Rc<[(SetId, RestId)]>>,
}

/// Transitions, the first match among which wins.
#[derive(Default)]
pub(crate) struct Cases {
    sets: Vec<Rc<[u8]>>,
    set_ids: FxHashMap<Rc<[u8]>, SetId>,
    rests: Vec<Rest>,
    rest_ids: FxHashMap<TransitionRest, RestId>,
    all: Vec<RestId>,
    /// The length of `rests` and `all` together when the memory was last looked at.
    asked: usize,
}

pub(crate) fn too_large() -> ReadError {
    let limit = "the rule is too large: the limits are 2^21 transitions once bound variables are spelt out, and a decision tree of 36 million entries that takes 2^27 steps to find";
    Cause::Limit(limit.into()).into()
}

impl Cases {
    pub(super) fn set(&mut self, states: &[u8]) -> SetId {
        let mut states = states.to_vec();
        states.sort_unstable();
        match states[..] {
            [state] => state.into(),
            _ => *self.set_ids.entry(states.into()).or_insert_with_key(|states| {
                self.sets.push(Rc::clone(states));
                255 + self.sets.len() as SetId
            }),
        }
    }

    /// About the memory that its lists take. When they next grow, they need twice as much more.
    fn bytes(&self) -> usize {
        self.rests.capacity() * size_of::<Rest>()
            + self.rest_ids.capacity() * size_of::<(TransitionRest, RestId)>()
            + self.all.capacity() * size_of::<RestId>()
    }

    fn members(&self, set: SetId) -> impl Iterator<Item = u8> {
        let several = set.checked_sub(256).map_or(&[][..], |at| &self.sets[at as usize]);
        several.iter().copied().chain(u8::try_from(set).ok())
    }

    fn rest(&mut self, shape: TransitionRest, result: u8) -> Result<RestId, ReadError> {
        let count = self.rests.len() + self.all.len();
        if self.rests.len().max(self.all.len() / 2) >= 2 * limits::TRANSITIONS {
            return Err(too_large());
        }
        if count >= self.asked + ASKING_GAP {
            self.asked = count;
            limits::check_room_for_rule(2 * self.bytes())?;
        }
        Ok(*self.rest_ids.entry(shape).or_insert_with_key(|shape| {
            self.rests.push(Rest { shape: shape.clone(), result, ways: None });
            self.rests.len() as RestId - 1
        }))
    }

    fn bag(&mut self, sets: &[SetId], result: u8) -> Result<RestId, ReadError> {
        match sets.first() == sets.last() {
            true => self.chain(sets.iter().copied(), result),
            false => self.rest(TransitionRest::Bag(sets.into(), result), result),
        }
    }

    fn chain(&mut self, sets: impl DoubleEndedIterator<Item = SetId>, result: u8) -> Result<RestId, ReadError> {
        let done = self.rest(TransitionRest::Done(result), result)?;
        sets.rev().try_fold(done, |rest, set| self.rest(TransitionRest::Then(set, rest), result))
    }

    pub(crate) fn in_order(
        &mut self,
        centre: SetId,
        ring: impl DoubleEndedIterator<Item = SetId>,
        result: u8,
    ) -> Result<(), ReadError> {
        self.chain(std::iter::once(centre).chain(ring), result).map(|whole| self.all.push(whole))
    }

    pub(crate) fn in_any_order(&mut self, centre: SetId, ring: &[SetId], result: u8) -> Result<(), ReadError> {
        let mut ring = ring.to_vec();
        ring.sort_unstable();
        let ring = self.bag(&ring, result)?;
        self.rest(TransitionRest::Then(centre, ring), result).map(|whole| self.all.push(whole))
    }

    /// Adds each set that the next cell may be in to `ways`, with what is then left of `id`.
    fn ways(&mut self, id: RestId, ways: &mut Vec<(SetId, RestId)>) -> Result<(), ReadError> {
        match &self.rests[id as usize] {
            Rest { ways: Some(known), .. } => ways.extend(&**known),
            Rest { shape: TransitionRest::Done(_), .. } => {}
            Rest { shape: TransitionRest::Then(set, rest), .. } => ways.push((*set, *rest)),
            Rest { shape: TransitionRest::Bag(sets, result), .. } => {
                let (sets, result, first) = (Rc::clone(sets), *result, ways.len());
                for at in (0..sets.len()).filter(|&at| at == 0 || sets[at - 1] != sets[at]) {
                    ways.push((sets[at], self.bag(&[&sets[..at], &sets[at + 1..]].concat(), result)?));
                }
                self.rests[id as usize].ways = Some(ways[first..].into());
            }
        }
        Ok(())
    }

    /// The tree that asks for the `cells` in the order of a transition. Where none matches, the first stays as it is.
    pub(super) fn decide(mut self, states: usize, cells: &[usize]) -> Result<Decisions, ReadError> {
        let (any, mut sure) = (self.set(&(0..=(states - 1) as u8).collect::<Vec<_>>()), FxHashSet::default());
        for state in 0..=(states - 1) as u8 {
            self.in_order(state.into(), std::iter::repeat_n(any, cells.len() - 1), state)?;
            for length in 0..cells.len() {
                sure.insert(self.chain(std::iter::repeat_n(any, length), state)?);
            }
        }
        let all = std::mem::take(&mut self.all);
        let (known, nodes, tree) = (FxHashMap::default(), FxHashMap::default(), Decisions::new(states, cells.to_vec()));
        let mut search = TreeCompiler { cases: self, sure, known, nodes, tree, work: 0, asked: 0 };
        search.node(cells.len(), all)?;
        Ok(search.tree)
    }
}

struct TreeCompiler {
    cases: Cases,
    /// The remainders that match whatever follows.
    sure: FxHashSet<RestId>,
    /// Where each node starts in the tree: by what can still match there, and by its level and entries.
    known: FxHashMap<Vec<RestId>, u32>,
    nodes: FxHashMap<(usize, Vec<u32>), u32>,
    tree: Decisions,
    work: usize,
    /// The work that had been done when the memory was last looked at.
    asked: usize,
}

impl TreeCompiler {
    fn spend(&mut self, steps: usize) -> Result<(), ReadError> {
        self.work += steps;
        if self.work > limits::TABLE_STEPS {
            return Err(too_large());
        }
        if self.work >= self.asked + ASKING_GAP {
            self.asked = self.work;
            let maps = (self.known.capacity() + self.nodes.capacity()) * size_of::<((usize, Vec<u32>), u32)>();
            let tree = size_of_val(self.tree.branches()) + self.tree.leaves().len();
            limits::check_room_for_rule(2 * (maps + tree) + (steps + ASKING_GAP) * BYTES_A_STEP)?;
        }
        Ok(())
    }

    /// Drops from `list` all that cannot change its result, and puts the rest in one order where any will do.
    fn tidy(&self, list: &mut Vec<RestId>) {
        let result = |id: &RestId| self.cases.rests[*id as usize].result;
        if let Some(end) = list.iter().position(|id| self.sure.contains(id)) {
            let last = list[end];
            list.truncate(list[..end].iter().rposition(|id| result(id) != result(&last)).map_or(0, |at| at + 1));
            list.push(last);
        }
        let mut seen = FxHashSet::default();
        list.retain(|&id| seen.insert(id));
        list.chunk_by_mut(|a, b| result(a) == result(b)).for_each(<[RestId]>::sort_unstable);
    }

    /// The entry for the first match in `list`, when `level` cells are still to be asked for.
    fn node(&mut self, level: usize, mut list: Vec<RestId>) -> Result<u32, ReadError> {
        if level == 0 {
            return Ok(self.cases.rests[list[0] as usize].result.into());
        }
        self.spend(list.len())?;
        self.tidy(&mut list);
        if let Some(&node) = self.known.get(&list) {
            return Ok(node);
        }
        let (states, mut ways) = (self.tree.states(), Vec::new());
        list.iter().try_for_each(|&id| self.cases.ways(id, &mut ways))?;
        // States that are in just the same sets lead to the same node, and the first of them stands for all.
        let (mut kinds, mut count, mut sets) = (vec![0; states], 0, FxHashMap::default());
        for &(set, _) in &ways {
            sets.entry(set).or_insert_with(|| {
                let mut split = FxHashMap::default();
                for state in self.cases.members(set).map(usize::from) {
                    self.work += 1;
                    kinds[state] = *split.entry(kinds[state]).or_insert_with(|| {
                        count += 1;
                        count
                    });
                }
                Vec::new()
            });
        }
        let mut firsts = FxHashMap::default();
        let leaders: Vec<usize> = (0..states).map(|state| *firsts.entry(kinds[state]).or_insert(state)).collect();
        for (&set, members) in &mut sets {
            members.extend(self.cases.members(set).map(usize::from).filter(|&state| leaders[state] == state));
        }
        self.spend(64 + states + 2 * ways.iter().map(|(set, _)| sets[set].len()).sum::<usize>())?;
        let mut lists = vec![Vec::new(); states];
        for (set, rest) in ways {
            sets[&set].iter().for_each(|&state| lists[state].push(rest));
        }
        let mut entries = Vec::with_capacity(states);
        for (state, list) in lists.into_iter().enumerate() {
            entries.push(if leaders[state] == state { self.node(level - 1, list)? } else { entries[leaders[state]] });
        }
        let key = (level, entries);
        let node = self.nodes.get(&key).copied().or_else(|| self.tree.add(level, &key.1)).ok_or_else(too_large)?;
        self.nodes.insert(key, node);
        self.known.insert(list, node);
        Ok(node)
    }
}
