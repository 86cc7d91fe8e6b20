//! From a table's transitions to a decision tree, without listing every neighbourhood or permutation.
//!
//! A table is a list of transitions, and the first that matches a neighbourhood gives the cell's next state. The tree
//! asks for one cell at each level. Equal subtrees are shared, so it is a multi-valued decision diagram.
//!
//! Once some cells are known, each transition has either failed or has a **remainder**: what it still demands of the
//! other cells. A node of the tree is identified by the remainders that can still match there, in their order.
//! Remainders are interned (hash consing), so that a list of them is a cheap key, and equal nodes are found once.
//!
//! Under the symmetry `permute`, a remainder is a **bag**: a multiset of sets of states, to be matched in any order. A
//! cell takes one set out of the bag, so the permutations are never listed.
//!
//! Every step is counted, and the compiler gives up on a table that takes too many steps or too much memory.

use std::rc::Rc;

use glidefield_model::rule::{Arrangements, Decisions, StateSet, Transition, Transitions};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Cause, ReadError};
use crate::limits;

/// Identifies a set of cell states. An id up to 255 is the set of just that state; higher ids are interned sets.
pub(crate) type SetId = u32;
/// Identifies an interned remainder: what a transition still demands of the cells that have not been tested.
type RestId = u32;

/// How many partial transitions are made, or steps of compiling are taken, between two checks of free memory.
const BETWEEN_MEMORY_CHECKS: usize = 1 << 14;
/// About the most bytes that one step of compiling adds to the temporary lists of a decision tree's node.
const BYTES_A_STEP: usize = 64;

/// What a table's transition still demands of the cells that have not been tested yet.
#[derive(Clone, PartialEq, Eq, Hash)]
enum TransitionRest {
    /// Every cell has matched, and the transition gives this next state.
    Done(u8),
    /// The next cell's state must be in this set, and the cells after it must match this remainder of the transition.
    Then(SetId, RestId),
    /// The remaining cells must match these sets of states, one each, in any order. The `u8` is the next state.
    Bag(Rc<[SetId]>, u8),
}

struct Rest {
    shape: TransitionRest,
    result: u8,
    /// For a transition that matches in any order, a cache of each set of states that the next cell may be in, with
    /// what then remains to match. It is filled when first needed.
    ways: Option<Rc<[(SetId, RestId)]>>,
}

/// A rule table's transitions, in order. The first that matches a neighbourhood gives the next state.
#[derive(Default)]
pub(crate) struct Cases {
    /// The interned sets of several states. The set at index i has the id 256 + i.
    sets: Vec<Rc<[u8]>>,
    set_ids: FxHashMap<Rc<[u8]>, SetId>,
    rests: Vec<Rest>,
    rest_ids: FxHashMap<TransitionRest, RestId>,
    /// Every whole transition, in the table's order.
    all: Vec<RestId>,
    /// The length of `rests` and `all` together at the last check of free memory.
    last_memory_check: usize,
}

pub(crate) fn too_large() -> ReadError {
    let limit = "the rule is too large: the limits are 2^21 transitions once bound variables are spelt out, \
                 and either 2^29 bits for those transitions or 36 million entries for a decision tree";
    Cause::Limit(limit.into()).into()
}

impl Cases {
    /// The id of the set of `states`, which is interned if new. A single state is its own id, and other sets start at
    /// 256.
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

    /// Every set of states, indexed by its id.
    pub(super) fn all_sets(&self) -> Vec<StateSet> {
        (0..256 + self.sets.len() as SetId).map(|set| self.members(set).collect()).collect()
    }

    /// About the bytes that the transitions' lists and map take. When they next grow, they need twice as much more.
    fn bytes(&self) -> usize {
        self.rests.capacity() * size_of::<Rest>()
            + self.rest_ids.capacity() * size_of::<(TransitionRest, RestId)>()
            + self.all.capacity() * size_of::<RestId>()
    }

