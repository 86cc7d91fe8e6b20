//! The commands that pass cells to other programs and back: the clipboard and exports.

use std::path::PathBuf;
use std::sync::Arc;

use glidefield_engine::{Board, EngineKind, Options};
use glidefield_format::{self as format, Format, viewer};
use glidefield_model::{Pattern, Setting, Tiling, Topology};
use glidefield_render::export::{self, Animation, FileKind, Recording, Shot, VisibleCells};
use glidefield_tasks::Start;

use super::DocumentWorker;
use crate::clip::Clip;
use crate::colours::CellColours;
use crate::command::Command;
use crate::error::DocumentError;
use crate::event::Event;
use crate::source::PatternSource;
use crate::status::{About, Activity};

/// The most live cells that can be copied to the clipboard. That many take about 100 MB as RLE.
const MOST_COPIED: u64 = 1 << 26;

impl DocumentWorker {
    /// Starts a background job that turns the selection into RLE with its rule, for the window to put on the clipboard.
    /// With `described`, the whole board is copied if nothing is selected, and a copy of the whole pattern has its name
    /// and comments. A part has neither, since they would describe something else.
    pub(super) fn copy(&mut self, described: bool) -> Result<(), DocumentError> {
        const TOO_MANY: DocumentError =
            DocumentError::Refused("the clipboard takes at most 2^26 live cells; save a file instead");
        let (mut setting, cells) = match self.board.selection {
            None if described && self.board.current.engine.differing()? > MOST_COPIED.into() => return Err(TOO_MANY),
            None if described => {
                let Pattern { mut setting, body, .. } = self.pattern()?;
                let is_odd = setting.rule.heeds_generation() && setting.generation.bit(0);
                setting.set_generation(&u8::from(is_odd).into());
                (setting, body.into_cells()?)
            }
            // A rule that fills empty space has no plane to run on, so the cells are copied with their board.
            Some(ref area) if self.board.setting().rule.fills_space() => {
                let corner = area.origin().wrapped();
                (self.board.forward_setting(), self.board.planner().lift()?.cells.into_translated(corner))
            }
            _ => {
                let (pattern, _) = self.board.planner().lift()?.on_plane(&self.board.setting().rule);
                (pattern.setting, pattern.body.into_cells()?)
            }
        };
        if cells.count() > MOST_COPIED {
            return Err(TOO_MANY);
        }
        let for_post = described;
        if for_post && cells.is_empty() && self.board.selection.is_some() {
            return Err(DocumentError::Refused("the selection is empty"));
        }
        let described = described
            && match &self.board.selection {
                Some(area) => self.board.current.engine.bounds()?.is_some_and(|pattern| area.encloses(&pattern)),
                None => true,
            };
        let About { name, mut comments, .. } = About::clone(self.board.about());
        let generation = self.board.setting().signed_generation();
        let bounds = if described { self.board.current.engine.bounds()? } else { None };
        let files = self.files();
        self.start_job(Activity::Copying, move |_| {
            let clip = (!cells.is_empty()).then(|| Clip::of(&cells, &setting)).transpose()?;
            // On an unbounded plane, the copied cells are moved next to (0, 0), since only the parity of their position
            // is of use to whoever pastes them.
            let mut cells = cells;
            if let Some(clip) = clip.as_ref().filter(|_| setting.topology == Topology::Plane) {
                let (plane, corner) = clip.footing.on_plane(&setting.rule);
                setting.generation = plane.generation;
                cells = clip.cells.translated(corner.x, corner.y);
            }
            if let (Some(old), Some(new)) = (bounds, cells.bounds()) {
                viewer::shift(&mut comments, new.min.counted_from(old.origin().wrapped()));
                viewer::renumber(&mut comments, &generation, &setting.signed_generation());
            }
            // Bare RLE has no position, generation or board, which some rules need.
            let heeds_parity = setting.rule.tiling() != Tiling::Uniform || setting.rule.heeds_generation();
            let is_bare = !described && !heeds_parity && setting.topology == Topology::Plane;
            let plain = Pattern::new(setting, cells);
            let pattern = if described { Pattern { name, comments, ..plain } } else { plain };
            let text =
                if is_bare { format::to_rle(&pattern)?.into() } else { files.to_bytes(&pattern, Format::Rle)? };
            Ok(Event::Copied {
                text: String::from_utf8_lossy(&text).into_owned(),
                clip: clip.map(Arc::new),
                for_post,
                described,
            })
        });
        Ok(())
    }

