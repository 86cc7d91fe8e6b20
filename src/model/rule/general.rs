//! A rule of any family: how one is made, and what becomes of the cells when one replaces another.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::{
    Appearance, Decisions, FunctionRule, MargolusRule, PartitionedRule, RangeRule, StateMeaning, Transitions,
    TwoStateRule, alternating,
};

/// A rule's family, with the data that gives each cell's next state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Family {
    /// A two-state rule, as a table of the 512 neighbourhoods of 3 × 3 cells.
    TwoStates(TwoStateRule),
    /// A two-state rule with decay, and the total number of states. State 1 is live, and a cell that dies passes
    /// through each higher state before it returns to 0.
    Generations(TwoStateRule, usize),
    /// A two-state rule extended to seven states that record where cells have been. The odd states are live.
    History(TwoStateRule),
    /// A two-state rule extended to 26 states that record where cells have been and label them. The odd states are
    /// live.
    Super(TwoStateRule),
    /// A two-state rule extended to 21 states, most of them fixed cells that feed or kill their neighbours.
    Investigator(TwoStateRule),
    /// A rule defined by the table or the tree in a `.rule` file, compiled to a decision tree.
    Table(Arc<Decisions>),
    /// A rule defined by the table in a `.rule` file, whose decision tree would take too long to build.
    Transitions(Arc<Transitions>),
    /// A rule defined by a Rust function of the 3 × 3 cells.
    Function(Arc<FunctionRule>),
    /// A rule that counts the cells in a wide neighbourhood: Larger than Life or HROT (higher-range outer totalistic).
    Range(Arc<RangeRule>),
    /// A rule that replaces blocks of 2 × 2 cells.
    Margolus(Arc<MargolusRule>),
    /// A partitioned cellular automaton, in which each of a cell's four bits travels to a neighbour.
    Partitioned(PartitionedRule),
    /// Two rules of one family that take turns. The first steps the even generations.
    Alternating(Arc<[Rule; 2]>),
}

/// What a `.rule` file adds to a rule.
#[derive(Clone, PartialEq, Eq)]
pub struct RuleFile {
    /// What the file calls the rule, if it defines it. Otherwise a name that is made from the rule's notation.
    pub name: String,
    /// The whole text of the `.rule` file.
    pub text: Arc<String>,
    /// The path of the `.rule` file, or `None` if the text is not in a file of its own.
    pub path: Option<PathBuf>,
    /// Whether the file defines how cells evolve, in which case the rule is known by the file's name for it. If not,
    /// the file only says how the states look.
    pub defines_rule: bool,
    /// The colours, names and icons that the file gives the states.
    pub appearance: Appearance,
}

/// A rule of any family. Cloning is cheap, since clones share any large table.
#[derive(Clone, PartialEq, Eq)]
pub struct Rule {
    family: Family,
    file: Option<Arc<RuleFile>>,
    /// Whether the text of the rule's `.rule` file is saved inside pattern files that use the rule.
    embedded: bool,
    /// Whether each step undoes a generation of `family`. Only a reversible rule can be reversed.
    reversed: bool,
    /// The odd Wolfram number by which the rule was given, if it is one that runs as the even rule in `family`.
    wolfram_number: Option<u8>,
}

impl Rule {
    /// The most states of any rule.
    pub const MOST_STATES: usize = 256;

    /// The boundary state of History and Super rules, which kills its live neighbours. It is the only annotation state
    /// that changes which cells live.
    #[doc(hidden)]
    pub const BOUNDARY: u8 = 6;

    /// Conway's Life, B3/S23.
    pub const CONWAY: Self = Self::of_two_states(TwoStateRule::CONWAY);
    /// Green vs. Red, B36/S236.
    pub const GREEN_RED: Self = Self::of_two_states(TwoStateRule::GREEN_RED);

    const fn of_two_states(rule: TwoStateRule) -> Self {
        Self { family: Family::TwoStates(rule), file: None, embedded: false, reversed: false, wolfram_number: None }
    }

    /// The two-state `rule`, which prints as the odd Wolfram number `wolfram_number` if there is one.
    pub(super) fn numbered(rule: TwoStateRule, wolfram_number: Option<u8>) -> Self {
        Self { wolfram_number, ..Self::of_two_states(rule) }
    }

    pub(super) fn wolfram_number(&self) -> Option<u8> {
        self.wolfram_number
    }

    /// The two-state rule in which a cell is next live if `next` is true of its 3 × 3 neighbourhood, given as nine bits
    /// from 256 at the north-west to 1 at the south-east.
    pub fn from_fn(next: impl FnMut(usize) -> bool) -> Self {
        Self::of_two_states(TwoStateRule::from_fn(next))
    }

    /// The two-state rule in which a cell with n live neighbours is born if bit n of `birth` is set, and survives if
    /// bit n of `survival` is set.
    pub const fn totalistic(birth: u16, survival: u16) -> Self {
        Self::of_two_states(TwoStateRule::totalistic(birth, survival))
    }

