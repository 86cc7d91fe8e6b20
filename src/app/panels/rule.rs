//! The Rule page: known rules, a rule as text, and its counts as toggles.

use egui::text::LayoutJob;
use egui::{Button, ComboBox, Key, RichText, Ui};
use glidefield_assets::RULE_TABLES;
use glidefield_document::Command;
use glidefield_model::rule::{Known, RuleError, RuleSpec};
use glidefield_model::{StateMeaning, TwoStateRule};

use super::lattice::{self, Kind, KindChooser};
use super::range::RangeForm;
use super::{blocks, family, letters, triangles};
use crate::action::Action;
use crate::look;
use crate::rule_name::known_name;
use crate::scope::Scope;

pub(super) struct RuleForm {
    text: String,
    /// The board's rule when the text field was last filled in. `None` makes the next frame fill the field again.
    of: Option<RuleSpec>,
    /// Whether a click in the grid of all 512 neighbourhoods also toggles the clicked one's rotations and reflections.
    pub(crate) symmetric: bool,
    /// The position of the keyboard's cursor in the grid of all 512 neighbourhoods, in reading order.
    pub(crate) cursor: usize,
    /// Whether the rule's text field should take the keyboard focus.
    pub focus: bool,
    /// Whether the page should scroll to the table of all 512 neighbourhoods.
    pub wants_table: bool,
    range: RangeForm,
    kinds: KindChooser,
    /// Whether the toggles for arrangements of neighbours (Hensel's letters) edit survival, and not birth.
    survival: bool,
}

impl Default for RuleForm {
    /// The Rule page's starting state: an empty text field, with a click on a neighbourhood set to toggle its rotations
    /// and reflections too (`symmetric`).
    fn default() -> Self {
        Self {
            text: String::new(),
            of: None,
            symmetric: true,
            cursor: 0,
            focus: false,
            wants_table: false,
            range: RangeForm::default(),
            kinds: KindChooser::default(),
            survival: false,
        }
    }
}

/// The 3 × 3 neighbourhoods, as nine bits each, in which `count` of the neighbours in the bit mask `counted` are live,
/// and the middle cell is live if `live` is true and dead otherwise.
pub(super) fn with_count(live: bool, count: u32, counted: usize) -> Vec<usize> {
    (0..512)
        .filter(|index| (index & TwoStateRule::CENTRE != 0) == live && (index & counted).count_ones() == count)
        .collect()
}

impl RuleForm {
    /// Shows the Rule page: the known rules, the rule as text, and then the controls that suit the rule. Those are
    /// sliders for a wide neighbourhood, pictures of blocks for a Margolus rule, and toggles of birth and survival for
    /// triangles or a 3 × 3 neighbourhood.
    pub(super) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        ui.add_space(4.0);
        known_rules(scope, ui);
        self.field(scope, ui);
        let own = &scope.status.setting.rule;
        let range = self.range.rule(own);
        let kind = if range.is_some() && Kind::of(own) == Kind::Near { Kind::Wide } else { Kind::of(own) };
        look::section(ui, "Neighbourhood");
        if self.kinds.show(scope, ui, kind) {
            self.range.forget();
        }
        let Some(rule) = own.base().filter(|_| range.is_none()) else {
            match (range, own.margolus().and_then(|rule| rule.numbers())) {
                (Some(rule), _) if kind == Kind::Triangles => triangles::show(scope, ui, &rule),
                (Some(rule), _) => self.range.show(scope, ui, &rule),
                (None, Some(numbers)) => blocks::show(scope, ui, numbers),
                (None, None) => return family::show(scope, ui),
            }
            ui.add_space(2.0);
            return scope.text_button(ui, "Explore other rules", Action::Explore);
        };
        lattice::choose_neighbours(scope, ui, rule);
        family::show(scope, ui);
        // `counted` is the bit mask of the neighbours that the rule heeds.
        let counted = rule.counted();
        for (live, title, verb) in [(false, "Born with", "Birth"), (true, "Survives with", "Survival")] {
            look::section(ui, &format!("{title} this many neighbours"));
            ui.horizontal(|ui| {
                for count in 0..=counted.count_ones() {
                    let entries = with_count(live, count, counted);
                    let any = entries.iter().any(|&index| rule.next(index));
                    let all = entries.iter().all(|&index| rule.next(index));
                    if count_toggle(ui, verb, count, all, any && !all) {
                        set_entries(scope, &entries, !all);
                    }
                }
            });
        }
        // Show the toggles for single arrangements of neighbours (the letters of Hensel's notation).
        letters::show(scope, ui, rule, &mut self.survival);
        ui.add_space(2.0);
        scope.text_button(ui, "Explore other rules", Action::Explore);
        if std::mem::take(&mut self.wants_table) {
            ui.scroll_to_cursor_animation(Some(egui::Align::Min), egui::style::ScrollAnimation::none());
        }
        look::section(ui, "Table of all 512 neighbourhoods");
        look::note(ui, "A lit tile's middle cell is live in the next generation. Click a tile to flip it.");
        ui.checkbox(&mut self.symmetric, "With its rotations and reflections");
        self.neighbourhoods(scope, ui, rule);
    }

    /// Shows the text field for the rule. What is typed is checked at once, and applied on Enter. An unknown name is
    /// looked for as a `.rule` file, and Escape restores the board's rule.
    pub(super) fn field(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) {
        let current = RuleSpec::of(&scope.status.setting);
        // `self.text` is what is typed in the rule's field, and `self.of` is the rule that the field was last filled in
        // from.
        if self.of.as_ref() != Some(&current) {
            self.text = current.to_string();
            self.of = Some(current.clone());
        }
        let id = ui.make_persistent_id("rule");
        look::take_focus(ui, &mut self.focus, id, &self.text);
        let field =
            look::field(&mut self.text, "B3/S23, a name, or a table of 512 . and #").font(egui::TextStyle::Monospace);
        let response = ui.name_inputs("Rule as text", |ui| ui.add(field.id(id)));
        let left_by = |key: Key| response.lost_focus() && ui.input(|input| input.key_pressed(key));
        let entered = left_by(Key::Enter);
        let escaped = left_by(Key::Escape);
        if escaped {
            // Forget which rule the text field was filled from, so that the next frame fills the field again from the
            // board's rule.
            self.of = None;
            return;
        }
        if self.text == current.to_string() {
            return;
        }
        match self.text.parse::<RuleSpec>() {
            Ok(typed) => {
                // A `grid` is a board's shape, typed as a suffix of the rule.
                let is_same_grid = typed.grid.is_none_or(|grid| grid == scope.status.setting.topology);
                if typed.rule == current.rule && is_same_grid {
                    return;
                }
                if entered || ui.add(look::primary(ui, "Apply this rule")).on_hover_text("Or press Enter").clicked() {
                    scope.request(Command::SetRule(typed.rule));
                    if let Some(grid) = typed.grid {
                        scope.request(Command::SetBoard(grid));
                    }
                }
            }
            Err(error) if matches!(error, RuleError::UnknownName(_)) || self.text.contains(".rule") => {
                if entered || ui.add(look::primary(ui, "Find its .rule file")).on_hover_text("Or press Enter").clicked()
                {
                    scope.request(Command::FindRule(self.text.clone()));
                }
            }
            Err(error) => {
                look::complaint(ui, error);
                if entered {
                    response.request_focus();
                }
            }
        }
    }
}

