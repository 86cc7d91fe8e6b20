//! The kinds of pattern file, with their names and extensions. This module knows no reader or writer.

use std::fmt;
use std::path::Path;

/// Extensions for an Open dialog's filter. Reading looks at one only to list an archive, or to settle a tie.
pub const READ_EXTENSIONS: &[&str] =
    &["rle", "cells", "lif", "life", "mc", "mcl", "points", "gz", "zip", "png", "txt", "rule"];

/// A kind of pattern file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Run-length encoding, with Golly's extensions.
    #[default]
    Rle,
    /// A picture in text: `.cells`.
    Plaintext,
    /// Blocks of `.` and `*`.
    Life105,
    /// A line `x y` for each cell.
    Life106,
    /// Sections of points and pictures, and blocks that include one another.
    Xlife,
    /// Golly's quadtree.
    Macrocell,
    /// Mirek's Cellebration.
    MCell,
    /// Catagolue's name for an object.
    Apgcode,
    /// A line `x,y` for each cell.
    Points,
    /// A pixel for each cell.
    Png,
    /// A table of 512 `.` and `#`, then an image.
    Enhancement,
    /// A size, a grid of digits, a cell and a number of generations.
    GreenRed,
    /// Dots, then folds.
    Sheet,
    /// A rule's table, with no cells.
    Rule,
}

impl Format {
    /// The formats that can be saved.
    pub const WRITTEN: &[Self] = &[Self::Rle, Self::Macrocell, Self::Plaintext, Self::Life106, Self::Points, Self::Png];

    /// The name for people, and the usual extension.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Rle => ("RLE", "rle"),
            Self::Plaintext => ("plaintext", "cells"),
            Self::Life105 => ("Life 1.05", "lif"),
            Self::Life106 => ("Life 1.06", "lif"),
            Self::Xlife => ("Xlife", "life"),
            Self::Macrocell => ("macrocell", "mc"),
            Self::MCell => ("MCell", "mcl"),
            Self::Apgcode => ("apgcode", "txt"),
            Self::Points => ("points", "points"),
            Self::Png => ("PNG", "png"),
            Self::Enhancement => ("image enhancement", "txt"),
            Self::GreenRed => ("Green vs. Red", "txt"),
            Self::Sheet => ("folding sheet", "txt"),
            Self::Rule => ("rule", "rule"),
        }
    }

    /// The name, for people.
    pub fn name(self) -> &'static str {
        let (name, _) = self.names();
        name
    }

    /// The usual extension, without its dot.
    pub fn extension(self) -> &'static str {
        let (_, extension) = self.names();
        extension
    }

    /// The format that a file of this name is saved in, and whether it is gzipped. `-` is RLE.
    pub fn for_saving(path: &Path) -> Option<(Self, bool)> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let plain = name.strip_suffix(".gz");
        let format = match plain.unwrap_or(&name).rsplit_once('.') {
            None if path == Path::new("-") => Self::Rle,
            Some((_, "life")) => Self::Life106,
            split => *Self::WRITTEN.iter().find(|format| split.is_some_and(|(_, end)| end == format.extension()))?,
        };
        Some((format, plain.is_some()))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
