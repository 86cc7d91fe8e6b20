//! A rule of any family: how one is made, and what becomes of the cells when one replaces another.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Appearance, Decisions, FunctionRule, RangeRule, StateMeaning, TwoStateRule};

/// How a cell's next state is found. With more than two states, empty space stays empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Family {
    /// A table of the 512 neighbourhoods.
    TwoStates(TwoStateRule),
    /// State 1 is live under the rule. A cell that dies passes through each higher state, up to this many in all.
    Generations(TwoStateRule, usize),
    /// Odd states are live under the rule, and seven states record where cells have been.
    History(TwoStateRule),
    /// Odd states are live under the rule, and 26 states record where cells have been and also label them.
    Super(TwoStateRule),
    /// What a `.rule` file's table or tree says.
    Table(Arc<Decisions>),
    /// What a plain function of nine cells says.
    Function(Arc<FunctionRule>),
    /// Larger than Life or HROT.
    Range(Arc<RangeRule>),
}

const NO_B0: &str = "with more than two states, a rule cannot have B0";
const FILLS_SPACE: &str = "with more than two states, empty space must stay empty, and this rule fills it";

/// What a `.rule` file adds to a rule.
#[derive(Clone, PartialEq, Eq)]
pub struct RuleFile {
    /// What the file calls the rule, if it defines it. Otherwise a name that is made from the rule's notation.
    pub name: String,
    /// The whole file.
    pub text: Arc<String>,
    /// Where it is, if it is a file of its own.
    pub path: Option<PathBuf>,
    /// Whether it defines the rule, which then goes by its name. If not, it only says how the states look.
    pub defines_rule: bool,
    /// The colours, names and icons that it gives the states.
    pub appearance: Appearance,
}

/// A rule of any family. Clones share any table.
#[derive(Clone, PartialEq, Eq)]
pub struct Rule {
    family: Family,
    file: Option<Arc<RuleFile>>,
    /// Whether the file is saved within a pattern.
    embedded: bool,
}

impl Rule {
    /// The most states of any rule.
    pub const MOST_STATES: usize = 256;

    /// Under History and Super, the one mark that changes which cells live: it kills its neighbours.
    #[doc(hidden)]
    pub const BOUNDARY: u8 = 6;

    /// Conway's Life, B3/S23.
    pub const CONWAY: Self = Self::of_two_states(TwoStateRule::CONWAY);
    /// Green vs. Red, B36/S236.
    pub const GREEN_RED: Self = Self::of_two_states(TwoStateRule::GREEN_RED);

    const fn of_two_states(rule: TwoStateRule) -> Self {
        Self { family: Family::TwoStates(rule), file: None, embedded: false }
    }

    /// The rule of [`TwoStateRule::from_fn`].
    pub fn from_fn(next: impl FnMut(usize) -> bool) -> Self {
        Self::of_two_states(TwoStateRule::from_fn(next))
    }

    /// The rule of [`TwoStateRule::totalistic`].
    pub const fn totalistic(birth: u16, survival: u16) -> Self {
        Self::of_two_states(TwoStateRule::totalistic(birth, survival))
    }

