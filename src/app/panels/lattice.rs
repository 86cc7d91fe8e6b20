//! The buttons of the Rule page that choose which cells a rule looks at.

use egui::Ui;
use glidefield_document::Command;
use glidefield_model::rule::{HEXAGONAL, KNOWN_WITH_RANGE, MOORE, VON_NEUMANN};
use glidefield_model::{Rule, Tiling, TwoStateRule};

use super::rule::with_count;
use crate::look;
use crate::scope::Scope;

/// A kind of neighbourhood, which has controls of its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Near,
    Wide,
    Triangles,
    Blocks,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Near, Self::Wide, Self::Triangles, Self::Blocks];

    fn label(self) -> &'static str {
        match self {
            Self::Near => "3 × 3",
            Self::Wide => "Wider",
            Self::Triangles => "Triangles",
            Self::Blocks => "Margolus",
        }
    }

    pub(super) fn of(rule: &Rule) -> Self {
        match rule.halves()[0].range() {
            Some(range) if range.neighbourhood.triangular_shape().is_some() => Self::Triangles,
            Some(_) => Self::Wide,
            None if rule.tiling() == Tiling::Blocks => Self::Blocks,
            None => Self::Near,
        }
    }

    /// A rule of this kind to begin with. The Margolus rule is the billiard ball machine.
    fn example(self) -> Rule {
        let notation = match self {
            Self::Near => return Rule::default(),
            Self::Wide => return KNOWN_WITH_RANGE[0].rule(),
            Self::Triangles => "B456/S34L",
            Self::Blocks => "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15",
        };
        notation.parse().expect("the examples are valid")
    }
}

/// The buttons that choose a kind of neighbourhood.
#[derive(Default)]
pub(super) struct KindChooser {
    /// For each kind, the rule that a click last replaced, so that a click back returns to it.
    left: [Option<Rule>; 4],
}

impl KindChooser {
    /// Shows the buttons, with that of the board's kind `own` lit. Returns whether another was clicked.
    pub(super) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, own: Kind) -> bool {
        let kinds = Kind::ALL.map(|kind| (kind, kind.label()));
        let Some(chosen) = look::segments(ui, Some(own), &kinds).filter(|&chosen| chosen != own) else {
            return false;
        };
        let rule = &scope.status.setting.rule;
        // The sliders of a wide rule can make a 3 × 3 one, which would not bring them back.
        self.left[own as usize] = Some(rule.clone()).filter(|rule| Kind::of(rule) == own);
        scope.request(Command::SetRule(self.left[chosen as usize].clone().unwrap_or_else(|| chosen.example())));
        true
    }
}

/// Shows the buttons that choose which of the 3 × 3 cells the two-state rule `base` counts. The new rule keeps the
/// counts that fit.
pub(super) fn choose_neighbours(scope: &mut Scope<'_>, ui: &mut Ui, base: TwoStateRule) {
    let own = base.counted();
    let choices = [(MOORE, "Moore"), (HEXAGONAL, "Hexagonal"), (VON_NEUMANN, "von Neumann")];
    let Some(counted) = look::segments(ui, Some(own), &choices).filter(|&counted| counted != own) else { return };
    let rule = TwoStateRule::from_fn(|index| {
        let alike = with_count(index & TwoStateRule::CENTRE != 0, (index & counted).count_ones(), own);
        2 * alike.iter().filter(|&&entry| base.next(entry)).count() > alike.len()
    });
    scope.set_rule(scope.status.setting.rule.with_base(rule));
}