/// An entry of the drop-down list of well-known rules.
struct KnownRule {
    name: &'static str,
    about: &'static str,
    notation: &'static str,
}

/// Shows the drop-down list of well-known rules, with a description of the board's rule under it. Choosing an entry
/// changes the board's rule.
fn known_rules(scope: &mut Scope<'_>, ui: &mut Ui) {
    let rule = &scope.status.setting.rule;
    let known =
        Known::all().map(|known| KnownRule { name: known_name(known), about: known.about, notation: known.notation });
    let tables =
        RULE_TABLES.map(|table| KnownRule { name: table.name, about: table.description, notation: table.name });
    let all: Vec<_> = known.chain(tables).collect();
    let notation = rule.known().map_or_else(|| rule.to_string(), |known| known.notation.into());
    let own = all.iter().find(|entry| entry.notation == notation);
    let list = ComboBox::from_id_salt("known").width(ui.available_width()).height(420.0);
    let list = list.selected_text(own.map_or("Choose a known rule", |entry| entry.name));
    ui.name_inputs("Known rules", |ui| {
        list.wrap().show_ui(ui, |ui| {
            for &KnownRule { name, about, notation: its } in &all {
                let mut text = LayoutJob::default();
                for part in [RichText::new(name), RichText::new(format!("\n{about}")).small().weak()] {
                    part.append_to(&mut text, ui.style(), egui::FontSelection::Default, egui::Align::Min);
                }
                if ui.selectable_label(its == notation, text).clicked() {
                    scope.request(its.parse().map_or_else(|_| Command::FindRule(its.into()), Command::SetRule));
                }
            }
        })
    });
    // Give the rule's description a fixed height, so that the toggle buttons below stay under the pointer as the rule
    // changes.
    ui.scope(|ui| {
        ui.set_height(30.0);
        let other = if rule.state_meaning() != StateMeaning::Arbitrary || rule.file().is_none() {
            "A rule of your own. Every change shows at once on the board."
        } else {
            "A rule from a file."
        };
        look::note(ui, own.map_or(other, |entry| entry.about));
    });
}

/// Shows the toggle for birth or survival (as `verb` says) on `count` live neighbours, and returns whether it was
/// clicked. It is outlined if it `is_partly` on, which means for only some arrangements of those neighbours.
pub(super) fn count_toggle(ui: &mut Ui, verb: &str, count: u32, is_on: bool, is_partly: bool) -> bool {
    let mut button = Button::new(count.to_string()).selected(is_on);
    if is_partly {
        button = button.stroke((1.0, look::accent(ui)));
    }
    ui.spacing_mut().item_spacing.x = 3.0;
    ui.spacing_mut().button_padding.x = 2.0;
    let name = format!("{verb} on {count}{}", if is_partly { ", in some arrangements" } else { "" });
    ui.add_sized([28.0, 26.0], button).accessible_name(&name).on_hover_text(name).clicked()
}

/// Requests a change of the board's rule, so that the middle cell of each 3 × 3 neighbourhood in `entries` becomes live
/// if `next` is true, and dead otherwise. A neighbourhood is given as nine bits.
pub(super) fn set_entries(scope: &mut Scope<'_>, entries: &[usize], next: bool) {
    let rule = &scope.status.setting.rule;
    let Some(base) = rule.base() else { return };
    scope.set_rule(
        rule.with_base(TwoStateRule::from_fn(|index| if entries.contains(&index) { next } else { base.next(index) })),
    );
}