    /// The rule of `family`, restated in a simpler family if it fits one. The error says why there is no such rule.
    pub fn new(family: Family) -> Result<Self, &'static str> {
        let family = match family {
            Family::Range(rule) => rule.narrow().unwrap_or(Family::Range(rule)),
            family => family,
        };
        let family = match family {
            Family::Generations(base, 2) => Family::TwoStates(base),
            Family::Generations(_, states) if !(2..=Self::MOST_STATES).contains(&states) => {
                return Err("a rule has from 2 to 256 states");
            }
            Family::Generations(base, _) | Family::History(base) | Family::Super(base) if base.next(0) => {
                return Err(NO_B0);
            }
            Family::Range(rule) if rule.states > 2 && rule.next_uniform(false) => return Err(NO_B0),
            Family::Table(table) if table.states() == 2 => Family::TwoStates(TwoStateRule::from_fn(|index| {
                table.next(&std::array::from_fn(|at| (index >> (8 - at) & 1) as u8)) == 1
            })),
            Family::Table(table) if table.next(&[0; 9]) != 0 => return Err(FILLS_SPACE),
            Family::Function(function) if function.next(&[0; 9]) != 0 => return Err(FILLS_SPACE),
            family => family,
        };
        Ok(Self { family, file: None, embedded: false })
    }

    /// The same rule, with the name and the appearance of `file` in place of any that it had. Cells evolve as before.
    pub fn with_file(self, file: RuleFile) -> Self {
        Self { file: Some(Arc::new(file)), ..self }
    }

    /// The same rule, which is or is not saved within its patterns if it has a file.
    pub fn embedded(self, embedded: bool) -> Self {
        Self { embedded: embedded && self.file.is_some(), ..self }
    }

    /// How its next states are found, with the table or the counts that say so.
    pub fn family(&self) -> &Family {
        &self.family
    }

    /// What a `.rule` file adds to it. `None` for a rule that has no file and has not been recoloured.
    pub fn file(&self) -> Option<&Arc<RuleFile>> {
        self.file.as_ref()
    }

    /// The text to save within a pattern, if any is.
    pub fn text_to_embed(&self) -> Option<&str> {
        self.file.as_ref().filter(|_| self.embedded).map(|file| file.text.as_str()).filter(|text| !text.is_empty())
    }

    /// The same rule, with these states shown in these colours. No file keeps them.
    pub fn recoloured(self, colours: &[(u8, super::Rgb)]) -> Self {
        let plain = || RuleFile {
            name: self.to_string(),
            text: Arc::default(),
            path: None,
            defines_rule: false,
            appearance: Appearance::default(),
        };
        let mut file = self.file.as_deref().cloned().unwrap_or_else(plain);
        file.appearance.colours.extend(colours.iter().copied());
        if colours.is_empty() { self } else { self.with_file(file) }
    }

    /// The rule of the same family on another `base`.
    pub fn with_base(&self, base: TwoStateRule) -> Result<Self, &'static str> {
        Self::new(match self.family {
            Family::TwoStates(_) | Family::Table(_) | Family::Function(_) | Family::Range(_) => Family::TwoStates(base),
            Family::Generations(_, states) => Family::Generations(base, states),
            Family::History(_) => Family::History(base),
            Family::Super(_) => Family::Super(base),
        })
    }

    /// What a cell in `state` becomes when the rule changes from `old` to this one. Marks mean nothing to other
    /// families, a dying cell for which there is no state dies, and any other takes the last state.
    pub fn adopt(&self, old: &Self, state: u8) -> u8 {
        let fits = usize::from(state) < self.states();
        let dying = old.decays() && state > 1;
        // A table or function with the same number of states keeps the marks too.
        let may_read_marks =
            self.has_marks() || (self.states() == old.states() && self.state_meaning() == StateMeaning::Arbitrary);
        if old.has_marks() {
            return if may_read_marks && fits { state } else { state % 2 };
        }
        if dying && (self.has_marks() || !fits) {
            return 0;
        }
        if fits { state } else { (self.states() - 1) as u8 }
    }

    /// Whether a change from `old` to this rule leaves every cell as it is, and held in the same way.
    pub fn keeps_cells_of(&self, old: &Self) -> bool {
        self.planes() == old.planes() && (0..=(old.states() - 1) as u8).all(|state| self.adopt(old, state) == state)
    }
}

impl From<TwoStateRule> for Rule {
    fn from(rule: TwoStateRule) -> Self {
        Self::of_two_states(rule)
    }
}

impl Default for Rule {
    fn default() -> Self {
        Self::CONWAY
    }
}

impl PartialEq<TwoStateRule> for Rule {
    fn eq(&self, rule: &TwoStateRule) -> bool {
        self.two_states() == Some(*rule)
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
