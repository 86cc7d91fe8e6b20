//! The rule explorer's view, shown in place of the board: a wall of small boards, each under its own rule.
//!
//! `explorer` makes the rules and steps the boards. All of that runs on other threads, so a frame never waits for it.

mod boards;

use std::sync::mpsc::Receiver;
use std::time::Duration;

use egui::{Align, Button, Label, Layout, Rect, RichText, ScrollArea, Ui, Vec2, vec2};
use glidefield_analysis::{Measures, RuleRange, identify};
use glidefield_document::{CallReply, Command};
use glidefield_engine::{Cancel, EngineError};
use glidefield_format::Rules;
use glidefield_model::{Pattern, Rule};
use glidefield_render::Theme;

use self::boards::{RulePreviews, show_board, show_ships};
use crate::explorer::{self, Behaviour, Brood};
use crate::icons::Icon;
use crate::rule_name::rule_name;
use crate::scope::{Request, Scope};
use crate::thumbnails::Thumbnails;
use crate::{background, look};

/// How many rules the explorer shows at once.
const BOARDS: usize = 64;
/// The time for which each generation of the explorer's boards is shown.
const GENERATION_TIME: Duration = Duration::from_millis(50);
/// The gap between the explorer's boards, in points.
const GAP: f32 = 8.0;
/// The least side of each small board in the rule explorer, in points.
const SIDE: f32 = 200.0;

/// The most rules that are bred from at once, for their ships and guns.
const PARENTS: usize = 8;
/// The longest period of a selected object whose rules are explored.
const LONGEST_KEPT: u64 = 4096;

/// Which of the explorer's boards are shown.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Only {
    All,
    Behaving(Behaviour),
    /// Those under whose rules a ship or a gun has been found.
    WithShips,
}

/// A board that the user has clicked.
#[derive(Clone, Copy)]
struct Click {
    board: usize,
    /// The index of the board's ship that was clicked, if one was.
    ship: Option<usize>,
    is_double: bool,
}

/// The rule explorer: a grid of small boards, each under its own rule, from which the user can pick a rule.
pub(super) struct WallView {
    /// The kind of rules on show.
    brood: Brood,
    previews: Option<RulePreviews>,
    /// Receives the next set of rules, while another thread sorts them by behaviour.
    pending: Option<Receiver<Result<RulePreviews, EngineError>>>,
    cancel: Cancel,
    only: Only,
    chosen: Option<Rule>,
    /// The rules in which the selected object works. If there are such, no others are tried.
    keeping: Option<RuleRange>,
    /// Receives those rules, or `None` if the selection is no object, while another thread finds them.
    measuring: Option<Receiver<Result<Option<RuleRange>, String>>>,
    thumbnails: Thumbnails,
}

/// The rules in which `pattern` works, if it is a still life, an oscillator or a spaceship that has such a range.
fn range_of(pattern: &Pattern) -> Result<Option<RuleRange>, EngineError> {
    let identity = identify(pattern, LONGEST_KEPT, &Default::default(), &Cancel::default())?;
    Ok(Measures::of(pattern, &identity, &Default::default(), &Cancel::default())?.and_then(|measures| measures.rules))
}

impl Drop for WallView {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl WallView {
    /// Opens the rule explorer on `rule` and rules that differ from it a little. If a `selection` is on its way, only
    /// the rules in which that object works are explored.
    pub(crate) fn new(rule: &Rule, selection: Option<CallReply<Pattern>>, context: &egui::Context) -> Self {
        let measure = |selection: CallReply<Pattern>| match selection.recv() {
            Ok(Ok(pattern)) => range_of(&pattern).map_err(|error| error.to_string()),
            Ok(Err(error)) => Err(error.to_string()),
            Err(_) => Ok(None),
        };
        let mut view = Self {
            brood: Brood::near(rule),
            previews: None,
            pending: None,
            cancel: Cancel::default(),
            only: Only::All,
            chosen: None,
            keeping: None,
            measuring: selection.map(|selection| background::start(context, move || measure(selection))),
            thumbnails: Thumbnails::new(context, Rules::default()),
        };
        if view.measuring.is_none() {
            view.breed(view.brood.clone(), context);
        }
        view
    }

