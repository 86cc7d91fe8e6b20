//! What the document does when something fails. After a fault of the GPU, the CPU finishes what was under way.

use std::panic::{AssertUnwindSafe, catch_unwind};

use glidefield_device::{DeviceError, Gpu};
use glidefield_engine::{EngineError, EngineKind, Options};

use super::DocumentWorker;
use crate::command::Command;
use crate::error::DocumentError;
use crate::event::Event;

/// Once the GPU device has been lost and replaced this many times, the GPU is used only to draw, and not to step
/// boards.
pub(super) const MOST_DEVICES: u32 = 2;

impl DocumentWorker {
    /// Runs `action`, and recovers from any error or panic so that the board stays valid. After a fault of the GPU, the
    /// board moves to the CPU. After a panic, it is rebuilt from history. Any failure is reported to the window.
    pub(crate) fn attempt(&mut self, action: impl FnOnce(&mut Self) -> Result<(), DocumentError>) {
        let outcome = catch_unwind(AssertUnwindSafe(|| action(self))).unwrap_or_else(|_| {
            // A panic while the board depends on a GPU that has failed is treated as a fault of the GPU.
            let lost =
                self.board.current.options.gpu.as_ref().and_then(|gpu| gpu.check().err()).filter(|_| self.uses_gpu());
            Err(lost.map_or(DocumentError::Panicked, |error| EngineError::from(error).into()))
        });
        let Err(error) = outcome else { return };
        log::info!("{error}");
        if let Some(fault) = error.of_device().filter(|_| self.uses_gpu()) {
            return self.leave_gpu(fault);
        }
        if matches!(error, DocumentError::Panicked) {
            self.interrupt();
            self.board.rebuild();
        }
        if error.of_device().is_some() {
            // Clearing `self.pace` pauses play.
            self.pace = None;
        }
        self.tell(Event::Failed(error));
    }

    /// Carries out `command`. If the GPU fails before the command has changed the board, a copy of it (if it can be
    /// copied) goes to the front of the queue, to be retried on the CPU. The error is returned either way.
    pub(super) fn execute_or_keep(&mut self, command: Command) -> Result<(), DocumentError> {
        let retry = command.copy().filter(|_| self.board.current.engine.kind() == EngineKind::Gpu);
        let position = self.board.here().clone();
        let selection = self.board.selection.clone();
        self.execute(command).inspect_err(|error| {
            if let Some(retry) = retry.filter(|_| error.of_device().is_some() && *self.board.here() == position) {
                self.board.selection = selection;
                self.waiting.push_front(retry);
            }
        })
    }

    /// Whether a fault of the GPU affects the board: it keeps trails (cell ages) there, or is stepped there, or its
    /// engine may choose the GPU and either the device is lost or a run or replay is under way.
    fn uses_gpu(&self) -> bool {
        let lost = self.board.current.options.gpu.as_ref().is_some_and(|gpu| gpu.check().is_err());
        let on_gpu = self.board.current.engine.kind() == EngineKind::Gpu;
        let may_choose_gpu = matches!(self.board.current.options.kind, EngineKind::Auto | EngineKind::Gpu);
        self.board.trails.is_some() || on_gpu || may_choose_gpu && (lost || self.board.is_travelling())
    }

    /// Recovers from the GPU fault `error`: drops the trails (cell ages), moves the board to a CPU engine, and tells
    /// the user. If the cells were lost with the device, they are replayed from the last checkpoint.
    fn leave_gpu(&mut self, error: &DeviceError) {
        self.board.trails = None;
        if self.board.current.engine.kind() == EngineKind::Gpu
            || matches!(self.board.current.options.kind, EngineKind::Auto | EngineKind::Gpu)
        {
            self.board.current.options = self.board.current.options.without_gpu();
            self.board.move_or_replay(self.board.current.options.kind);
        }
        self.storage.autosave_again();
        self.publisher.invalidate();
        self.tell(Event::Notice(format!("{error}. The board has moved to the CPU, with all its cells.")));
    }

    /// Switches to `gpu`, which replaces a lost device, and moves the board back to the engine that the user chose.
    /// Pictures and trails of the old device are dropped. After `MOST_DEVICES` replacements, the board stays on the
    /// CPU.
    pub(super) fn set_device(&mut self, gpu: Gpu) {
        let status = &mut self.publisher.status;
        status.picture = None;
        status.overview = None;
        status.device += 1;
        let kind = self.setup.engine.kind;
        let only_draws = status.device >= MOST_DEVICES;
        let options = Options { gpu: Some(gpu), kind, gpu_barred: false, ..self.board.current.options.clone() };
        let was_barred = self.board.current.options.gpu_barred;
        self.board.current.options = if only_draws { options.without_gpu() } else { options };
        self.board.trails = None;
        self.board.move_or_replay(self.board.current.options.kind);
        if was_barred && !only_draws {
            self.tell(Event::Notice("The GPU is back, and may step the board again.".into()));
        }
        self.publisher.invalidate();
    }
}
