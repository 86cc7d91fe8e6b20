//! Patterns on the clipboard. As in Golly, a copy keeps the empty margins of its selection, and a paste heeds them.

use glidefield_engine::Edit;
use glidefield_format::Placement;
use glidefield_model::rule::RuleSpec;
use glidefield_model::{Bounds, Cells, Paint, Point, Rect, Tiling};

use super::Call;
use super::cells::{Mode, check_on_grid};
use crate::ScriptError;
use crate::cell_list::{self, Affine};

/// The pattern on the clipboard.
struct Clip {
    /// Counted from the top left corner of its rectangle.
    cells: Cells,
    width: u64,
    height: u64,
    /// Whether its own rule has more than two states.
    has_states: bool,
}

impl Call<'_> {
    pub(super) fn copy(&mut self) -> Result<(), ScriptError> {
        let area = self.selected_rect()?;
        let cells = self.universe().read(&area)?;
        let setting = self.universe().setting()?;
        let mut text = String::new();
        // Under some rules the future of the cells depends on whether their place and generation are odd.
        if setting.rule.tiling() != Tiling::Uniform || setting.rule.heeds_generation() {
            let is_odd = setting.rule.heeds_generation() && setting.generation.bit(0);
            text = format!("#CXRLE Pos={},{}{}\n", area.min.x, area.min.y, if is_odd { " Gen=1" } else { "" });
        }
        text += &format!("x = {}, y = {}, rule = {}\n", area.width(), area.height(), RuleSpec::of(setting));
        text += &cell_list::to_runs(&cells, setting.rule.states() > 2)?;
        self.front_end.set_clipboard(&text)
    }

    fn clip(&mut self) -> Result<Clip, ScriptError> {
        let text = self.front_end.clipboard()?;
        if text.trim().is_empty() {
            return Err(ScriptError::new("there is no pattern on the clipboard"));
        }
        // The script says where the cells go. With no position, the reader also reports the size in the header.
        let unplaced: String = text.split_inclusive('\n').filter(|line| !line.starts_with("#CXRLE")).collect();
        let loaded = self.session.files.read_pasted(&unplaced)?;
        let has_states = loaded.pattern.setting.rule.states() > 2;
        let cells = loaded.pattern.body.into_cells()?;
        let frame = match loaded.placement {
            Placement::Loose { corner, size: Some((width, height)), .. } => {
                Rect::sized(corner, width.into(), height.into())
            }
            _ => None,
        };
        let Some(area) = frame.into_iter().chain(cells.bounds()).reduce(|a, b| a.union(&b)) else {
            return Ok(Clip { cells, width: 0, height: 0, has_states });
        };
        let cells = cells.into_translated(area.min.opposite());
        let side = |cells: u128| i64::try_from(cells).map(i64::unsigned_abs);
        Ok(Clip { cells, width: side(area.width())?, height: side(area.height())?, has_states })
    }

    /// The width and height of the pattern on the clipboard, and then its cell list.
    pub(super) fn clip_list(&mut self) -> Result<Vec<i64>, ScriptError> {
        let Clip { cells, width, height, has_states } = self.clip()?;
        Ok([vec![width as i64, height as i64], cell_list::of(&cells, Point::default(), has_states)?].concat())
    }

    /// Pastes with the top left corner at `x`, `y`. What falls off the grid is lost, and a state that the rule lacks
    /// becomes its highest.
    pub(super) fn paste(&mut self, x: i64, y: i64, mode: &str) -> Result<(), ScriptError> {
        let corner = Point::new(x, y);
        let extent = self.universe().extent()?;
        check_on_grid(corner, &extent)?;
        let mode = Mode::named(mode)?;
        if mode == Mode::Not {
            return Err(ScriptError::new("the modes are and, copy, or and xor"));
        }
        let Clip { cells, width, height, .. } = self.clip()?;
        let frame = Bounds { x: x.into(), y: y.into(), width: width.into(), height: height.into() };
        let Some(area) = frame.clipped(&extent).filter(|_| width > 0) else { return Ok(()) };
        let universe = self.universe();
        let highest = (universe.states()? - 1) as u8;
        let cells = cells.into_translated(corner).cropped(&area);
        match mode {
            Mode::Xor => {
                let list = cell_list::of(&cells.restated(|state| state.min(highest)), Point::default(), true)?;
                self.put(&list, Affine::IDENTITY, Mode::Xor)
            }
            Mode::And => {
                let board = universe.board()?.cells(area)?;
                universe
                    .paint(board.iter().filter(|&cell| board.state(cell) != cells.state(cell)).collect(), Paint::Unset)
            }
            _ => {
                if mode == Mode::Copy {
                    universe.edit(&Edit::Clear(area.into()))?;
                }
                universe.paint(cells.restated(|state| state.min(highest)), Paint::Set)
            }
        }
    }
}
