//! One open board: its document, with the selection, and its canvas, with the camera and the tool. Tabs share nothing.

use std::collections::VecDeque;
use std::sync::Arc;

use glidefield_document::{Command, Document, DocumentStatus, Event, Kind, Selected, Speed, StepSize};
use glidefield_model::Bounds;
use glidefield_render::{Camera, Colouring, Style};

use crate::canvas::{Canvas, Following};
use crate::settings::Settings;
use crate::sheet::Sheet;
use crate::tab_id::TabId;

/// A pattern that is more cells across than this starts at a higher speed.
const SMALL_PATTERN_SIDE: u32 = 200;

pub(super) struct Tab {
    pub id: TabId,
    pub document: Document,
    pub status: Arc<DocumentStatus>,
    pub(crate) canvas: Canvas,
    pub sheet: Sheet,
    pub colouring: Colouring,
    pub true_colours: bool,
    /// Whether the board that is being opened is the demonstration at start-up, which is shown close enough to watch.
    pub(crate) is_opening_demo: bool,
    /// Whether the user has set the speed. Until then it suits the size of each pattern.
    speed_chosen: bool,
    /// Events that need an answer, and came while another tab was in use.
    pub(crate) questions: VecDeque<Event>,
    /// This tab's share of the memory for undo, in MiB.
    pub(crate) history_mib: u32,
    /// Whether the script that is running has changed the board.
    pub(crate) is_scripted: bool,
}

impl Tab {
    pub(crate) fn new(id: TabId, document: Document) -> Self {
        Self {
            id,
            status: document.status(),
            document,
            canvas: Canvas::new(egui::Rect::ZERO, 1.0, Camera::default()),
            sheet: Sheet::default(),
            colouring: Colouring::default(),
            true_colours: false,
            is_opening_demo: false,
            speed_chosen: false,
            questions: VecDeque::new(),
            history_mib: 0,
            is_scripted: false,
        }
    }

    /// Hands a command of the user's to the document.
    pub(crate) fn send(&mut self, command: Command) {
        self.speed_chosen |= matches!(command, Command::SetSpeed(_) | Command::ShiftSpeed(_));
        self.canvas.nudging = match &command {
            Command::Selection(Selected::Nudge(_)) => true,
            Command::Selection(Selected::Turn(_) | Selected::Advance) => self.canvas.nudging,
            other => self.canvas.nudging && other.kind() == Kind::Urgent && !matches!(other, Command::Stop),
        };
        self.document.send(self.sheet.interpret(command, &self.status));
    }

    /// Takes the document's latest status, and returns what has happened since the last.
    pub(crate) fn update(&mut self, context: &egui::Context) -> Vec<Event> {
        let events = self.document.events();
        self.status = self.document.status();
        self.sheet.update(&self.document, &self.status, context);
        if self.sheet.is_playing() {
            Arc::make_mut(&mut self.status).playing = true;
        }
        events
    }

    pub(crate) fn style(&self, &Settings { theme, grid, hexagons, icons, .. }: &Settings) -> Style {
        let sparseness =
            Style::sparseness(&self.status.census.differing, self.status.area().as_ref(), &self.canvas.camera);
        Style { sparseness, theme, grid, hexagons, icons, colouring: self.colouring, true_colours: self.true_colours }
    }

    pub(crate) fn set_colouring(&mut self, colouring: Colouring) {
        self.colouring = colouring;
        self.send(Command::KeepTrails(colouring != Colouring::Plain));
    }

    /// Stops taking pictures, because the tab has gone out of sight.
    pub(crate) fn hide(&mut self) {
        for command in self.canvas.hide().into_iter().chain([Command::Rest]) {
            self.document.send(command);
        }
    }

    /// Whether there is nothing in it that the user has opened or made.
    pub(crate) fn is_blank(&self) -> bool {
        let DocumentStatus { unsaved, file, about, undo, census, .. } = &*self.document.status();
        !unsaved && file.is_none() && about.name.is_none() && undo.is_none() && census.bounds.is_none()
    }

    /// Acts on an event that concerns only this tab, and returns any other.
    pub(crate) fn handle_event(&mut self, event: Event) -> Option<Event> {
        match &event {
            Event::Opened { area, .. } => self.opened(area.clone()),
            Event::Reshaped(area) => self.canvas.fit(area.clone()),
            Event::Lifted(clip) => self.canvas.carry(Arc::clone(clip)),
            Event::Cluster { area, .. } => self.canvas.fit(Some(area.clone())),
            Event::Identified(findings) => {
                self.canvas.findings = Some(Arc::clone(findings));
                self.canvas.sighting = None;
            }
            Event::Ship(Some((drift, _))) => {
                self.canvas.lock_on(drift.clone());
                self.send(Command::Select(None));
            }
            Event::Ship(None) => self.canvas.following = Following::Pattern,
            _ => {}
        }
        if matches!(event, Event::Reshaped(_) | Event::Lifted(_)) {
            return None;
        }
        Some(event)
    }

    /// Shows a board that has just been opened, of which `area` is worth seeing.
    fn opened(&mut self, area: Option<Bounds>) {
        self.document.send(Command::SetStepSize(StepSize::default()));
        self.speed_chosen &= self.status.speed != Speed::Exponential;
        if !self.speed_chosen {
            let large = area
                .as_ref()
                .is_some_and(|area| area.width > SMALL_PATTERN_SIDE.into() || area.height > SMALL_PATTERN_SIDE.into());
            self.document.send(Command::SetSpeed(if large { Speed::Rate(30) } else { Speed::default() }));
        }
        self.true_colours = false;
        self.sheet = Sheet::default();
        self.canvas.forget_board();
        match area {
            Some(area) if std::mem::take(&mut self.is_opening_demo) => self.canvas.close_in_on(&area),
            area => self.canvas.fit(area),
        }
    }
}
