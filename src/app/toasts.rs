//! Messages that float over the board. A notice goes by itself; an error stays longer, or until it is dismissed.

use std::time::{Duration, Instant};

use egui::{Align2, Area, Id, Label, Rect, Ui, vec2};

use crate::icons::Icon;
use crate::{look, numbers};

/// The most messages that are on show at once. The oldest gives way to a new one.
const MOST_SHOWN: usize = 3;
/// The most characters of a message that are shown. A message may quote a line of any length.
const LONGEST: usize = 400;
/// The milliseconds that each byte of a message adds to its time on screen.
const READING_MS_PER_BYTE: u64 = 60;

#[derive(Clone, Copy, PartialEq)]
enum ToastKind {
    Notice,
    Error,
    /// Says why an action did nothing. The message looks like an error, but disappears at the user's next action.
    Refusal,
}

struct Toast {
    text: String,
    kind: ToastKind,
    /// `None` for a message that stays until it is dismissed.
    until: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Toasts(Vec<Toast>);

impl Toasts {
    pub(crate) fn notice(&mut self, text: impl ToString) {
        self.add(text.to_string(), ToastKind::Notice);
    }

    pub(crate) fn error(&mut self, error: impl ToString) {
        self.add(numbers::sentence(error), ToastKind::Error);
    }

    /// Shows a message that says why an action did nothing. It disappears at the user's next action.
    pub(crate) fn refusal(&mut self, reason: impl ToString) {
        self.add(numbers::sentence(reason), ToastKind::Refusal);
    }

    /// Shows a script's last message, which is often its result, until the user dismisses it.
    pub(crate) fn lasting(&mut self, text: String, is_error: bool) {
        self.add(text, if is_error { ToastKind::Error } else { ToastKind::Notice });
        if let Some(toast) = self.0.last_mut() {
            toast.until = None;
        }
    }

    pub(crate) fn clear_refusals(&mut self) {
        self.0.retain(|toast| toast.kind != ToastKind::Refusal);
    }

    /// Shows a message, in place of any with the same text. It stays for 20 seconds if it is an error and otherwise for
    /// 2, plus time to read it.
    fn add(&mut self, text: String, kind: ToastKind) {
        let text: String = text.chars().take(LONGEST).collect();
        let least_ms = if kind == ToastKind::Error { 20_000 } else { 2000 };
        let reading = Duration::from_millis(least_ms + READING_MS_PER_BYTE * text.len() as u64);
        self.0.retain(|toast| toast.text != text);
        self.0.push(Toast { text, kind, until: Some(Instant::now() + reading) });
        if self.0.len() > MOST_SHOWN {
            self.0.remove(self.0.iter().position(|toast| toast.until.is_some()).unwrap_or(0));
        }
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    pub(crate) fn clear_errors(&mut self) {
        self.0.retain(|toast| toast.kind == ToastKind::Notice);
    }

    /// Shows the messages at the foot of the rectangle `over`, and removes those that have expired or that the user
    /// dismisses.
    pub(crate) fn show(&mut self, ui: &Ui, over: Rect) {
        self.0.retain(|toast| toast.until.is_none_or(|until| until > Instant::now()));
        if self.0.is_empty() {
            return;
        }
        if let Some(next) = self.0.iter().filter_map(|toast| toast.until).min() {
            ui.ctx().request_repaint_after(next.saturating_duration_since(Instant::now()));
        }
        let area = Area::new(Id::unique("toasts")).order(egui::Order::Foreground).constrain_to(over);
        area.anchor(Align2::CENTER_BOTTOM, vec2(0.0, -14.0)).show(ui.ctx(), |ui| {
            ui.set_max_width((over.width() - 140.0).clamp(240.0, 560.0));
            self.0.retain(|toast| {
                let colour = if toast.kind != ToastKind::Notice {
                    ui.visuals().error_fg_color
                } else {
                    ui.visuals().text_color()
                };
                let frame = look::floating(ui).inner_margin(egui::Margin { left: 12, right: 4, top: 4, bottom: 4 });
                let row = |ui: &mut Ui| {
                    let text = ui.painter().layout(
                        toast.text.clone(),
                        egui::FontId::proportional(14.0),
                        colour,
                        ui.available_width() - 40.0,
                    );
                    ui.horizontal(|ui| {
                        ui.set_min_height(text.size().y.max(28.0));
                        ui.add(Label::new(text));
                        Icon::CLOSE.button(ui, "Dismiss", false).clicked()
                    })
                };
                !frame.show(ui, row).inner.inner
            });
        });
    }
}
