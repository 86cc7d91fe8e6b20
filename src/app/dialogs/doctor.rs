//! Help → Version and GPU Test: the report of `glidefield doctor`, as it comes.

use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread::JoinHandle;

use egui::{RichText, Ui};
use glidefield_doctor::{self as doctor, Finding};
use glidefield_engine::{Cancel, Options};

use super::{buttons, title};
use crate::look;

/// A running or finished test of the GPU, with the report that its dialog shows. Dropping this value cancels the test.
pub(crate) struct Examination {
    findings: Receiver<Finding>,
    cancel: Cancel,
    report: String,
    failures: usize,
    done: bool,
}

/// The threads that run GPU tests, which may outlast their dialog. Dropping this value waits for the threads, because a
/// process that ends while a driver compiles may crash.
#[derive(Default)]
pub(crate) struct Examiners(Vec<JoinHandle<()>>);

impl Drop for Examiners {
    /// Waits for every thread that is testing the GPU, because a process that ends while a driver compiles may crash.
    fn drop(&mut self) {
        for thread in self.0.drain(..) {
            drop(thread.join());
        }
    }
}

impl Examiners {
    /// Starts to test the GPU on a new thread, and returns the dialog's state, which receives each result as it comes.
    pub(crate) fn start(&mut self, options: Options, context: &egui::Context) -> Examination {
        let (sender, findings) = mpsc::channel();
        let cancel = Cancel::default();
        let stop = cancel.clone();
        let waker = context.clone();
        self.0.push(std::thread::spawn(move || {
            doctor::examine(&options, &stop, |finding| {
                drop(sender.send(finding));
                waker.request_repaint();
            });
            // Closing the channel tells the dialog that the test of the GPU has ended.
            drop(sender);
            waker.request_repaint();
        }));
        Examination { findings, cancel, report: String::new(), failures: 0, done: false }
    }
}

impl Drop for Examination {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Examination {
    /// Adds any new results of the GPU test to the report, and shows the report. Returns true when the dialog should
    /// close.
    pub(crate) fn show(&mut self, ui: &mut Ui) -> bool {
        while !self.done {
            // Each message is the result of one check of the GPU. The test has ended when the channel closes.
            match self.findings.try_recv() {
                Ok(finding) => {
                    self.failures += usize::from(finding.is_failure());
                    self.report += &format!("{finding}\n");
                }
                Err(TryRecvError::Disconnected) => self.done = true,
                Err(TryRecvError::Empty) => break,
            }
        }
        title(ui, concat!("glidefield ", env!("CARGO_PKG_VERSION")));
        match (self.done, self.failures) {
            (false, _) => ui.label("Testing each GPU kernel against the reference…"),
            (true, 0) => ui.label("Every check passed."),
            (true, failures) => ui.colored_label(
                ui.visuals().error_fg_color,
                format!("Checks that failed: {failures}. A kernel that has failed is not used."),
            ),
        };
        look::card(ui).show(ui, |ui| {
            let text = egui::Label::new(RichText::new(self.report.trim_end()).monospace().size(12.0)).selectable(true);
            look::list(300.0).stick_to_bottom(true).show(ui, |ui| ui.add(text.wrap()));
        });
        let pressed = buttons(ui, &["Close", "Copy"], false);
        if pressed == Some(1) {
            ui.ctx().copy_text(self.report.clone());
        }
        pressed == Some(0)
    }
}
