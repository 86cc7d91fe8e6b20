//! What the user is told about a file that was read, and whether any of the file was left out.

/// The most warnings to the user that reading one file gives. More would only bury the first.
const MAX_NOTICES: usize = 8;

#[derive(Default)]
pub(super) struct ReadNotices {
    pub sentences: Vec<String>,
    /// Whether the file holds more than was read.
    pub partial: bool,
}

impl ReadNotices {
    /// Queues a warning for the user about something in the file that changes neither cells nor rule. A repeated
    /// warning, or one past the limit on their number, is dropped.
    pub(crate) fn add(&mut self, notice: String) {
        if self.sentences.len() < MAX_NOTICES && !self.sentences.contains(&notice) {
            self.sentences.push(notice);
        }
    }

    /// Queues a warning for the user about something in the file that was not read into the pattern, and marks the file
    /// as partly read, since saving over it would lose that.
    pub(crate) fn left_out(&mut self, notice: String) {
        self.partial = true;
        self.add(notice);
    }
}
