//! Work that the window must not wait for, such as reading a picture. It runs on a thread of its own.

use std::sync::mpsc::{self, Receiver, Sender};

use super::App;

type Sequel = Box<dyn FnOnce(&mut App) + Send>;

pub(super) struct Background {
    replies: Sender<Sequel>,
    finished: Receiver<Sequel>,
}

impl Default for Background {
    fn default() -> Self {
        let (replies, finished) = mpsc::channel();
        Self { replies, finished }
    }
}

impl App {
    /// Runs `work` on a new thread, and then `sequel` at the start of a frame.
    pub(super) fn in_background<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
        sequel: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        let (replies, waker) = (self.background.replies.clone(), self.context.clone());
        std::thread::spawn(move || {
            let result = work();
            drop(replies.send(Box::new(|app| sequel(app, result))));
            waker.request_repaint();
        });
    }

    pub(super) fn take_background_results(&mut self) {
        while let Ok(sequel) = self.background.finished.try_recv() {
            sequel(self);
        }
    }
}
