//! Work that the window must not wait for, such as reading a picture.

use std::sync::mpsc::{self, Receiver};

/// Runs `work` on a new thread, and returns the channel on which its result will arrive. Once the result is sent, egui
/// is asked to draw a frame, so that an idle window picks the result up.
pub(super) fn start<T: Send + 'static>(
    context: &egui::Context,
    work: impl FnOnce() -> T + Send + 'static,
) -> Receiver<T> {
    let (reply, result) = mpsc::channel();
    let waker = context.clone();
    std::thread::spawn(move || {
        drop(reply.send(work()));
        waker.request_repaint();
    });
    result
}
