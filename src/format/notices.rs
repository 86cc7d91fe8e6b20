//! What the user is told about a file that was read, and whether any of the file was left out.

/// The most notices that one file gives. More would only bury the first.
const MAX_NOTICES: usize = 8;

#[derive(Default)]
pub(super) struct ReadNotices {
    pub sentences: Vec<String>,
    /// Whether the file holds more than was read.
    pub partial: bool,
}

impl ReadNotices {
    /// Tells the user something that changes neither the cells nor the rule.
    pub(crate) fn add(&mut self, notice: String) {
        if self.sentences.len() < MAX_NOTICES && !self.sentences.contains(&notice) {
            self.sentences.push(notice);
        }
    }

    /// Gives notice of something in the file that is no part of the pattern, and that saving would lose.
    pub(crate) fn left_out(&mut self, notice: String) {
        self.partial = true;
        self.add(notice);
    }
}
