//! The two bars under the board: the controls of time, and the status line.

use egui::{Align, Button, Label, Layout, ProgressBar, RichText, Slider, Ui};
use glidefield_document::{Activity, ActivityProgress, Command, DocumentStatus, Speed};
use glidefield_model::BigPoint;
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::population;
use crate::action::Action;
use crate::canvas::{Canvas, point_of};
use crate::icons::Icon;
use crate::rule_name::rule_name;
use crate::scope::Scope;
use crate::{look, numbers};

/// A command that takes longer than this gets a progress bar, even if it reports no progress.
const SLOW_COMMAND_DELAY: std::time::Duration = std::time::Duration::from_millis(300);
/// The most positions that the timeline's slider has. A longer history has several generations to a position.
const TICKS: u32 = 10_000;

/// The label for the playing speed, such as `30 steps/s`, `Every 200 ms` or `Fastest`.
fn speed_name(status: &DocumentStatus) -> String {
    match status.speed {
        Speed::Rate(1) => "1 step/s".into(),
        Speed::Rate(rate) => format!("{} steps/s", numbers::brief(&rate.into(), 6)),
        Speed::Every(time) if time < 1000 => format!("Every {time} ms"),
        Speed::Every(time) => format!("Every {} s", f64::from(time) / 1000.0),
        Speed::Fastest => "Fastest".into(),
        Speed::Exponential => "Ever faster".into(),
    }
}

/// Shows the bar that controls time: Reset, Back, Play and Step, the step size, the speed, and the timeline or else a
/// progress bar. `scrubbing` is the count of steps at which the user is holding the timeline's handle, or `None` if it
/// is not held.
pub(crate) fn show(scope: &mut Scope<'_>, ui: &mut Ui, scrubbing: &mut Option<BigUint>) {
    ui.spacing_mut().interact_size.y = 28.0;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        scope.icon_button(ui, Icon::RESET, Action::Reset);
        let by_one = scope.status.step.is_one();
        scope.icon_button(ui, Icon::BACK, if by_one { Action::PreviousGeneration } else { Action::StepBack });
        if scope.is_enabled(Action::PlayBackwards) {
            scope.icon_button(ui, Icon::PLAY_BACKWARDS, Action::PlayBackwards);
        }
        let (icon, name) = if scope.status.playing { (Icon::PAUSE, "Pause") } else { (Icon::PLAY, "Play") };
        scope.bind(icon.labelled(ui, name, true), Action::PlayPause);
        scope.bind(Icon::STEP.labelled(ui, "Step", false), if by_one { Action::NextGeneration } else { Action::Step });
        let size = format!("Step size {}", numbers::brief(scope.status.step.generations(), 9));
        scope.bind(ui.add(Button::new(size)), Action::StepSize);
        ui.add_space(2.0);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            scope.icon_button(ui, Icon::GRAPH, Action::Graph);
            ui.spacing_mut().interact_size.y = 18.0;
            let progress = scope.status.progress.clone().or_else(|| slow_command(scope));
            let progress = progress.filter(|_| scrubbing.is_none());
            if progress.is_none() || ui.available_width() > 500.0 {
                speed(scope, ui);
            }
            ui.add_space(4.0);
            match progress {
                Some(progress) => progress_bar(scope, ui, &progress),
                None => timeline(scope, ui, scrubbing),
            }
        });
    });
}

/// A generic "working" progress, if the document has been busy with one command for `SLOW_COMMAND_DELAY`, and otherwise
/// `None`. If the delay has not passed yet, a frame is requested for when it will have.
fn slow_command(scope: &Scope<'_>) -> Option<ActivityProgress> {
    // `status.working` is the time at which the document began the command that it is busy with.
    let wait = SLOW_COMMAND_DELAY.saturating_sub(scope.status.working?.elapsed());
    if !wait.is_zero() {
        scope.context.request_repaint_after(wait + SLOW_COMMAND_DELAY / 4);
    }
    wait.is_zero().then_some(ActivityProgress { operation: Activity::Working, done: None })
}

/// Shows the playing speed as a button that asks for a new one, and a slider too if there is room.
fn speed(scope: &mut Scope<'_>, ui: &mut Ui) {
    let levels = Speed::levels();
    let mut level = scope.status.speed.level();
    let name = Button::new(speed_name(scope.status)).min_size(egui::vec2(92.0, 28.0));
    scope.bind(ui.add(name), Action::SetSpeed);
    if ui.available_width() < 220.0 {
        return;
    }
    ui.spacing_mut().slider_width = (ui.available_width() * 0.22).clamp(64.0, 130.0);
    let slider = ui.name_inputs("Speed", |ui| ui.add(Slider::new(&mut level, 0..=levels.len() - 1).show_value(false)));
    if slider.on_hover_text("Speed, in steps a second").changed() {
        scope.request(Command::SetSpeed(levels[level]));
    }
    if ui.available_width() > 400.0 {
        ui.add_space(6.0);
        ui.weak("Speed");
        ui.separator();
    }
}

