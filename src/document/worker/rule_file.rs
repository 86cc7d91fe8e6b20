//! Finding a rule's file, and reading it again whenever it is saved.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use super::DocumentWorker;
use crate::command::Command;
use crate::error::DocumentError;
use crate::event::Event;
use crate::status::Activity;

/// The time between checks of whether the rule's file has changed.
const POLL_INTERVAL: Duration = Duration::from_millis(400);

/// A file's size in bytes and its modification time, by which a change to the file is detected.
#[derive(Clone, Copy, PartialEq)]
struct SizeAndTime {
    size: u64,
    modified: SystemTime,
}

/// The file of the board's rule, as it was last seen.
pub(super) struct RuleWatch {
    path: PathBuf,
    /// The file's size and modification time at the last check. `None` if it was missing or empty.
    stamp: Option<SizeAndTime>,
    /// When the file is next to be checked.
    pub due: Instant,
}

impl DocumentWorker {
    /// The path of the file that defines the board's rule, or `None` if no file on disk defines it.
    fn rule_path(&self) -> Option<&PathBuf> {
        self.board.setting().rule.file().filter(|file| file.defines_rule)?.path.as_ref()
    }

    /// Looks up the rule that `text` names, in a background job, and then changes the board to that rule. If `text`
    /// also gives a bounded grid, as in `B3/S23:T64,64`, the board changes to that too.
    pub(super) fn find_rule(&mut self, text: String) {
        let files = self.files_nearby();
        self.jobs.start(
            Activity::Reading,
            move |_| Ok(files.find_rule(&text)?),
            |worker, spec| {
                worker.receive(Command::SetRule(spec.rule))?;
                spec.grid.map_or(Ok(()), |grid| worker.receive(Command::SetBoard(grid)))
            },
        );
    }

    /// Checks whether the file that defines the board's rule has changed, at most once in `POLL_INTERVAL`. If it has, a
    /// background job reads the file again, and the board changes to the new rule.
    pub(super) fn watch_rule(&mut self) -> Result<(), DocumentError> {
        let Some(path) = self.rule_path().cloned() else {
            self.rule_watch = None;
            return Ok(());
        };
        let last = self.rule_watch.as_ref().filter(|watch| watch.path == path);
        if last.is_some_and(|watch| watch.due > Instant::now()) {
            return Ok(());
        }
        // Get the rule file's size and modification time. A missing or empty file does not count as changed, because an
        // editor may remove or empty the file for a moment while saving.
        let stamp = path
            .metadata()
            .and_then(|metadata| Ok(SizeAndTime { size: metadata.len(), modified: metadata.modified()? }))
            .ok()
            .filter(|stamp| stamp.size > 0);
        let changed = stamp.is_some() && last.is_some_and(|watch| watch.stamp != stamp);
        self.rule_watch = Some(RuleWatch { path: path.clone(), stamp, due: Instant::now() + POLL_INTERVAL });
        if changed {
            let files = self.files();
            let file = path.clone();
            let name = self.board.setting().rule.to_string();
            self.jobs.start(
                Activity::Reading,
                move |_| Ok(files.reopen_rule(&file, &name)?),
                move |worker, rule| {
                    let rule = rule.embedded(worker.board.setting().rule.text_to_embed().is_some());

                    if worker.rule_path() == Some(&path) && rule != worker.board.setting().rule {
                        worker.receive(Command::SetRule(rule.clone()))?;
                    }
                    worker.tell(Event::Reloaded(rule.to_string()));
                    Ok(())
                },
            );
        }
        Ok(())
    }
}