    /// Starts a background job that reads `source` as cells to paste, and sends them to the window in `Event::Clip`. If
    /// the source is a rule file with no cells, the board changes to that rule instead.
    pub(super) fn read_clip(&mut self, source: PatternSource) {
        self.jobs.cancel(|kind| kind == Activity::Reading);
        let files = self.files_nearby();
        let current = self.board.setting().rule.forwards();
        let read = move |_: &_| {
            let (Start { pattern, .. }, rule_stated) = source.read(&files, current.clone())?;
            let rule = pattern.setting.rule.clone();
            // Pasting a rule file that has no cells changes the board's rule.
            let is_rule = rule.file().is_some() && pattern.body.bounds().is_none();
            if is_rule {
                return Ok((None, rule));
            }
            // Cells that name no rule are taken to be drawn for the board's.
            let drawn_for = Setting { rule: if rule_stated { rule.clone() } else { current }, ..pattern.setting };
            let clip =
                Clip { rule: rule_stated.then(|| rule.clone()), ..Clip::of(&*pattern.body.cells()?, &drawn_for)? };
            Ok((Some(clip), rule))
        };
        self.jobs.start(Activity::Reading, read, |worker, (clip, rule)| {
            let Some(clip) = clip else {
                worker.tell(Event::Notice(format!("The rule is now {rule}.")));
                return worker.receive(Command::SetRule(rule));
            };
            worker.tell(Event::Clip(Arc::new(clip)));
            Ok(())
        });
    }

    /// Starts a background job that writes `file`: a picture of the view in `shot`, or an `animation`, which is stepped
    /// on a copy of the board. The name's extension gives the format. Fails if there is no GPU to draw with.
    pub(super) fn export(
        &mut self,
        shot: Shot,
        animation: Option<Animation>,
        colours: Option<CellColours>,
        file: PathBuf,
    ) -> Result<(), DocumentError> {
        let gpu = self.board.current.options.gpu.clone().ok_or(DocumentError::NO_GPU)?;
        let written = Event::Notice(format!("Wrote {}", file.display()));
        if FileKind::of(&file) == Some(FileKind::Svg) {
            let mut cells = VisibleCells::take(&shot, &mut *self.board.current.engine)?;
            if let Some(colours) = colours {
                colours.apply_to(&mut cells.setting);
            }
            self.start_job(Activity::Exporting, move |_| Ok(export::svg(&cells, &shot, &file).map(|()| written)?));
            return Ok(());
        }
        let Some(animation) = animation else {
            let mut picture = shot.take(&mut *self.board.current.engine, self.board.trails.as_ref())?;
            if let Some(colours) = colours {
                colours.apply_to(&mut picture.setting);
            }
            self.start_job(Activity::Exporting, move |_| {
                Ok(export::png(Some(&gpu), &picture, &shot, &file).map(|()| written)?)
            });
            return Ok(());
        };
        let frames = animation.frames()?;
        let mut pattern = self.pattern()?;
        if let Some(colours) = colours {
            colours.apply_to(&mut pattern.setting);
        }
        let options = Options { kind: EngineKind::Auto, interactive: false, ..self.board.current.options.clone() };
        self.start_job(Activity::Exporting, move |control| {
            FileKind::of(&file).unwrap_or(FileKind::Gif).check()?;
            let mut done = 0;
            let recording = Recording { gpu: Some(&gpu), shot: &shot, animation: &animation, cancel: &control.cancel };
            recording.write(
                &file,
                || Board::open(&pattern, None, &options),
                || {
                    done += 1;
                    control.report(done, frames);
                },
            )?;
            Ok(written)
        });
        Ok(())
    }

    /// Starts a background job that replaces `file`, atomically, by what `write` writes.
    pub(super) fn export_file(
        &mut self,
        file: PathBuf,
        write: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()> + Send + 'static,
    ) {
        self.start_job(Activity::Exporting, move |_| {
            match glidefield_process::replace::write_atomically(&file, |out| write(out)) {
                Ok(()) => Ok(Event::Notice(format!("Wrote {}", file.display()))),
                Err(cause) => Err(DocumentError::File { file, cause }),
            }
        });
    }
}