    /// Generates rules of the kind `brood`, and starts to sort them by behaviour on another thread. The old boards
    /// stay in view until that is done. The rules are for the rule explorer, which previews each on a small board. A
    /// behaviour is whether a random pattern dies, freezes, explodes or stays lively.
    fn breed(&mut self, brood: Brood, context: &egui::Context) {
        let rules = brood.rules(BOARDS, fastrand::u64(..), self.keeping.as_ref());
        let seed = fastrand::u64(..);
        self.cancel.cancel();
        self.cancel = Cancel::default();
        let cancelled = self.cancel.clone();
        let pending = background::start(context, move || RulePreviews::new(rules, seed, &cancelled));
        self.brood = brood;
        self.pending = Some(pending);
        self.only = Only::All;
        self.chosen = None;
    }

    /// Switches to the new set of rules once it has been sorted by behaviour, and animates the boards on show.
    fn update(&mut self, scope: &mut Scope<'_>) -> Result<(), EngineError> {
        if let Some(measured) = self.measuring.as_ref().and_then(|measuring| measuring.try_recv().ok()) {
            self.measuring = None;
            match measured {
                Ok(Some(range)) => self.keeping = Some(range),
                Ok(None) => scope.request(Request::Notice(
                    "The selection is not an object with a known range of rules, so all rules are explored.".into(),
                )),
                Err(error) => scope.request(Request::Error(error)),
            }
            self.breed(self.brood.clone(), scope.context);
        }
        if let Some(previews) = self.pending.as_ref().and_then(|pending| pending.try_recv().ok()).transpose()? {
            self.previews = Some(previews);
            self.pending = None;
        }
        self.previews.as_mut().map_or(Ok(()), |previews| previews.update(scope.context, scope.style.theme))
    }

    /// Shows the rule explorer for one frame, and gives the user's board any rule that is adopted. Returns false when
    /// the explorer should close: after Close, after giving the board a rule, or on an error.
    pub(crate) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) -> bool {
        if let Err(error) = self.update(scope) {
            scope.request(Request::Error(error.to_string()));
            return false;
        }
        ui.ctx().request_repaint_after(GENERATION_TIME);
        // A `brood` is a kind of rules to preview, such as the variations of one rule.
        let mut brood = None;
        let mut closed = false;
        egui::Panel::top("broods").frame(look::panel(ui, 14, 10)).show(ui, |ui| {
            closed = show_title(ui);
            brood = self.show_choices(scope, ui);
            brood = self.show_filter(ui).or(brood.take());
        });
        egui::Panel::bottom("adoption").frame(look::panel(ui, 14, 9)).show(ui, |ui| {
            ui.allocate_ui_with_layout(vec2(ui.available_width(), 26.0), Layout::right_to_left(Align::Center), |ui| {
                let Some(rule) = &self.chosen else {
                    ui.weak("Click a board to adopt its rule, or to breed from it. Click a ship to take it in hand.");
                    return;
                };
                let adopt = ui.add(look::primary(ui, "Adopt")).on_hover_text("Open this rule with its soup");
                if adopt.clicked() {
                    self.adopt_with_soup(scope, rule);
                }
                if ui.button("Rule only").on_hover_text("Run your own board under this rule").clicked() {
                    adopt_alone(scope, rule);
                    closed = true;
                }
                if ui.button("Breed").on_hover_text("Fill the wall with this rule's neighbours").clicked() {
                    brood = Some(Brood::near(rule));
                }
                ui.add(Label::new(RichText::new(rule.to_string()).monospace()).truncate());
            });
        });
        ui.painter().rect_filled(ui.available_rect_before_wrap(), 0.0, ui.visuals().panel_fill);
        let boards = |ui: &mut Ui| look::panel(ui, 14, 4).show(ui, |ui| self.show_boards(ui, scope.style.theme)).inner;
        if let Some(click) = ScrollArea::vertical().auto_shrink(false).show(ui, boards).inner {
            closed |= self.act_on(click, scope);
        }
        if let Some(brood) = brood {
            self.breed(brood, scope.context);
        }
        !closed
    }

