//! One open board: its document, with the selection, and its canvas, with the camera and the tool. Tabs share nothing.

use std::collections::VecDeque;
use std::sync::Arc;

use glidefield_document::{
    CallReply, Command, Document, DocumentError, DocumentStatus, Event, Kind, Selected, Setup, Speed, StepSize,
};
use glidefield_format::viewer::Opening;
use glidefield_model::Bounds;
use glidefield_render::{Camera, Colouring, Style};
use num_bigint::BigInt;

use crate::canvas::{Canvas, Following};
use crate::kept_tabs::{Identity, KeptBoard, KeptTab};
use crate::settings::Settings;
use crate::sheet::Sheet;
use crate::tab_id::TabId;

/// A pattern that is wider or taller than this many cells starts at a higher playing speed.
const SMALL_PATTERN_SIDE: u32 = 200;

/// The run that takes a file's board back to the generation at which it was left.
struct Resuming {
    generation: BigInt,
    /// Answers when the run has ended or been cancelled. `None` until the tab is first shown, which starts the run.
    end: Option<CallReply<()>>,
}

pub(super) struct Tab {
    pub id: TabId,
    pub document: Document,
    pub status: Arc<DocumentStatus>,
    pub(crate) canvas: Canvas,
    pub sheet: Sheet,
    pub colouring: Colouring,
    pub true_colours: bool,
    /// Whether the board that is being opened is the start-up demonstration, which is shown zoomed in and not fitted
    /// whole.
    pub(crate) is_opening_demo: bool,
    /// Whether the board is the start-up demonstration, which is not kept for the next run.
    pub(crate) shows_demo: bool,
    /// What the last run kept of this tab, until its board has opened again.
    pub(crate) reopening: Option<KeptTab>,
    resuming: Option<Resuming>,
    /// The kept copy from which this board was opened, if it had no file.
    pub(crate) last_copy: Option<KeptTab>,
    /// The kept board that could not be opened again, until the window has seen to that.
    pub(crate) unreadable: Option<KeptBoard>,
    /// A sentence for the user, until the window has shown it.
    pub(crate) notice: Option<String>,
    /// The number by which the board is known while it has no name. No other open tab has it.
    pub(crate) number: Option<usize>,
    /// Whether the user has set the playing speed. Until then, each pattern that is opened gets a speed that suits its
    /// size.
    speed_chosen: bool,
    /// The document's events that need an answer from the user, and came while another tab was active.
    pub(crate) questions: VecDeque<Event>,
    /// This tab's share of the memory for undo, in MiB.
    pub(crate) history_mib: u32,
    /// Whether the script that is running has changed the board.
    pub(crate) is_scripted: bool,
}

impl Tab {
    /// Makes the tab `id`, with an empty document, a default view and plain colouring.
    pub(crate) fn new(id: TabId, setup: Setup) -> Self {
        let number = Some(setup.number);
        let document = Document::new(setup);
        Self {
            id,
            status: document.status(),
            document,
            canvas: Canvas::new(egui::Rect::ZERO, 1.0, Camera::default()),
            // The state of a paper folding puzzle, which is unused on other boards.
            sheet: Sheet::default(),
            colouring: Colouring::default(),
            true_colours: false,
            is_opening_demo: false,
            shows_demo: false,
            reopening: None,
            resuming: None,
            last_copy: None,
            unreadable: None,
            notice: None,
            number,
            speed_chosen: false,
            questions: VecDeque::new(),
            history_mib: 0,
            is_scripted: false,
        }
    }

    /// Sends a user's command to the document, translated if the board is a paper folding puzzle. Also notes whether
    /// the user has chosen a speed, and whether the selection is being moved with the arrow keys.
    pub(crate) fn send(&mut self, command: Command) {
        if command.kind() == Kind::Opens {
            self.reopening = None;
        }
        self.speed_chosen |= matches!(command, Command::SetSpeed(_) | Command::ShiftSpeed(_));
        // Track whether the user is moving the selection with the arrow keys. A `Nudge` starts such a move. Rotating,
        // flipping or stepping the selection keeps the move going, as does any queue-skipping (`Urgent`) command but
        // Stop.
        self.canvas.nudging = match &command {
            Command::Selection(Selected::Nudge(_)) => true,
            Command::Selection(Selected::Turn(_) | Selected::Advance) => self.canvas.nudging,
            other => self.canvas.nudging && other.kind() == Kind::Urgent && !matches!(other, Command::Stop),
        };
        self.document.send(self.sheet.interpret(command, &self.status));
    }

    /// Fetches the document's latest status, advances any paper folding puzzle, and returns the document's events since
    /// the last call. While the puzzle's folds are playing, the status is made to say that the board is playing.
    pub(crate) fn update(&mut self, context: &egui::Context) -> Vec<Event> {
        let events = self.document.events();
        self.status = self.document.status();
        self.canvas.update_script(&self.status);
        self.resuming.take_if(|resuming| resuming.end.as_ref().is_some_and(|end| end.try_recv().is_ok()));
        // `self.sheet` is the state of a paper folding puzzle.
        self.sheet.update(&self.document, &self.status, context);
        self.canvas.finder.update(&self.document, &self.status, context);
        self.canvas.show_chosen_find();
        if self.sheet.is_playing() {
            Arc::make_mut(&mut self.status).playing = true;
        }
        events
    }