    /// The states in the set whose id is `set`. An id below 256 is that one state.
    fn members(&self, set: SetId) -> impl Iterator<Item = u8> {
        let several = set.checked_sub(256).map_or(&[][..], |at| &self.sets[at as usize]);
        several.iter().copied().chain(u8::try_from(set).ok())
    }

    /// Interns `shape`, the unmatched remainder of a transition whose next state is `result`, and returns its id. Fails
    /// if the table has grown too large for the limits or the memory.
    fn rest(&mut self, shape: TransitionRest, result: u8) -> Result<RestId, ReadError> {
        // `self.rests` holds the interned remainders of transitions, and `self.all` the table's whole transitions.
        let count = self.rests.len() + self.all.len();
        if self.rests.len().max(self.all.len() / 2) >= 2 * limits::TRANSITIONS {
            return Err(too_large());
        }
        if count >= self.last_memory_check + BETWEEN_MEMORY_CHECKS {
            self.last_memory_check = count;
            limits::check_room_for_rule(2 * self.bytes())?;
        }
        Ok(*self.rest_ids.entry(shape).or_insert_with_key(|shape| {
            self.rests.push(Rest { shape: shape.clone(), result, ways: None });
            self.rests.len() as RestId - 1
        }))
    }

    /// The id of a partial transition that gives the state `result` if the remaining cells match `sets` in any order.
    /// `sets` must be sorted.
    fn bag(&mut self, sets: &[SetId], result: u8) -> Result<RestId, ReadError> {
        // If every remaining cell must match the same set of states, the order of the cells does not matter, so match
        // them in a fixed order.
        if sets.first() == sets.last() {
            return self.chain(sets.iter().copied(), result);
        }
        self.rest(TransitionRest::Bag(sets.into(), result), result)
    }

    /// The id of a partial transition that gives the state `result` if the remaining cells match `sets` in order.
    fn chain(&mut self, sets: impl DoubleEndedIterator<Item = SetId>, result: u8) -> Result<RestId, ReadError> {
        let done = self.rest(TransitionRest::Done(result), result)?;
        sets.rev().try_fold(done, |rest, set| self.rest(TransitionRest::Then(set, rest), result))
    }

    /// Adds a transition to the state `result`, for a cell whose state is in the set `centre` and whose neighbours
    /// match the sets of `ring` in order.
    fn in_order(
        &mut self,
        centre: SetId,
        ring: impl DoubleEndedIterator<Item = SetId>,
        result: u8,
    ) -> Result<(), ReadError> {
        let whole = self.chain(std::iter::once(centre).chain(ring), result)?;
        self.all.push(whole);
        Ok(())
    }

    /// Adds a transition to the state `result`, for a cell whose state is in the set `centre` and whose neighbours
    /// match the sets of `ring` in any order.
    fn in_any_order(&mut self, centre: SetId, ring: &[SetId], result: u8) -> Result<(), ReadError> {
        let mut ring = ring.to_vec();
        ring.sort_unstable();
        let ring = self.bag(&ring, result)?;
        let whole = self.rest(TransitionRest::Then(centre, ring), result)?;
        self.all.push(whole);
        Ok(())
    }

    /// Appends to `ways` each way in which the partial transition `id` can match one more cell: a set of states for
    /// that cell, and the partial transition that then remains.
    fn ways(&mut self, id: RestId, ways: &mut Vec<(SetId, RestId)>) -> Result<(), ReadError> {
        // `Then` demands a set of states of the next cell, and `Done` demands nothing more. A `Bag` has sets to match
        // in any order, and its ways are cached.
        match &self.rests[id as usize] {
            Rest { ways: Some(known), .. } => ways.extend(&**known),
            Rest { shape: TransitionRest::Done(_), .. } => {}
            Rest { shape: TransitionRest::Then(set, rest), .. } => ways.push((*set, *rest)),
            Rest { shape: TransitionRest::Bag(sets, result), .. } => {
                let sets = Rc::clone(sets);
                let result = *result;
                let first = ways.len();
                for at in (0..sets.len()).filter(|&at| at == 0 || sets[at - 1] != sets[at]) {
                    ways.push((sets[at], self.bag(&[&sets[..at], &sets[at + 1..]].concat(), result)?));
                }
                self.rests[id as usize].ways = Some(ways[first..].into());
            }
        }
        Ok(())
    }

