//! The part of the Rule page that says what states the rule has, and where its file is.

use egui::{Slider, Ui};
use glidefield_model::{Family, Rule};

use crate::look;
use crate::rule_name::rule_name;
use crate::scope::Scope;

/// The rows of buttons that choose a family of rules: each label, with its index in the array `families` in `show`.
const FAMILIES: [&[(usize, &str)]; 2] =
    [&[(0, "Two"), (1, "Generations")], &[(2, "History"), (3, "Super"), (4, "Investigator")]];

/// The tooltip of the sliders that set the number of states.
pub(super) const DECAY: &str = "A cell that dies passes through all the others before it is gone";

/// Shows the States section of the Rule page. A rule that is built on a two-state rule can be switched between two
/// states, Generations, History, Super and Investigator. A rule from a file gets a checkbox that embeds it in saved
/// patterns.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui) {
    let rule = &scope.status.setting.rule;
    look::section(ui, "States");
    if let Some(base) = rule.base() {
        let mut states = rule.states();
        let families = [
            Family::TwoStates(base),
            Family::Generations(base, 3),
            Family::History(base),
            Family::Super(base),
            Family::Investigator(base),
        ];
        let own =
            families.iter().position(|family| std::mem::discriminant(family) == std::mem::discriminant(rule.family()));
        for row in FAMILIES {
            if let Some(chosen) = look::segments(ui, own, row).filter(|&chosen| Some(chosen) != own) {
                scope.set_rule(Rule::new(families[chosen].clone()));
            }
        }
        if let Family::Generations(..) = rule.family() {
            let slider = look::row(ui, "How many", |ui| {
                ui.add(Slider::new(&mut states, 3..=Rule::MOST_STATES).logarithmic(true).update_while_editing(false))
            });
            if slider.on_hover_text(DECAY).changed() {
                scope.set_rule(Rule::new(Family::Generations(base, states)));
            }
        }
    } else {
        ui.label(description(rule));
    }
    if let Some(file) = rule.file() {
        if let Some(path) = file.path.as_ref().filter(|_| file.defines_rule) {
            look::note(ui, format!("{} is read again whenever it is saved.", path.display()));
        }
        let mut embedded = rule.text_to_embed().is_some();
        if ui
            .checkbox(&mut embedded, "Save the rule within the pattern")
            .on_hover_text("The file then opens anywhere, as RLE or macrocell")
            .changed()
        {
            scope.set_rule(Ok(rule.clone().embedded(embedded)));
        }
    }
}

/// Says what a rule that is not built on a two-state one is.
fn description(rule: &Rule) -> String {
    let states = rule.states();
    match rule.family() {
        Family::Alternating(halves) => {
            let [even, odd] = [&halves[0], &halves[1]].map(rule_name);
            format!("{states} states. {even} steps the even generations, and {odd} the odd ones. Edit them as text.")
        }
        Family::Partitioned(_) => {
            let past = if rule.is_reversible() { "is reversible" } else { "is not reversible" };
            format!("{states} states, whose four bits each travel to a neighbour. The rule {past}.")
        }
        Family::Margolus(_) => format!("A table of {states} states, for blocks of 2 × 2 cells."),
        _ => format!("A table of {states} states and {} neighbours.", rule.neighbours().count_ones()),
    }
}
