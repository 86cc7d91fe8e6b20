//! The Find panel: what to search for, how far the search has got, and the list of its finds.

use egui::{Align, Button, ComboBox, Label, Layout, ProgressBar, Sense, Ui, Vec2, vec2};
use glidefield_find::{Goal, Symmetry, Traffic};
use glidefield_format::Rules;

use crate::action::Action;
use crate::finder::{FindForm, Finder, GoalChoice, Job, Kind, ListedFind, MOST_MARGIN, PieceChoice};
use crate::icons::Icon;
use crate::scope::{Request, Scope};
use crate::thumbnails::Thumbnails;
use crate::{look, numbers};

/// The most spaceships that are listed of one reaction.
const LISTED_SHIPS: usize = 100;
/// The height of the list of a placement's spaceships, in points.
const SHIPS_HEIGHT: f32 = 64.0;

const KINDS: &[(Kind, &str)] = &[
    (Kind::Placements, "Place"),
    (Kind::Parent, "Parent"),
    (Kind::StillLife, "Still"),
    (Kind::Periodic, "Periodic"),
    (Kind::Ships, "Ships"),
];

const PIECES: &[(PieceChoice, &str)] = &[
    (PieceChoice::Held, "The last paste"),
    (PieceChoice::Catalysts, "Any common catalyst"),
    (PieceChoice::Gliders, "One or two gliders"),
];

const GOALS: &[(GoalChoice, &str)] = &[
    (GoalChoice::Usual, "To suit the piece"),
    (GoalChoice::Survives, "It survives"),
    (GoalChoice::Recovers, "It recovers for a time"),
    (GoalChoice::Clears, "Nothing is left"),
    (GoalChoice::Leaves, "An object is left"),
    (GoalChoice::Ship, "A spaceship comes out"),
    (GoalChoice::Reacts, "Any reaction"),
];

/// What the panel keeps for itself. The rest is each tab's own, in its [`Finder`].
pub(crate) struct FindPanel {
    thumbnails: Thumbnails,
    /// The row that was chosen in the last frame, so that the list scrolls only when that changes.
    scrolled_to: Option<usize>,
}

/// Shows a drop-down list of `choices` in a row called `label`.
fn choose<T: Copy + PartialEq>(ui: &mut Ui, label: &str, value: &mut T, choices: &[(T, &str)]) {
    let shown = choices.iter().find(|(choice, _)| choice == value).map_or("", |(_, text)| text);
    look::row(ui, label, |ui| {
        ComboBox::from_id_salt(label).width(190.0).height(400.0).selected_text(shown).show_ui(ui, |ui| {
            for &(choice, text) in choices {
                ui.selectable_value(value, choice, text);
            }
        });
    });
}

fn number<T: egui::emath::Numeric>(ui: &mut Ui, label: &str, value: &mut T, range: std::ops::RangeInclusive<T>) {
    look::row(ui, label, |ui| ui.add(look::number(value).range(range)));
}

/// Shows the fields of the kind of search that is chosen in `form`.
fn fields(scope: &mut Scope<'_>, ui: &mut Ui, form: &mut FindForm) {
    match form.kind {
        Kind::Placements => {
            choose(ui, "Piece", &mut form.piece, &PIECES[usize::from(form.held.is_none())..]);
            choose(ui, "Goal", &mut form.goal, GOALS);
            if form.goal == GoalChoice::Leaves {
                look::row(ui, "Object", |ui| ui.add(look::field(&mut form.object, "A name or an apgcode")));
            }
            number(ui, "Judged at generation", &mut form.judged_at, 32..=65_536);
        }
        Kind::Parent => {
            number(ui, "Generations back", &mut form.generations_back, 1..=64);
            number(ui, "Margin", &mut form.parent_margin, 0..=MOST_MARGIN);
        }
        Kind::StillLife => {
            number(ui, "Margin", &mut form.still_life_margin, 0..=MOST_MARGIN);
            scope.checkbox(ui, "Mark unstable cells", Action::Unstable);
        }
        Kind::Periodic => {
            number(ui, "Period", &mut form.period, 1..=1024);
            let period = i64::from(form.period);
            number(ui, "Moves right by", &mut form.displacement.x, -period..=period);
            number(ui, "Moves down by", &mut form.displacement.y, -period..=period);
            choose(ui, "Symmetry", &mut form.symmetry, &Symmetry::PLAIN);
        }
        Kind::Ships => number(ui, "Generations", &mut form.measured_at, 0..=Traffic::MOST_GENERATIONS),
    }
}