    /// Compiles `table`, whose sets of states are those of `self`, to a decision tree. Where no transition matches, the
    /// cell keeps its state. For that, a last transition is added for each state, which matches any neighbours. Fails
    /// if the tree is too large, or takes more than `most_work` steps to find.
    pub(super) fn decide(mut self, table: &Transitions, most_work: usize) -> Result<Decisions, ReadError> {
        for Transition { centre, neighbours, result } in table.iter() {
            match &table.arrangements {
                Arrangements::Any => self.in_any_order(centre, neighbours, result)?,
                Arrangements::Listed(orders) => {
                    for order in orders {
                        self.in_order(centre, order.iter().map(|&at| neighbours[at]), result)?;
                    }
                }
            }
        }
        let Transitions { states, ref cells, .. } = *table;
        let any = self.set(&(0..=(states - 1) as u8).collect::<Vec<_>>());
        let mut always_matching = FxHashSet::default();
        for state in 0..=(states - 1) as u8 {
            self.in_order(state.into(), std::iter::repeat_n(any, cells.len() - 1), state)?;
            for length in 0..cells.len() {
                always_matching.insert(self.chain(std::iter::repeat_n(any, length), state)?);
            }
        }
        let all = std::mem::take(&mut self.all);
        let tree = Decisions::new(states, cells.to_vec());
        let mut compiler = TreeCompiler {
            cases: self,
            always_matching,
            known: FxHashMap::default(),
            nodes: FxHashMap::default(),
            tree,
            work: 0,
            most_work,
            last_memory_check: 0,
        };
        compiler.node(cells.len(), all)?;
        Ok(compiler.tree)
    }
}

/// The cell states, grouped into classes that lead to the same child of one node of the decision tree.
struct StateClasses {
    /// For each state, the lowest state of its class, which represents the class.
    representatives: Vec<usize>,
    /// For each set of states, those of its members that represent a class.
    sets: FxHashMap<SetId, Vec<usize>>,
}

struct TreeCompiler {
    cases: Cases,
    /// The partial transitions that match whatever states the remaining cells have.
    always_matching: FxHashSet<RestId>,
    /// The offset of each built node in the decision tree, by the partial transitions that can still match there.
    known: FxHashMap<Vec<RestId>, u32>,
    /// The offset of each built node in the decision tree, by its level and entries, so that equal nodes are shared.
    nodes: FxHashMap<(usize, Vec<u32>), u32>,
    tree: Decisions,
    /// The steps of compiling taken so far, which are limited.
    work: usize,
    most_work: usize,
    /// The value of `work` at the last check of free memory.
    last_memory_check: usize,
}

impl TreeCompiler {
    /// Counts `steps` more steps of compiling a rule table. Fails past the limit on steps, or if memory is running out.
    fn spend(&mut self, steps: usize) -> Result<(), ReadError> {
        self.work += steps;
        if self.work > self.most_work {
            return Err(too_large());
        }
        if self.work >= self.last_memory_check + BETWEEN_MEMORY_CHECKS {
            self.last_memory_check = self.work;
            let maps = (self.known.capacity() + self.nodes.capacity()) * size_of::<((usize, Vec<u32>), u32)>();
            let tree = size_of_val(self.tree.branches()) + self.tree.leaves().len();
            limits::check_room_for_rule(2 * (maps + tree) + (steps + BETWEEN_MEMORY_CHECKS) * BYTES_A_STEP)?;
        }
        Ok(())
    }