    /// How to draw this tab's board: the shared settings, the tab's own colouring, and how much to brighten a sparse
    /// pattern.
    pub(crate) fn style(&self, &Settings { theme, grid, hexagons, icons, .. }: &Settings) -> Style {
        // `census.differing` is the number of cells whose state differs from that of empty space.
        let sparseness =
            Style::sparseness(&self.status.census.differing, self.status.area().as_ref(), &self.canvas.camera);
        Style { sparseness, theme, grid, hexagons, icons, colouring: self.colouring, true_colours: self.true_colours }
    }

    /// Sets how cells are coloured. Any colouring but the plain one needs the document to record the cells' past.
    pub(crate) fn set_colouring(&mut self, colouring: Colouring) {
        self.colouring = colouring;
        self.send(Command::KeepTrails(colouring != Colouring::Plain));
    }

    /// Tells the document to stop sending pictures and forecasts, and to free its caches, because the tab has gone out
    /// of sight.
    pub(crate) fn hide(&mut self) {
        for command in self.canvas.hide().into_iter().chain([Command::Rest]) {
            self.document.send(command);
        }
    }

    /// Whether the tab holds nothing that the user has opened or made: no file, name, cells, undo history or unsaved
    /// changes.
    pub(crate) fn is_blank(&self) -> bool {
        let DocumentStatus { unsaved, file, about, undo, census, .. } = &*self.document.status();
        !unsaved && file.is_none() && about.name.is_none() && undo.is_none() && census.bounds.is_none()
    }

    /// Applies an event of the document to this tab's view. Returns the event for the rest of the window to act on, or
    /// `None` if it concerns only the tab.
    pub(crate) fn handle_event(&mut self, event: Event) -> Option<Event> {
        match &event {
            Event::Opened { area, .. } => self.opened(area.clone()),
            Event::Failed(DocumentError::Read(_) | DocumentError::Board(_)) => {
                self.unreadable = self.still_reopening().map(|kept| kept.board.clone());
                self.reopening = None;
            }
            Event::Reshaped(area) => self.canvas.fit(area.clone()),
            // `Lifted` brings the cells of a selection that is being dragged.
            Event::Lifted(clip) => self.canvas.carry(Arc::clone(clip)),
            // `Cluster` is a group of cells for the view to go to.
            Event::Cluster { area, .. } => self.canvas.fit(Some(area.clone())),
            Event::Identified(findings) => {
                self.canvas.findings = Some(Arc::clone(findings));
                self.canvas.sighting = None;
            }
            // `Ship` holds the spaceship for the camera to follow, or `None` if the selection is not a spaceship.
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

    /// Resets the tab for a board that has just been opened: the step size, the speed unless the user has chosen one,
    /// and the view. `area` is the part of the board to show, and `None` shows the origin. The start-up demonstration
    /// is shown zoomed in, and any other board is fitted whole.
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
        // Reset the state of any paper folding puzzle.
        self.sheet = Sheet::default();
        self.canvas.forget_board();
        self.canvas.update_script(&self.status);
        self.shows_demo = std::mem::take(&mut self.is_opening_demo);
        match area {
            Some(area) if self.shows_demo => self.canvas.close_in_on(&area),
            area => self.canvas.fit(area),
        }
        self.resuming = None;
        self.last_copy = None;
        if let Some(kept) = self.reopening.take() {
            self.resume(kept);
        } else {
            self.canvas.open_as_scripted();
            self.play_as_scripted();
        }
    }

    /// Takes the speed that the script of a board that has just been opened gives, and plays if it says so. Work that
    /// was restored after a crash is left paused.
    fn play_as_scripted(&mut self) {
        let Opening { rate, step, plays, .. } = self.canvas.script().opening;
        if let Some(rate) = rate {
            self.speed_chosen = false;
            self.document.send(Command::SetSpeed(Speed::Rate(rate)));
        }
        if let Some(step) = step.and_then(|step| StepSize::new(step.into())) {
            self.document.send(Command::SetStepSize(step));
        }
        if plays && !self.status.unsaved {
            self.document.send(Command::Play);
        }
    }

    /// Gives a board that has just opened again the view that the last run `kept`, and plans the run to its generation.
    /// A file that now gives another board is left as it opened.
    fn resume(&mut self, kept: KeptTab) {
        let is_file = matches!(kept.board, KeptBoard::File(_));
        let is_same = !is_file || Identity::of(&self.status) == kept.identity;
        match kept.view.clone().filter(|_| is_same) {
            Some(view) => self.canvas.restore_view(view),
            None => self.canvas.open_as_scripted(),
        }
        if !is_file {
            self.last_copy = Some(kept);
        } else if !kept.was_edited && kept.generation > self.status.setting.signed_generation() {
            if is_same {
                self.resuming = Some(Resuming { generation: kept.generation, end: None });
            } else {
                self.notice = Some(format!("{} has changed, so it is back at its start.", kept.name));
            }
        }
    }

    /// Starts the run to the generation at which the board was left, if that is still to be done.
    pub(crate) fn catch_up(&mut self) {
        if let Some(Resuming { generation, end: end @ None }) = &mut self.resuming {
            self.document.send(Command::GoTo(generation.clone()));
            // A call waits in the document's queue until the run is over.
            *end = Some(self.document.call(|_| Ok(())));
        }
    }

    /// The board's generation, or the one at which it was left if it is not back there yet.
    pub(crate) fn generation_to_keep(&self) -> BigInt {
        match &self.resuming {
            Some(resuming) => resuming.generation.clone(),
            None => self.status.setting.signed_generation(),
        }
    }

    /// What the last run kept, if it has not opened yet and the user has not begun other work in its place.
    pub(crate) fn still_reopening(&self) -> Option<&KeptTab> {
        self.reopening.as_ref().filter(|_| self.status.undo.is_none())
    }
}