/// What the panel says of a kind of search before it has been run.
fn advice(kind: Kind) -> &'static str {
    match kind {
        Kind::Placements => {
            "Tries the piece in every place, orientation and phase. To try your own, paste it, and choose Find Every Placement before you place it."
        }
        Kind::Parent => "Finds a pattern with few cells that turns into the selection, or into the whole board.",
        Kind::StillLife => {
            "Adds as few cells as it can to make the selection, or the whole board, stable. To say where, switch to the History rule and paint those cells in state 2."
        }
        Kind::Periodic => {
            "Finds oscillators or spaceships that fit in the selection, and keeps the live cells there. To say which cells are unknown, switch to the History rule and paint them in state 2."
        }
        Kind::Ships => {
            "Gives the direction, lane and timing of the selected spaceship, or of those that go into a reaction and come out."
        }
    }
}

/// What a search was for and on what, as in `In the selection alone: the piece survives.`
fn subject(job: &Job) -> Option<String> {
    let place = if job.source.as_ref()?.selection.is_some() { "In the selection alone" } else { "On the whole board" };
    let goal = match &job.goal {
        None => return Some(format!("{place}.")),
        Some(Goal::Survives) => "the piece survives".into(),
        Some(Goal::Recovers) => "the piece recovers".into(),
        Some(Goal::Clears) => "nothing is left".into(),
        Some(Goal::Leaves(object)) => format!("only {object} is left"),
        Some(Goal::Ship) => "a spaceship comes out".into(),
        Some(Goal::Reacts) => "any reaction".into(),
    };
    Some(format!("{place}: {goal}."))
}

/// Shows how far `job` has got, or how it ended.
fn progress(scope: &Scope<'_>, ui: &mut Ui, job: &Job) {
    let count = |count: u64| numbers::grouped(&count.into());
    match &job.end {
        Some(Err(reason)) => return look::complaint(ui, reason),
        Some(Ok(summary)) => {
            drop(ui.add(Label::new(numbers::sentence(numbers::with_commas(&summary.to_string()))).wrap()))
        }
        None if job.is_running() => {
            let label = ui.label(format!(
                "Searching: {} tried, {} found",
                count(job.progress.tried),
                count(job.finds.len() as u64)
            ));
            if let Some(share) = job.progress.share {
                ui.add(ProgressBar::new(share as f32).desired_height(4.0)).labelled_by(label.id);
            }
        }
        None => {}
    }
    if let Some(subject) = subject(job) {
        look::note(ui, subject);
    }
    if job.source.as_ref().is_some_and(|source| !source.is_current(scope.status)) {
        look::note(ui, "The board has changed since.");
        if job.kind != Kind::Placements && !job.finds.is_empty() {
            look::note(ui, "To place a find, undo the change or start again.");
        }
    } else if let Some(partial) = job.progress.partial.as_ref().filter(|_| job.finds.is_empty()) {
        let what = if job.kind == Kind::Periodic { "The longest partial result" } else { "The smallest so far" };
        look::note(ui, format!("{what}, of {} cells, is on the board.", numbers::count(partial.count())));
    }
}

/// Lists the spaceships of `traffic`, in at most `height` points.
fn ships(ui: &mut Ui, traffic: &Traffic, height: f32) {
    look::list(height).id_salt("ships").show(ui, |ui| {
        for ship in traffic.ships.iter().take(LISTED_SHIPS) {
            ui.add(Label::new(ship.to_string()).selectable(true).wrap());
        }
        if traffic.ships.len() > LISTED_SHIPS {
            look::note(ui, format!("And {} more.", numbers::count(traffic.ships.len() - LISTED_SHIPS)));
        }
        if traffic.ships.is_empty() {
            look::note(ui, "No spaceship goes in or comes out.");
        }
    });
}

/// The two lines of the list's row for `find`.
fn row_text(find: &ListedFind) -> [String; 2] {
    let Some(placement) = &find.solution.placement else {
        let size = format!("{} × {}", find.area.width(), find.area.height());
        return [format!("{} cells", numbers::count(find.solution.population())), size];
    };
    let outcome = match &find.outcome {
        Some(Ok(outcome)) => outcome.words.clone(),
        Some(Err(reason)) => numbers::sentence(reason),
        None => "…".into(),
    };
    let contact = numbers::capitalised(format!("{} from generation {}", placement.name, placement.contact));
    [numbers::with_commas(&contact), numbers::with_commas(&outcome)]
}

impl FindPanel {
    pub(crate) fn new(context: &egui::Context) -> Self {
        Self { thumbnails: Thumbnails::new(context, Rules::default()), scrolled_to: None }
    }