    /// Opens the soup that the wall shows under `rule`, after a question about any unsaved changes. The explorer closes
    /// only once the soup has opened, so the wall is not lost if the user cancels.
    fn adopt_with_soup(&self, scope: &mut Scope<'_>, rule: &Rule) {
        match explorer::soup(rule, self.previews.as_ref().map_or(0, |previews| previews.seed)) {
            Ok(soup) => scope.open(soup.into()),
            Err(error) => scope.request(Request::Error(error.to_string())),
        }
    }

    /// Chooses the board of `click`, adopts it if it was chosen already and is double-clicked, or takes one of its
    /// ships in hand under its rule. Returns whether the explorer should close.
    fn act_on(&mut self, click: Click, scope: &mut Scope<'_>) -> bool {
        let Some(previews) = &self.previews else { return false };
        let rule = &previews.rules[click.board].rule;
        let ship = click.ship.map(|ship| &previews.scouts.found[click.board].ships[ship]);
        if let Some(ship) = ship.and_then(|ship| glidefield_search::object(&ship.code, rule)) {
            adopt_alone(scope, rule);
            scope.request(Command::ReadClip(ship.into()));
            return true;
        }
        if click.is_double && self.chosen.as_ref() == Some(rule) {
            self.adopt_with_soup(scope, rule);
        }
        self.chosen = Some(rule.clone());
        false
    }

    /// Shows the buttons for the kinds of rules to explore. Returns the kind that was clicked in this frame, if any.
    fn show_choices(&mut self, scope: &mut Scope<'_>, ui: &mut Ui) -> Option<Brood> {
        let mut brood = None;
        ui.horizontal_wrapped(|ui| {
            let near = if let Brood::Near(_) = self.brood {
                self.brood.clone()
            } else {
                Brood::near(&scope.status.setting.rule)
            };
            let parent = if let Brood::Near(parent) = &near { rule_name(parent) } else { String::new() };
            let button = ui.add(Button::new("Neighbours").selected(self.brood == near));
            if button.on_hover_text(format!("Rules that differ a little from {parent}")).clicked() {
                brood = Some(near);
            }
            for (each, name, about) in [
                (Brood::LifeLike, "Random Life-like", "count neighbours"),
                (Brood::Isotropic, "Random isotropic", "heed how neighbours are arranged"),
                (Brood::Generations, "Random Generations", "let dead cells decay"),
                (Brood::Range, "Random Larger than Life", "count the cells within a range of 3 to 5"),
            ] {
                let fits = self.keeping.as_ref().is_none_or(|range| each.can_lie_in(range));
                let button = ui.add_enabled(fits, Button::new(name).selected(self.brood == each));
                if button.on_hover_text(format!("Rules that {about}. Click again for more")).clicked() {
                    brood = Some(each);
                }
            }
        });
        if let Some(RuleRange { least, greatest }) = &self.keeping {
            let about = format!("From {least}\nto {greatest}");
            let switch = ui.checkbox(&mut true, "Only rules in which the selected object works");
            if switch.on_hover_text(about).clicked() {
                self.keeping = None;
                brood = Some(self.brood.clone());
            }
        }
        brood
    }