    /// Normalises a `list` of partial transitions, of which the first match wins, so that equivalent lists tend to be
    /// equal. Drops repeated transitions, and transitions that are needless because another always matches. Sorts each
    /// run of transitions that have the same next state.
    fn simplify(&self, list: &mut Vec<RestId>) {
        let result = |id: &RestId| self.cases.rests[*id as usize].result;
        if let Some(end) = list.iter().position(|id| self.always_matching.contains(id)) {
            let last = list[end];
            list.truncate(list[..end].iter().rposition(|id| result(id) != result(&last)).map_or(0, |at| at + 1));
            list.push(last);
        }
        let mut seen = FxHashSet::default();
        list.retain(|&id| seen.insert(id));
        for same_result in list.chunk_by_mut(|a, b| result(a) == result(b)) {
            same_result.sort_unstable();
        }
    }

    /// Groups the cell states by partition refinement: each set of states in `ways` splits the classes. States that end
    /// in one class are in just the same sets, so they lead to the same child node, and the lowest stands for all.
    /// Returns that lowest state for each state, and for each set the members that stand for a class.
    fn classify_states(&mut self, ways: &[(SetId, RestId)]) -> StateClasses {
        let states = self.tree.states();
        let mut classes = vec![0; states];
        let mut count = 0;
        let mut sets = FxHashMap::default();
        for &(set, _) in ways {
            sets.entry(set).or_insert_with(|| {
                let mut split = FxHashMap::default();
                for state in self.cases.members(set).map(usize::from) {
                    self.work += 1;
                    classes[state] = *split.entry(classes[state]).or_insert_with(|| {
                        count += 1;
                        count
                    });
                }
                Vec::new()
            });
        }
        let mut firsts = FxHashMap::default();
        let representatives: Vec<usize> =
            (0..states).map(|state| *firsts.entry(classes[state]).or_insert(state)).collect();
        for (&set, members) in &mut sets {
            members.extend(self.cases.members(set).map(usize::from).filter(|&state| representatives[state] == state));
        }
        StateClasses { representatives, sets }
    }

    /// Builds the decision tree's node that picks the first match in `list`, the partial transitions still possible
    /// when `level` cells remain to be tested. Returns the node's offset in the tree, or at level 0 the next state.
    fn node(&mut self, level: usize, mut list: Vec<RestId>) -> Result<u32, ReadError> {
        // Each of `ways` is a set of states for the next cell, with what then remains of a transition. `self.known` and
        // `self.nodes` memoise nodes, by list and by entries. `spend` counts the work, and fails past its limit.
        if level == 0 {
            return Ok(self.cases.rests[list[0] as usize].result.into());
        }
        self.spend(list.len())?;
        self.simplify(&mut list);
        if let Some(&node) = self.known.get(&list) {
            return Ok(node);
        }
        let states = self.tree.states();
        let mut ways = Vec::new();
        for &id in &list {
            self.cases.ways(id, &mut ways)?;
        }
        let StateClasses { representatives, sets } = self.classify_states(&ways);
        self.spend(64 + states + 2 * ways.iter().map(|(set, _)| sets[set].len()).sum::<usize>())?;
        let mut lists = vec![Vec::new(); states];
        for (set, rest) in ways {
            for &state in &sets[&set] {
                lists[state].push(rest);
            }
        }
        let mut entries = Vec::with_capacity(states);
        for (state, list) in lists.into_iter().enumerate() {
            entries.push(if representatives[state] == state {
                self.node(level - 1, list)?
            } else {
                entries[representatives[state]]
            });
        }
        let key = (level, entries);
        let node = self.nodes.get(&key).copied().or_else(|| self.tree.add(level, &key.1)).ok_or_else(too_large)?;
        self.nodes.insert(key, node);
        self.known.insert(list, node);
        Ok(node)
    }
}