    pub(crate) fn show(&mut self, scope: &mut Scope<'_>, ui: &mut Ui, finder: &mut Finder) {
        ui.horizontal(|ui| {
            ui.heading("Find");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if Icon::CLOSE.button(ui, "Close Find", false).clicked() {
                    scope.request(Action::Find);
                }
            });
        });
        finder.form.kind = look::segments(ui, Some(finder.form.kind), KINDS).unwrap_or(finder.form.kind);
        let kind = finder.form.kind;
        fields(scope, ui, &mut finder.form);
        ui.horizontal(|ui| {
            let start = ui.add_enabled(scope.is_enabled(kind.action()), look::primary(ui, "Start"));
            scope.bind(start, kind.action());
            if finder.job.as_ref().is_some_and(Job::is_running) && ui.button("Stop searching").clicked() {
                finder.stop();
            }
            if let Some(job) = finder.shown_job() {
                copy_button(scope, ui, job);
            }
        });
        let Some(job) = finder.shown_job() else {
            look::note(ui, advice(kind));
            return;
        };
        progress(scope, ui, job);
        if let Some(traffic) = &job.traffic {
            return ships(ui, traffic, ui.available_height());
        }
        let chosen = job.chosen_row().and_then(|row| job.finds[row].outcome.clone()?.ok());
        let traffic = chosen.map(|outcome| outcome.traffic).filter(|traffic| !traffic.ships.is_empty());
        let below = if traffic.is_some() { SHIPS_HEIGHT + 16.0 } else { 0.0 };
        ui.scope(|ui| self.list(scope, ui, job, (ui.available_height() - below).max(Thumbnails::LINE)));
        if let Some(traffic) = traffic {
            ui.separator();
            ships(ui, &traffic, SHIPS_HEIGHT);
        }
    }

    /// Lists the finds of `job` in `height` points. A click on one shows it on the board.
    fn list(&mut self, scope: &Scope<'_>, ui: &mut Ui, job: &mut Job, height: f32) {
        ui.spacing_mut().item_spacing.y = 0.0;
        let chosen = job.chosen_row();
        let has_moved = std::mem::replace(&mut self.scrolled_to, chosen) != chosen;
        look::list(height).id_salt("finds").show_rows(ui, Thumbnails::LINE, job.finds.len(), |ui, shown| {
            if let Some(row) = chosen.filter(|_| has_moved) {
                let top = ui.cursor().min + vec2(0.0, (row as f32 - shown.start as f32) * Thumbnails::LINE);
                ui.scroll_to_rect(egui::Rect::from_min_size(top, Vec2::splat(Thumbnails::LINE)), None);
            }
            for row in chosen.into_iter().chain(shown.clone()) {
                job.want_outcome(row, scope.context);
            }
            for row in shown {
                let text = row_text(&job.finds[row]);
                if self.row(scope, ui, &mut job.finds[row], &text, chosen == Some(row)) {
                    job.choose(row);
                    scope.context.request_repaint();
                }
            }
        });
    }

    /// Shows the picture of `find` and its two lines of `text`. Returns whether it was clicked.
    fn row(
        &mut self,
        scope: &Scope<'_>,
        ui: &mut Ui,
        find: &mut ListedFind,
        text: &[String; 2],
        is_chosen: bool,
    ) -> bool {
        let row = ui.horizontal(|ui| {
            let (frame, picture) = ui.allocate_exact_size(Vec2::splat(Thumbnails::LINE), Sense::CLICK);
            self.thumbnails.paint(ui, find.picture(), frame.shrink(2.0), scope.settings.theme);
            let mut lines = egui::text::LayoutJob::default();
            let format = |size: f32, colour| egui::TextFormat::simple(egui::FontId::proportional(size), colour);
            lines.append(&format!("{}\n", text[0]), 0.0, format(13.5, ui.visuals().text_color()));
            lines.append(&text[1], 0.0, format(12.0, ui.visuals().weak_text_color()));
            lines.wrap = egui::text::TextWrapping::truncate_at_width(ui.available_width() - 30.0);
            lines.wrap.max_rows = 2;
            let button = Button::selectable(is_chosen, ui.painter().layout_job(lines)).right_text("");
            ui.add(button.min_size(vec2(ui.available_width() - 10.0, Thumbnails::LINE - 4.0))).union(picture)
        });
        row.inner.on_hover_text(text.join("\n")).clicked()
    }
}

/// Shows a button that copies the chosen find with the whole pattern, or the spaceships that were measured.
fn copy_button(scope: &mut Scope<'_>, ui: &mut Ui, job: &Job) {
    if let Some(traffic) = &job.traffic
        && ui.button("Copy text").clicked()
    {
        ui.ctx().copy_text(traffic.ships.iter().map(|ship| format!("{ship}\n")).collect());
    }
    if let Some(row) = job.chosen_row()
        && ui.button("Copy RLE").on_hover_text("The chosen find, with all of its pattern").clicked()
    {
        match job.finds[row].solution.rle() {
            Ok(rle) => ui.ctx().copy_text(rle),
            Err(error) => scope.request(Request::Error(error.to_string())),
        }
    }
}
