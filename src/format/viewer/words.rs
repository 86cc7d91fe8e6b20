//! The words and numbers of a script, and changes to its text.

use std::ops::Range;

/// A range of bytes in the comments, once they are joined by line ends.
pub(super) type Span = Range<usize>;

pub(super) const OPEN: &str = "[[";
pub(super) const CLOSE: &str = "]]";

/// Whether any of `comments` may open a script. It is a quick test, which spares other patterns the parser.
pub(crate) fn has_script(comments: &[String]) -> bool {
    comments.iter().any(|comment| comment.contains(OPEN))
}

/// Whether `character` parts two words. A no-break space does, since a web page may put it for any space.
fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, '{' | '}')
}

/// A reader of the words of a text, one after another.
#[derive(Clone)]
pub(super) struct Words<'a> {
    source: &'a str,
    /// Where the word that was read last lies.
    pub last: Span,
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let rest = self.source[self.last.end..].trim_start_matches(is_separator);
        if rest.is_empty() {
            return None;
        }
        let start = self.source.len() - rest.len();
        self.last = start..start + rest.find(is_separator).unwrap_or(rest.len());
        Some(&self.source[self.last.clone()])
    }
}

/// A number in a script, and where it is written.
#[derive(Clone, Debug)]
pub(super) struct Number {
    pub value: f64,
    pub span: Span,
}

impl<'a> Words<'a> {
    pub(super) fn of(source: &'a str) -> Self {
        Self { source, last: 0..0 }
    }

    /// Reads the next word if `meaning` makes something of it, and otherwise leaves it.
    pub(super) fn take_as<T>(&mut self, meaning: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let mut ahead = self.clone();
        let meant = meaning(ahead.next()?)?;
        *self = ahead;
        Some(meant)
    }

    /// Reads the next word if it is `keyword`, and says whether it was.
    pub(super) fn take_keyword(&mut self, keyword: &str) -> bool {
        self.take_as(|word| Some(word).filter(|&word| word == keyword)).is_some()
    }

    /// Reads the next word if it is a decimal number, or a fraction such as `-1/4`.
    pub(super) fn number(&mut self) -> Option<Number> {
        let value = self.take_as(|word| {
            let (numerator, denominator) = word.split_once('/').unwrap_or((word, "1"));
            Some(numerator.parse::<f64>().ok()? / denominator.parse::<f64>().ok()?).filter(|value| value.is_finite())
        })?;
        Some(Number { value, span: self.last.clone() })
    }

    /// Reads a number. `None` if there is none, or if it is not from `least` to `greatest`.
    pub(super) fn within(&mut self, least: f64, greatest: f64) -> Option<f64> {
        self.number().map(|number| number.value).filter(|value| (least..=greatest).contains(value))
    }
}

/// `value` to four decimal places, with no trailing zeros.
pub(super) fn decimal(value: f64) -> String {
    // Adding 0 turns −0 into 0.
    ((value * 1e4).round() / 1e4 + 0.0).to_string()
}

/// `value` as a fraction if it is one with a small denominator, as a spaceship's speed is, and else in full.
pub(super) fn exact(value: f64) -> String {
    const GREATEST_DENOMINATOR: u32 = 10_000;
    for denominator in (1..=GREATEST_DENOMINATOR).map(f64::from) {
        let numerator = (value * denominator).round() + 0.0;
        if numerator / denominator == value {
            return if denominator == 1.0 { numerator.to_string() } else { format!("{numerator}/{denominator}") };
        }
    }
    value.to_string()
}

/// Replacements of parts of a script's text, which must not overlap.
#[derive(Default)]
pub(super) struct Changes(Vec<Change>);

struct Change {
    span: Span,
    text: String,
}

impl Changes {
    pub(super) fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.0.push(Change { span, text: text.into() });
    }

    pub(super) fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    /// Takes out the words in `span`, with a space after them.
    pub(super) fn remove(&mut self, span: Span, source: &str) {
        self.replace(span.start..span.end + usize::from(source[span.end..].starts_with(' ')), "");
    }

    /// Adds `amount` to `number`. If that changes nothing, the number stays as it is written.
    pub(super) fn add_to(&mut self, number: &Number, amount: f64) {
        let sum = decimal(number.value + amount);
        if sum != decimal(number.value) {
            self.replace(number.span.clone(), sum);
        }
    }

    /// The lines of `source` after the changes.
    pub(super) fn applied_to(mut self, source: &str) -> Vec<String> {
        self.0.sort_by_key(|change| (change.span.start, change.span.end));
        let mut text = String::with_capacity(source.len());
        let mut copied = 0;
        for change in self.0 {
            text += &source[copied..change.span.start];
            text += &change.text;
            copied = change.span.end;
        }
        text += &source[copied..];
        text.split('\n').map(String::from).collect()
    }
}
