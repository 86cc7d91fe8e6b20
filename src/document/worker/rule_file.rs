//! Finding a rule's file, and reading it again whenever it is saved.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use super::DocumentWorker;
use crate::command::Command;
use crate::error::DocumentError;
use crate::event::Event;
use crate::status::Activity;

/// The time between looks at the file.
const POLL_INTERVAL: Duration = Duration::from_millis(400);

/// What tells one version of the file from the next.
#[derive(Clone, Copy, PartialEq)]
struct SizeAndTime {
    size: u64,
    modified: SystemTime,
}

/// The file of the board's rule, as it was last seen.
pub(super) struct RuleWatch {
    path: PathBuf,
    stamp: Option<SizeAndTime>,
    pub due: Instant,
}

impl DocumentWorker {
    fn rule_path(&self) -> Option<&PathBuf> {
        self.board.setting().rule.file().filter(|file| file.defines_rule)?.path.as_ref()
    }

    /// Changes to the rule, and any grid, that `text` names.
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

    pub(super) fn watch_rule(&mut self) -> Result<(), DocumentError> {
        let Some(path) = self.rule_path().cloned() else {
            self.rule_watch = None;
            return Ok(());
        };
        let last = self.rule_watch.as_ref().filter(|watch| watch.path == path);
        if last.is_some_and(|watch| watch.due > Instant::now()) {
            return Ok(());
        }
        // An editor may empty or remove the file for a moment.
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
