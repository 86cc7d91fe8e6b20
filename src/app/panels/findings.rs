//! The card for what Identify has found. Each line of its census shows those objects on the board.

use egui::ecolor::Hsva;
use egui::{Button, Color32, Rect, RichText, Sense, Ui, Vec2, vec2};
use glidefield_analysis::{Identity, Inventory, PeriodMap};
use glidefield_document::{Command, Findings};

use crate::scope::{Request, Scope};
use crate::{look, numbers};

/// The most kinds of object that are listed, not counting constellations (groups of objects).
const LISTED: usize = 60;

/// Shows the latest result of the Identify command, if there is one: what the pattern is, the objects that it settles
/// into, and buttons to copy or close the result.
pub(super) fn card(scope: &mut Scope<'_>, ui: &mut Ui) {
    let Some(findings) = scope.findings.clone() else { return };
    // `inventory` lists the objects that the pattern settles into, which exist from `inventory.since` generations after
    // the Identify command was run.
    let Findings { identity, inventory, measures, rule, generation, .. } = &*findings;
    look::section(ui, if findings.is_of_selection { "The selection, alone" } else { "What it is" });
    look::card(ui).show(ui, |ui| {
        ui.take_available_width();
        let has_lines = inventory.is_some() && matches!(identity, Identity::Settles { .. } | Identity::Becomes { .. });
        for line in identity.describe(rule).lines().take(if has_lines { 1 } else { LISTED }) {
            let line: String = line.chars().take(200).collect();
            let is_code = line.starts_with("apgcode");
            ui.add(
                egui::Label::new(if is_code { line } else { numbers::capitalised(numbers::with_commas(&line)) })
                    .selectable(true)
                    .wrap(),
            );
        }
        if let Some(measures) = measures {
            let mut rows = measures.table();
            for (name, value) in &mut rows {
                *value = numbers::with_commas(value);
                *name = numbers::capitalised(std::mem::take(name));
            }
            look::table(ui, 84.0, &rows);
            if let Some(map) = &measures.period_map {
                period_map(ui, map);
            }
        }
        if !matches!(identity, Identity::Repeats { .. }) && *generation != 0u8.into() {
            look::note(ui, format!("Counting from generation {}.", numbers::signed(generation, 15)));
        }
        // The results of Identify are current only if the board has not been edited since. `era` is an id that changes
        // with every edit.
        let is_current = findings.era == scope.status.era;
        if let Some(inventory) = inventory {
            ui.add_enabled_ui(is_current, |ui| census(scope, ui, inventory));
            let settled = generation + inventory.since;
            if !is_current {
                look::note(ui, "The board has been edited since.");
            } else if scope.status.setting.signed_generation() < settled
                && ui.button(format!("Go to generation {}", numbers::signed(&settled, 12))).clicked()
            {
                scope.request(Command::GoTo(settled));
            }
        }
        ui.horizontal(|ui| {
            if ui.button("Copy text").clicked() {
                ui.ctx().copy_text(findings.text());
            }
            if ui.button("Close").clicked() {
                scope.request(Request::ForgetFindings);
            }
        });
    });
}

/// Draws each cell of an oscillator in a colour for its period, with a key. Cells that never change are grey.
fn period_map(ui: &mut Ui, map: &PeriodMap) {
    /// The most points that the picture is high, and that one of its cells is wide.
    const HIGHEST: f32 = 200.0;
    const LARGEST_CELL: f32 = 10.0;
    let counts = map.counts();
    let periods: Vec<u64> = counts.keys().rev().copied().collect();
    let brightness = if ui.visuals().dark_mode { 0.85 } else { 0.35 };
    let colour = |period: u64| {
        let rank = periods.iter().position(|&own| own == period).unwrap_or(0);
        // Steps of the golden ratio keep any number of hues apart.
        let hue = (0.58 + 0.618 * rank as f32).fract();
        if period == 1 { Color32::GRAY } else { Hsva::new(hue, 0.85, brightness, 1.0).into() }
    };
    if let Some(rows) = map.rows() {
        let size = vec2(rows[0].len() as f32, rows.len() as f32);
        let side = (ui.available_width() / size.x).min(HIGHEST / size.y).min(LARGEST_CELL);
        let gap = if side >= 4.0 { 1.0 } else { 0.0 };
        let side = if side >= 1.0 { side.floor() } else { side };
        let (frame, _) = ui.allocate_exact_size(size * side, Sense::hover());
        for (y, row) in rows.iter().enumerate() {
            for (x, &period) in row.iter().enumerate().filter(|&(_, &period)| period > 0) {
                let corner = frame.min + vec2(x as f32, y as f32) * side;
                ui.painter().rect_filled(Rect::from_min_size(corner, Vec2::splat(side - gap)), 0.0, colour(period));
            }
        }
    }
    ui.horizontal_wrapped(|ui| {
        for period in &periods {
            ui.label(RichText::new(format!("Period {period}: {}", counts[period])).small().color(colour(*period)));
        }
    });
}

/// Lists the kinds of object that the Identify command found, with their counts. A click on a row highlights those
/// objects on the board. After `LISTED` rows, the kinds that have an apgcode (the standard code for a shape) are only
/// counted.
fn census(scope: &mut Scope<'_>, ui: &mut Ui, inventory: &Inventory) {
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().button_padding.x = 5.0;
    let mut unlisted = 0;
    // A `sort` is one kind of object that the Identify command found.
    for (at, sort) in inventory.sorts.iter().enumerate() {
        let code: String = sort.apgcode.iter().flat_map(|code| code.chars()).take(80).collect();
        if at >= LISTED && sort.apgcode.is_some() {
            unlisted += 1;
            continue;
        }
        let text = format!("{} × {}", numbers::count(sort.count()), sort.name.unwrap_or(&code));
        let beside = match sort.name {
            Some(_) if code.is_empty() => "of those",
            Some(name) if name.len() + code.len() < 26 => &code,
            _ => "",
        };
        let row = Button::selectable(scope.shown_sort == Some(at), text).shortcut_text(beside).truncate();
        let response = ui.add(row.min_size(vec2(ui.available_width(), 24.0)));
        if response.gained_focus() {
            response.scroll_to_me(None);
        }
        if response.on_hover_text(format!("{code}\nShow them on the board. Click again to go to each").trim()).clicked()
        {
            scope.request(Request::ShowObjects(at));
        }
    }
    if unlisted > 0 {
        look::note(ui, format!("And {unlisted} rarer sorts."));
    }
}
