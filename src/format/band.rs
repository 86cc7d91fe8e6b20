//! The 64 rows in which a pen is drawing, held as an array of blocks.
//!
//! A dense file visits each block 64 times, once for each row. Here that costs an index, and not a lookup in a map.

use glidefield_model::{BLOCK, Block, Cells, Paint, Point};

/// A band holds at most this many blocks, counted from the first column: 512 KiB. Cells beyond are stored at once.
const WIDEST: u64 = 1024;

#[derive(Default)]
pub(super) struct Band {
    /// The first of the band's rows, which is a multiple of 64.
    top: u64,
    /// The block at each place along the band, if anything has been drawn there.
    blocks: Vec<Option<Box<Block>>>,
    /// The places that have a block.
    used: Vec<usize>,
}

impl Band {
    /// Makes live the cells of row `y` whose bit is set in `word`, which starts at `column`, a multiple of 64. They are
    /// in `cells` only after [`Self::store`].
    #[inline]
    pub(super) fn draw(&mut self, column: u64, y: u64, word: u64, cells: &mut Cells) {
        if column / 64 >= WIDEST {
            cells.paint_word(Point::new(column as i64, y as i64), word, Paint::Set);
            return;
        }
        if y & !63 != self.top {
            self.store(cells);
            self.top = y & !63;
        }
        let place = (column / 64) as usize;
        if self.blocks.len() <= place {
            self.blocks.resize(place + 1, None);
        }
        let block = self.blocks[place].get_or_insert_with(|| {
            self.used.push(place);
            Box::new([0; BLOCK])
        });
        block[(y % 64) as usize] |= word;
    }

    /// Moves all that has been drawn to `cells`.
    pub(super) fn store(&mut self, cells: &mut Cells) {
        for place in self.used.drain(..) {
            if let Some(block) = self.blocks[place].take() {
                cells.paint_block(Point::new(64 * place as i64, self.top as i64), &block, Paint::Set);
            }
        }
    }
}
