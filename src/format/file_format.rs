//! The kinds of pattern file, with their names and extensions. This module knows no reader or writer.

use std::fmt;
use std::path::Path;

/// Extensions for an Open dialog's filter. Formats are told by content: reading uses an extension only to list an
/// archive's patterns, or to choose between formats that fit equally.
pub const READ_EXTENSIONS: &[&str] =
    &["rle", "cells", "lif", "life", "mc", "mcl", "points", "gz", "zip", "png", "txt", "rule", "table", "tree"];

/// A kind of pattern file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Run-length encoding, with Golly's extensions.
    #[default]
    Rle,
    /// A picture in text: `.cells`.
    Plaintext,
    /// Life 1.05: pictures drawn with `.` and `*`, each at its own position.
    Life105,
    /// A line `x y` for each cell.
    Life106,
    /// Xlife's format: lists of points, pictures, and named sub-patterns that include one another.
    Xlife,
    /// Golly's quadtree.
    Macrocell,
    /// The format of the program Mirek's Cellebration.
    MCell,
    /// Catagolue's name for an object.
    Apgcode,
    /// A line `x,y` for each cell.
    Points,
    /// A pixel for each cell.
    Png,
    /// An image-enhancement puzzle: a rule as a table of 512 `.` and `#`, then an image.
    Enhancement,
    /// A Green vs. Red puzzle: a size, a grid of digits, a cell to watch and a number of generations.
    GreenRed,
    /// A paper-folding puzzle: a list of points, then the lines along which to fold them.
    Sheet,
    /// A `.rule` file, or an old `.table` or `.tree`, which defines a rule and holds no cells.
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

    /// The format that the extension of `path` asks for, and whether to gzip it. `-` (standard output) is RLE. `None`
    /// if the extension is not that of a format which can be saved.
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