    /// Validates `family` and makes a rule of it. A rule that fits a simpler family is converted, as when a table has
    /// only two states. The error says why the rule is invalid.
    pub fn new(family: Family) -> Result<Self, &'static str> {
        // `narrow` converts a rule of range 1 to a 3 × 3 rule.
        let family = match family {
            Family::Range(rule) => rule.narrow().unwrap_or(Family::Range(rule)),
            family => family,
        };
        let two_states = |next: &dyn Fn(&[u8; 9]) -> u8| {
            let cells = |index: usize| std::array::from_fn(|at| (index >> (8 - at) & 1) as u8);
            Family::TwoStates(TwoStateRule::from_fn(|index| next(&cells(index)) == 1))
        };
        let family = match family {
            Family::Generations(base, 2) => Family::TwoStates(base),
            Family::Generations(_, states) if !(2..=Self::MOST_STATES).contains(&states) => {
                return Err("a rule has from 2 to 256 states");
            }
            Family::History(base) | Family::Super(base) if base.next(0) => {
                return Err("a History or Super rule cannot have B0");
            }
            Family::Investigator(base) if base.next(0) && !base.next_uniform(true) => {
                return Err("an Investigator rule can have B0 only if a cell with no dead neighbour survives");
            }
            // As in Golly, the cells are then those that differ from the live background.
            Family::Investigator(base) if base.next(0) => {
                Family::Investigator(TwoStateRule::from_fn(|index| !base.next(index ^ 511)))
            }
            Family::Table(table) if table.states() == 2 => two_states(&|cells| table.next(cells)),
            Family::Transitions(table) if table.states == 2 => two_states(&|cells| table.next(cells)),
            Family::Alternating(halves) => {
                alternating::check(&halves)?;
                if halves[0] == halves[1] { halves[0].family.clone() } else { Family::Alternating(halves) }
            }
            family => family,
        };
        Ok(Self { family, file: None, embedded: false, reversed: false, wolfram_number: None })
    }

    /// This rule, with the name and the appearance from the `.rule` file `file` in place of any that it had. Cells
    /// evolve as before.
    pub fn with_file(self, file: RuleFile) -> Self {
        Self { file: Some(Arc::new(file)), ..self }
    }

    /// Sets whether the text of the rule's `.rule` file is saved inside pattern files. Has no effect on a rule that has
    /// no file.
    pub fn embedded(self, embedded: bool) -> Self {
        Self { embedded: embedded && self.file.is_some(), ..self }
    }

    /// This rule with time running the other way, so that each step undoes a generation. `None` if the rule is not
    /// reversible. It prints and saves as the rule that runs forwards.
    #[doc(hidden)]
    pub fn reversed(&self) -> Option<Self> {
        self.is_reversible().then(|| Self { reversed: !self.reversed, ..self.clone() })
    }

    /// Whether each step undoes a generation.
    #[doc(hidden)]
    pub fn is_reversed(&self) -> bool {
        self.reversed
    }

    /// This rule with time running forwards.
    #[doc(hidden)]
    pub fn forwards(&self) -> Self {
        Self { reversed: false, ..self.clone() }
    }

    /// The rule's family, with the table or the counts that give each cell's next state.
    pub fn family(&self) -> &Family {
        &self.family
    }

    /// The name, text and appearance from the rule's `.rule` file. `None` for a rule that has no file and has not been
    /// recoloured.
    pub fn file(&self) -> Option<&Arc<RuleFile>> {
        self.file.as_ref()
    }

    /// The text of the rule's `.rule` file, to be saved inside a pattern file. `None` if the rule has no such text, or
    /// is not set to be embedded.
    pub fn text_to_embed(&self) -> Option<&str> {
        self.file.as_ref().filter(|_| self.embedded).map(|file| file.text.as_str()).filter(|text| !text.is_empty())
    }

    /// This rule, with each state in `colours` shown in the colour paired with it. The colours are not saved to any
    /// file. They are kept in the rule's record of its `.rule` file, and a blank record is made if it has none.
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

    /// A Generations, History, Super or Investigator rule like `self`, but built on the two-state rule `base`. For any
    /// other family, the result is plain `base`. Fails if the family cannot be built on a rule with B0.
    pub fn with_base(&self, base: TwoStateRule) -> Result<Self, &'static str> {
        Self::new(match self.family {
            Family::Generations(_, states) => Family::Generations(base, states),
            Family::History(_) => Family::History(base),
            Family::Super(_) => Family::Super(base),
            Family::Investigator(_) => Family::Investigator(base),
            Family::TwoStates(_)
            | Family::Table(_)
            | Family::Transitions(_)
            | Family::Function(_)
            | Family::Range(_)
            | Family::Margolus(_)
            | Family::Partitioned(_)
            | Family::Alternating(_) => Family::TwoStates(base),
        })
    }

    /// The state that a cell in `state` takes when the board's rule changes from `old` to `self`. The annotation states
    /// of History and Super become plain dead or live, unless `self` can use them. A dying cell dies if `self` has no
    /// such dying state. Any other state that is too high becomes the last state of `self`.
    pub fn adopt(&self, old: &Self, state: u8) -> u8 {
        // `has_marks` means a History or Super rule, whose odd states are live, and `decays` a rule whose states above
        // 1 are dying.
        let fits = usize::from(state) < self.states();
        let dying = old.decays() && state > 1;
        // Whether the new rule may keep the cells' annotation states, such as LifeHistory's. History and Super rules
        // can use those states. A table or a function keeps them too, if it has the same number of states as the old
        // rule.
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

    /// Whether changing the rule from `old` to `self` needs no conversion of the cells: every state stays the same, and
    /// engines hold the cells in the same form.
    pub fn keeps_cells_of(&self, old: &Self) -> bool {
        // A two-state rule that heeds parity is held as rules of more states are, and not as other two-state rules.
        let form = |rule: &Self| (rule.planes(), rule.has_background(), rule.planes() > 1 || rule.is_general());
        form(self) == form(old) && (0..=(old.states() - 1) as u8).all(|state| self.adopt(old, state) == state)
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
