//! What the state numbers in a file mean under its rule, and which of them are refused.

use super::error::ReadError;
use glidefield_model::rule::split_marks;
use glidefield_model::{Family, Rule, TwoStateRule};

/// How many states the RLE letters `A` to `X` stand for. A prefix letter adds a multiple of this.
pub(super) const LETTERS: u32 = 24;

/// The highest state that has been read. It is checked once the rule is known, which may be after the cells.
#[derive(Clone, Copy, Default)]
pub(super) struct HighestState {
    pub state: u32,
    /// The number of the first line that holds a cell in this state.
    pub line: u64,
}

impl HighestState {
    /// Records `state` and its `line` number, if it is the highest state so far.
    #[inline]
    pub(crate) fn note(&mut self, state: u32, line: u64) {
        if state > self.state {
            *self = Self { state, line };
        }
    }
}

/// What the states of a file's cells mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum States {
    /// 0 is dead and 1 is live.
    #[default]
    Two,
    /// The rule has this many states, and each is read as it is.
    Many(u32),
    /// A History or Super rule whose base rule has B0, read as two states: odd states are live and even ones dead, up
    /// to `last`. They differ only as annotations, except for state 6, which is a boundary.
    Marked { last: u32 },
    /// The states of any rule, in MCell's letters. A state that no rule has is read as 1.
    MCell,
}

impl States {
    /// Allows every state that any rule can have, for use while the file's rule is not yet known.
    pub(crate) const ANY: Self = Self::Many(Rule::MOST_STATES as u32);

    pub(crate) fn of(rule: &Rule) -> Self {
        if rule.states() == 2 { Self::Two } else { Self::Many(rule.states() as u32) }
    }

    /// Splits a rule's `name`, such as `LifeHistory`, into its two-state base and the states that its History or Super
    /// suffix allows. A name with no such suffix comes back whole, with two states.
    pub(crate) fn of_marked(name: &str) -> (&str, Self) {
        match split_marks(name).map(|(base, family)| (base, family(TwoStateRule::CONWAY))) {
            Some((base, Family::History(_))) => (base, Self::Marked { last: 6 }),
            Some((base, Family::Super(_))) => (base, Self::Marked { last: 25 }),
            _ => (name, Self::Two),
        }
    }

    pub(crate) fn lacking(state: u32, states: u32) -> ReadError {
        ReadError::malformed(format!("the rule has no state {state}; its states are 0 to {}", states - 1))
    }

    /// The characters that run-length data may hold under the states that `self` allows, as a list for an error
    /// message.
    pub(crate) fn expected(self) -> String {
        // `Many` has the number of states, `Marked` the last state of a History or Super rule, and `MCell` means that
        // program's letters. `LETTERS` is 24, for A to X.
        let letter = |state: u32| char::from(b'A' + ((state - 1) % LETTERS) as u8);
        let last = match self {
            Self::Two => return "b, o, $ or !".into(),
            Self::MCell => return "., A to X, aA to jX, or $".into(),
            Self::Many(states) => states - 1,
            Self::Marked { last } => last,
        };
        if last <= LETTERS {
            return format!("., A to {}, $ or !", letter(last));
        }
        format!("., A to X, pA to {}{}, $ or !", char::from(b'o' + ((last - 1) / LETTERS) as u8), letter(last))
    }

    /// The state to store for a cell that the file gives as `state`. Annotating states become plain live or dead where
    /// they cannot be kept. Fails for a state that the rule lacks, or for a boundary cell that two states cannot
    /// express.
    pub(crate) fn kept(self, state: u32) -> Result<u8, ReadError> {
        // `Marked` is a History or Super rule that is read as two states, in which odd states are live. `MCell` accepts
        // any state, and reads one above 255 as 1.
        match (self, state) {
            (_, 0 | 1) => Ok(state as u8),
            (Self::Many(states), _) if state < states => Ok(state as u8),
            (Self::MCell, _) => Ok(state.try_into().unwrap_or(1)),
            (Self::Marked { .. }, 6) => Err(ReadError::malformed(
                "state 6 (F) is a boundary that kills its neighbours, \
                 so the pattern would evolve differently in two states",
            )),
            (Self::Marked { last }, _) if state <= last => Ok(state as u8 % 2),
            (Self::Marked { last }, _) => Err(Self::lacking(state, last + 1)),
            (Self::Many(states), _) => Err(Self::lacking(state, states)),
            (Self::Two, _) => Err(Self::lacking(state, 2)),
        }
    }
}
