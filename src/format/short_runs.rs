//! The fast path for dense run-length data, in which nearly every run is a few cells long.
//!
//! There the next byte cannot be predicted, so a branch on it costs more than all the rest. This loop treats digits and
//! letters alike: it spreads each run into a buffer with a byte a cell, which the pen then packs 64 cells at a time.
//!
//! It knows only the letters that the full reader has already met and accepted, and stops at any other byte, or
//! at a longer run. So it makes no decision about what a file means, and has no errors of its own.

/// The longest run that is spread. Each run writes this many cells, and the next overwrites the excess.
const LONGEST: u8 = 8;
/// The most bytes that are read at once.
const MOST_BYTES: usize = 1016;
/// Room for the cells of that many bytes. It is a power of two, so that a mask spares the check of an index.
const CAPACITY: usize = 4096;
/// The bytes whose meanings are all fetched before any cell is written. On many machines a load waits until the
/// addresses of earlier stores are known, and here those depend on the loads before them.
const GROUP: usize = 8;

/// The flag of a digit that can be read here.
const DIGIT: u8 = 1;
/// The flag of a byte that the full reader must take: a digit above [`LONGEST`], `$`, or an unknown byte.
const STOP: u8 = 2;
/// The flag of a byte that is not a digit, `$` or a known letter.
const UNKNOWN: u8 = 4;

/// What a byte of the data does. The fields are masks and numbers, so that no branch need tell digits from letters.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
struct Meaning {
    flags: u8,
    /// The length of a run whose letter comes next: a digit's value, or else 1.
    next_length: u8,
    /// All ones for a letter, and 0 for a digit.
    letter_mask: u8,
    state: u8,
}

/// How far the spreading of some bytes has got.
struct Progress {
    bytes: usize,
    cells: usize,
    /// The meaning of the last byte that was read.
    last: Meaning,
}

/// What [`ShortRuns::spread`] read.
pub(super) struct Spread<'a> {
    /// How many bytes were read.
    pub length: usize,
    /// The state of each cell in those bytes' runs.
    pub cells: &'a [u8],
    /// The count that those bytes end with, if they end with digits.
    pub count: Option<u64>,
}

pub(super) struct ShortRuns {
    meanings: [Meaning; 256],
    cells: [u8; CAPACITY + LONGEST as usize],
}

impl Meaning {
    const fn letter(state: u8) -> Self {
        Self { flags: 0, next_length: 1, letter_mask: u8::MAX, state }
    }
}

impl ShortRuns {
    /// A reader that knows the digits and `$`, and no letter.
    pub(super) fn new() -> Self {
        let mut meanings = [Meaning { flags: STOP | UNKNOWN, ..Meaning::letter(0) }; 256];
        for value in 0..=9 {
            let flags = if value > LONGEST { STOP } else { DIGIT };
            meanings[usize::from(b'0' + value)] = Meaning { flags, next_length: value, letter_mask: 0, state: 0 };
        }
        meanings[usize::from(b'$')].flags = STOP;
        Self { meanings, cells: [0; _] }
    }

    /// From now on, reads `letter` as `state`.
    pub(super) fn learn(&mut self, letter: u8, state: u8) {
        self.meanings[usize::from(letter)] = Meaning::letter(state);
    }

    /// How many of the first `bytes` are digits, `$` or known letters.
    #[inline]
    pub(super) fn known_length(&self, bytes: &[u8]) -> usize {
        let flags = |byte: u8| self.meanings[usize::from(byte)].flags;
        let mut length = 0;
        // Whole groups are tested first, with one branch for each.
        for group in bytes.as_chunks::<GROUP>().0 {
            if group.iter().fold(0, |all, &byte| all | flags(byte)) & UNKNOWN != 0 {
                break;
            }
            length += GROUP;
        }
        while length < bytes.len() && flags(bytes[length]) & UNKNOWN == 0 {
            length += 1;
        }
        length
    }

    /// Whether `bytes` start with something that [`Self::spread`] reads.
    #[inline(always)]
    pub(super) fn starts_a_run(&self, bytes: &[u8]) -> bool {
        matches!(bytes, [byte, ..] if self.meanings[*byte as usize].flags & STOP == 0)
    }

    /// Reads short runs from the start of `bytes`, for as long as it can.
    #[inline]
    pub(super) fn spread(&mut self, bytes: &[u8]) -> Spread<'_> {
        const { assert!(MOST_BYTES / 2 * (LONGEST as usize) < CAPACITY) };
        let bytes = &bytes[..bytes.len().min(MOST_BYTES)];
        let mut progress = Progress { bytes: 0, cells: 0, last: Meaning::letter(0) };
        self.spread_groups::<GROUP>(bytes, &mut progress);
        self.spread_groups::<1>(bytes, &mut progress);
        let count = if progress.last.flags == DIGIT { Some(progress.last.next_length.into()) } else { None };
        Spread { length: progress.bytes, cells: &self.cells[..progress.cells], count }
    }

    /// Reads on in groups of `N` bytes, up to the first group that it cannot read whole.
    #[inline(always)]
    fn spread_groups<const N: usize>(&mut self, bytes: &[u8], progress: &mut Progress) {
        for group in bytes[progress.bytes..].as_chunks::<N>().0 {
            let mut meanings = [progress.last; N];
            let mut obstacles = 0;
            let mut flags = progress.last.flags;
            for at in 0..N {
                meanings[at] = self.meanings[usize::from(group[at])];
                // A digit after a digit is an obstacle too.
                obstacles |= meanings[at].flags & (flags | STOP);
                flags = meanings[at].flags;
            }
            if obstacles != 0 {
                return;
            }
            for meaning in meanings {
                let cells = u64::from(meaning.state) * 0x0101_0101_0101_0101;
                self.cells[progress.cells % CAPACITY..][..LONGEST.into()].copy_from_slice(&cells.to_le_bytes());
                progress.cells += usize::from(progress.last.next_length & meaning.letter_mask);
                progress.last = meaning;
            }
            progress.bytes += N;
        }
    }
}
