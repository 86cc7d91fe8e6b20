//! One open board: its document, with the selection, and its canvas, with the camera and the tool. Tabs share nothing.

use std::sync::Arc;

use super::canvas::Canvas;
use super::settings::Settings;
use super::sheet::Sheet;
use crate::document::{Command, Document, Event, Speed, Status};
use crate::model::Bounds;
use crate::render::{Camera, Colouring, Style};

/// A pattern that is more cells across than this starts at a higher speed.
const SMALL: u32 = 200;

pub(super) struct Tab {
    pub document: Document,
    pub status: Arc<Status>,
    pub canvas: Canvas,
    pub sheet: Sheet,
    pub colouring: Colouring,
    pub true_colours: bool,
    /// Whether the board that is being opened is the opening one, which is shown close enough to watch.
    pub showing_off: bool,
    /// Whether the user has set the speed. Until then it suits the size of each pattern.
    speed_chosen: bool,
}

impl Tab {
    pub fn new(document: Document) -> Self {
        let (status, canvas) = (document.status(), Canvas::new(egui::Rect::ZERO, 1.0, Camera::default()));
        let (sheet, colouring, true_colours, showing_off, speed_chosen) = Default::default();
        Self { document, status, canvas, sheet, colouring, true_colours, showing_off, speed_chosen }
    }

    /// Hands a command of the user's to the document.
    pub fn send(&mut self, command: Command) {
        self.speed_chosen |= matches!(command, Command::SetSpeed(_) | Command::ShiftSpeed(_));
        self.document.send(self.sheet.interpret(command, &self.status));
    }

    /// Takes the document's latest status, and returns what has happened since the last.
    pub fn update(&mut self, context: &egui::Context) -> Vec<Event> {
        let events = self.document.events();
        self.status = self.document.status();
        self.sheet.update(&self.document, &self.status, context);
        if self.sheet.is_playing() {
            Arc::make_mut(&mut self.status).playing = true;
        }
        events
    }

    pub fn style(&self, &Settings { theme, grid, hexagons, icons, .. }: &Settings) -> Style {
        Style { theme, grid, hexagons, icons, colouring: self.colouring, true_colours: self.true_colours }
    }

    pub fn set_colouring(&mut self, colouring: Colouring) {
        self.colouring = colouring;
        self.send(Command::KeepTrails(colouring != Colouring::Plain));
    }

    /// Shows a board that has just been opened, of which `area` is worth seeing.
    pub fn opened(&mut self, area: Option<Bounds>) {
        if !self.speed_chosen {
            let large = area.as_ref().is_some_and(|area| area.width > SMALL.into() || area.height > SMALL.into());
            self.document.send(Command::SetSpeed(if large { Speed::Rate(30) } else { Speed::default() }));
        }
        (self.true_colours, self.sheet) = Default::default();
        self.canvas.drop_paste();
        match area {
            Some(area) if std::mem::take(&mut self.showing_off) => self.canvas.close_in_on(&area),
            area => self.canvas.fit(area),
        }
    }
}
