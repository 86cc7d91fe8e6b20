//! Questions to a document. A call waits its turn like any command, so its answer reflects all that was sent before.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use glidefield_engine::{EngineKind, View};
use glidefield_model::{Bounds, Cells, Pattern};
use glidefield_render::Picture;

use super::worker::DocumentWorker;
use super::{About, Command, DocumentError, Kind};

/// What a call may do, on the document's thread.
pub struct CallAccess<'a>(&'a mut DocumentWorker);

impl CallAccess<'_> {
    /// What the board's file said, and how many [`Command::Stage`]s have been carried out since.
    pub fn stage(&self) -> (&About, usize) {
        (self.0.board.about(), self.0.board.marks().stage)
    }

    /// The cells inside `area`, counted from its corner.
    pub fn read(&mut self, area: &Bounds) -> Result<Cells, DocumentError> {
        Ok(self.0.board.current.engine.read(area)?)
    }

    /// A picture of what is in `view`.
    pub fn picture(&mut self, view: View) -> Result<Picture, DocumentError> {
        let board = &mut self.0.board;
        Ok(Picture::take(&mut *board.current.engine, view, board.trails.as_ref(), board.current.options.gpu.as_ref())?)
    }

    /// A copy of the board.
    pub fn pattern(&mut self) -> Result<Pattern, DocumentError> {
        self.0.pattern()
    }

    /// Carries out a command now. One that moves through time only starts to.
    pub fn execute(&mut self, command: Command) -> Result<(), DocumentError> {
        self.0.execute(command)
    }
}

/// Where the answer to a call arrives. It is cut off if the document is closed first.
pub type CallReply<T> = Receiver<Result<T, DocumentError>>;

type CallFn = dyn Fn(&mut DocumentWorker) -> Result<(), DocumentError> + Send + Sync;

/// The work of a [`Command::Call`]. If the GPU fails before it has changed the board, it is done again on the CPU.
#[derive(Clone)]
pub struct Call {
    pub(super) work: Arc<CallFn>,
    pub(super) kind: Kind,
}

impl Call {
    /// A call, and its reply. An error that nobody is left to receive is shown as any command's is.
    pub fn new<T: Send + 'static>(
        work: impl Fn(&mut CallAccess<'_>) -> Result<T, DocumentError> + Send + Sync + 'static,
    ) -> (Self, CallReply<T>) {
        let (answer, reply) = mpsc::channel();
        let call = move |worker: &mut DocumentWorker| {
            let on_gpu = (worker.board.current.engine.kind() == EngineKind::Gpu).then(|| worker.board.here().clone());
            match work(&mut CallAccess(worker)) {
                Err(error) if error.of_device().is_some() && on_gpu.as_ref() == Some(worker.board.here()) => Err(error),
                outcome => answer.send(outcome).or_else(|unheard| unheard.0.map(drop)),
            }
        };
        (Self { work: Arc::new(call), kind: Kind::Quick }, reply)
    }

    /// The same call, queued, shown and stopped as `command` would be.
    pub fn in_place_of(self, command: &Command) -> Self {
        Self { kind: command.kind(), ..self }
    }
}