    /// Shows the filter of the boards, and the button that breeds from the rules with the most ships and guns. Returns
    /// the offspring of those if it was clicked in this frame.
    fn show_filter(&mut self, ui: &mut Ui) -> Option<Brood> {
        let mut brood = None;
        ui.horizontal_wrapped(|ui| {
            let rules = self.previews.as_ref().map_or(&[][..], |previews| &previews.rules);
            ui.selectable_value(&mut self.only, Only::All, format!("All {}", rules.len()));
            for behaviour in Behaviour::ALL {
                let count = rules.iter().filter(|tried| tried.behaviour == behaviour).count();
                ui.selectable_value(
                    &mut self.only,
                    Only::Behaving(behaviour),
                    format!("{} {count}", behaviour.label()),
                );
            }
            let best = self.previews.as_ref().map(RulePreviews::with_ships).unwrap_or_default();
            ui.selectable_value(&mut self.only, Only::WithShips, format!("With ships {}", best.len()));
            let button = ui.add_enabled(!best.is_empty(), Button::new("Seek more ships"));
            if button.on_hover_text("Breed from the rules that have the most ships and guns").clicked() {
                brood = Some(Brood::Offspring(best.iter().take(PARENTS).map(|&at| rules[at].rule.clone()).collect()));
            }
            if self.pending.is_some() || self.measuring.is_some() {
                ui.weak("Trying rules…");
            } else if self.previews.as_ref().is_some_and(|previews| previews.scouts.is_looking()) {
                ui.weak("Looking for ships…");
            }
        });
        brood
    }

    /// Shows the boards that the filter lets through, in a grid, grouped by behaviour. Returns any click on one.
    fn show_boards(&mut self, ui: &mut Ui, theme: Theme) -> Option<Click> {
        let previews = self.previews.as_mut()?;
        let mut click = None;
        let columns = ((ui.available_width() + GAP) / (SIDE + GAP)).floor().max(1.0);
        let side = ((ui.available_width() + GAP) / columns - GAP).floor();
        let behaving = |behaviour: Behaviour| {
            let boards = (0..previews.rules.len()).filter(|&at| previews.rules[at].behaviour == behaviour);
            (behaviour.label(), boards.collect())
        };
        let sections: Vec<(&str, Vec<usize>)> = match self.only {
            Only::All => Behaviour::ALL.map(behaving).into(),
            Only::Behaving(behaviour) => vec![behaving(behaviour)],
            Only::WithShips => vec![("The most ships and guns first", previews.with_ships())],
        };
        for (title, boards) in sections.into_iter().filter(|(_, boards)| !boards.is_empty()) {
            look::section(ui, title);
            for row in boards.chunks(columns as usize) {
                ui.horizontal_top(|ui| {
                    ui.spacing_mut().item_spacing.x = GAP;
                    for &board in row {
                        let is_chosen = self.chosen.as_ref() == Some(&previews.rules[board].rule);
                        let response = show_board(ui, previews, board, side, is_chosen);
                        let picture = Rect::from_min_size(response.rect.min, Vec2::splat(side));
                        let ship = show_ships(ui, previews, board, picture, &mut self.thumbnails, theme);
                        if response.clicked() || ship.is_some() {
                            click = Some(Click { board, ship, is_double: response.double_clicked() });
                        }
                    }
                });
            }
        }
        click
    }
}

/// Gives the user's own board `rule`. If the board's rule has marker states, as LifeHistory does, they are kept, and
/// only the two-state rule under them changes.
fn adopt_alone(scope: &mut Scope<'_>, rule: &Rule) {
    let own = &scope.status.setting.rule;
    match rule.two_states() {
        Some(base) if own.has_marks() => scope.set_rule(own.with_base(base)),
        _ => scope.set_rule(Ok(rule.clone())),
    }
}

/// Shows the explorer's title, and returns whether its Close button was clicked.
fn show_title(ui: &mut Ui) -> bool {
    let mut closed = false;
    ui.horizontal(|ui| {
        ui.heading("Rule explorer");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let close = Icon::CLOSE.button(ui, "Close the explorer", false);
            closed = close.on_hover_text("Back to the board (Escape)").clicked();
        });
    });
    closed
}