/// Shows the timeline: a slider over the generations in the history, which takes the board to the one that the user
/// drags to. `scrubbing` is the count of steps there while the handle is held, and `None` otherwise.
fn timeline(scope: &mut Scope<'_>, ui: &mut Ui, scrubbing: &mut Option<BigUint>) {
    let (first, last) = &scope.status.timeline;
    let span = last - first;
    let now = scrubbing.as_ref().unwrap_or(&scope.status.setting.generation);
    let ticks = span.to_u32().unwrap_or(TICKS).min(TICKS);
    let mut tick =
        if ticks == 0 { 0 } else { ((now.clamp(first, last) - first) * ticks / &span).to_u32().unwrap_or(0) };
    // Give the labels at the two ends of the timeline's slider fixed widths, whatever their text, so that the slider
    // holds still as the board runs.
    let (digits, width) = if ui.available_width() > 280.0 { (7, 58.0) } else { (4, 40.0) };
    let calendar = &scope.status.calendar;
    let generation = |step: &BigUint, digits: usize| numbers::signed(&calendar.generation_at(step), digits);
    let end = |ui: &mut Ui, step: &BigUint, width: f32| {
        let text = RichText::new(generation(step, digits)).small().weak();
        ui.add_sized([width, 18.0], Label::new(text)).on_hover_text(format!("Generation {}", generation(step, 90)));
    };
    end(ui, last, width);
    let start = if generation(first, digits).len() <= 2 { 16.0 } else { width };
    ui.spacing_mut().slider_width = (ui.available_width() - start - 8.0).max(20.0);
    let slider = Slider::new(&mut tick, 0..=ticks.max(1)).show_value(false).smart_aim(false);
    let response = ui.name_inputs("Timeline", |ui| ui.add_enabled(ticks > 0, slider));
    end(ui, first, start);
    if let Some(held) = scrubbing.as_ref() {
        let at = response.rect.lerp_inside(egui::vec2(tick as f32 / ticks.max(1) as f32, 0.0)) - egui::vec2(0.0, 14.0);
        let flag = egui::Area::new(egui::Id::unique("scrubbed"))
            .pivot(egui::Align2::CENTER_BOTTOM)
            .fixed_pos(at)
            .interactable(false);
        flag.show(ui.ctx(), |ui| look::floating(ui).show(ui, |ui| ui.add(Label::new(generation(held, 15)).extend())));
    }
    let [from, to] = [first, last].map(|step| generation(step, 12));
    let response = response
        .on_hover_text(format!("Timeline: drag to any generation from {from} to {to}"))
        .on_disabled_hover_text("Timeline: once the board has run, drag here to go back");
    if response.changed() && ticks > 0 {
        let step: BigUint = first + span * tick / ticks;
        scope.request(Command::Scrub(step.clone()));
        *scrubbing = Some(step);
    }
    if scrubbing.take_if(|_| !response.is_pointer_button_down_on()).is_some() {
        scope.request(Command::Finish);
    }
}

/// Shows the progress of a long operation, with a Cancel button if the operation can be stopped.
fn progress_bar(scope: &mut Scope<'_>, ui: &mut Ui, progress: &ActivityProgress) {
    let (command, tip) = match progress.operation {
        Activity::Exporting => (Command::CancelExport, "Give up the export"),
        _ => (Command::Stop, "Stop where it has got to (Escape)"),
    };
    if progress.operation.is_stoppable() && ui.button("Cancel").on_hover_text(tip).clicked() {
        scope.request(command);
    }
    let share = progress.done.map_or("…".into(), |done| format!(" {:.0}%", done * 100.0));
    let text = format!("{}{share}", progress.operation.label());
    let bar = ProgressBar::new(progress.done.unwrap_or(0.0)).text(RichText::new(text).color(ui.visuals().text_color()));
    ui.add(bar.desired_width(ui.available_width()).desired_height(22.0));
}

/// Shows the status line: the rule, the board's shape, the engine, any unsaved changes, the cell under the pointer (or
/// else at the centre) and the scale. The generation and population come first if it `shows_counts`, for when
/// the side panel does not. Some items are left out of a narrow window.
pub(crate) fn status_bar(scope: &Scope<'_>, ui: &mut Ui, canvas: &Canvas, shows_counts: bool) {
    let status = scope.status;
    let item = |ui: &mut Ui, text: String| ui.add(Label::new(RichText::new(text).size(12.5).weak()).truncate());
    ui.spacing_mut().interact_size.y = 20.0;
    ui.spacing_mut().item_spacing.x = 18.0;
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            item(ui, format!("Scale {}", numbers::scale(canvas.camera.zoom()))).on_hover_text("Pixels to cells");
            let cell = canvas.hovered.as_ref().unwrap_or(canvas.camera.centre());
            let cell = point_of(scope.status, cell).map_or_else(|| cell.clone(), BigPoint::from);
            let name = if canvas.hovered.is_some() { "Cell" } else { "Centre" };
            item(ui, format!("{name} {}", numbers::place(&cell)));
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                let adapter = scope.graphics.map_or("none".into(), |graphics| graphics.renderer.gpu().name());
                if shows_counts {
                    let generation = numbers::signed(&status.setting.signed_generation(), 10);
                    for count in [format!("Generation {generation}"), format!("Population {}", population(status, 10))]
                    {
                        ui.label(RichText::new(count).size(12.5));
                    }
                }
                if ui.available_width() > 40.0 {
                    item(ui, rule_name(&status.setting.rule));
                }
                if ui.available_width() > 60.0 {
                    item(ui, numbers::shape(&status.setting.topology));
                }
                if ui.available_width() > 90.0 {
                    item(ui, format!("{} engine", status.engine)).on_hover_text(format!("Graphics adapter: {adapter}"));
                }
                if status.unsaved && ui.available_width() > 100.0 {
                    ui.label(RichText::new("Unsaved changes").size(12.5).color(look::accent(ui)));
                }
            });
        });
    });
}
