//! Work that the window must not wait for, such as reading a picture. It runs on a thread of its own.

use std::sync::mpsc::{self, Receiver, Sender};

use super::App;

type Completion = Box<dyn FnOnce(&mut App) + Send>;

pub(super) struct Background {
    replies: Sender<Completion>,
    finished: Receiver<Completion>,
}

impl Default for Background {
    fn default() -> Self {
        let (replies, finished) = mpsc::channel();
        Self { replies, finished }
    }
}

impl App {
    /// Runs `work` on a new thread, and then `completion` at the start of a frame.
    pub(super) fn in_background<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
        completion: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        let (replies, waker) = (self.background.replies.clone(), self.context.clone());
        std::thread::spawn(move || {
            let result = work();
            drop(replies.send(Box::new(|app| completion(app, result))));
            waker.request_repaint();
        });
    }

    pub(super) fn take_background_results(&mut self) {
        while let Ok(completion) = self.background.finished.try_recv() {
            completion(self);
        }
    }
}
