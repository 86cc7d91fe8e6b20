//! The manual's pages, read from Markdown into the few kinds of block that the window lays out. Pictures are left out.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// One page of the manual.
#[derive(Clone, Copy)]
pub struct ManualPage {
    /// The page's file name, by which other pages link to it, such as `window.md`.
    pub file: &'static str,
    /// The page's text, which starts with its title as a heading.
    pub markdown: &'static str,
}

/// A run of text in one style.
#[derive(Clone, Default)]
pub(crate) struct Span {
    pub text: String,
    pub is_code: bool,
    pub is_strong: bool,
    pub is_emphasised: bool,
    /// Where the text leads, as in `window.md#tabs`.
    pub link: Option<String>,
}

pub(crate) enum Block {
    Heading {
        level: HeadingLevel,
        text: String,
    },
    Paragraph {
        /// The bullet or the number of an item in a list.
        marker: Option<String>,
        spans: Vec<Span>,
    },
    Code(String),
    /// Rows of cells, the headings first.
    Table(Vec<Vec<Vec<Span>>>),
}

/// The name by which a link finds the `heading`, as `mouse-and-keys` for "Mouse and keys".
pub(crate) fn anchor(heading: &str) -> String {
    let is_kept = |letter: &char| letter.is_alphanumeric() || matches!(letter, '-' | '_');
    heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()
}

impl ManualPage {
    pub(crate) fn title(&self) -> &'static str {
        self.markdown.lines().next().unwrap_or_default().trim_start_matches(['#', ' '])
    }

    pub(crate) fn blocks(&self) -> Vec<Block> {
        let mut reader = Reader::default();
        for event in Parser::new_ext(self.markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(tag) => reader.start(tag),
                Event::End(tag) => reader.end(tag),
                Event::Text(text) | Event::InlineHtml(text) => reader.add(&text, false),
                Event::Code(text) => reader.add(&text, true),
                Event::SoftBreak | Event::HardBreak => reader.add(" ", false),
                _ => {}
            }
        }
        reader.blocks
    }
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    /// The text since the last block or cell ended.
    spans: Vec<Span>,
    /// The style of the next text.
    style: Span,
    is_in_picture: bool,
    /// For each open list, the number of its next item, or `None` if it has bullets.
    lists: Vec<Option<u64>>,
    marker: Option<String>,
    /// The cells so far of a table's row.
    row: Vec<Vec<Span>>,
}

impl Reader {
    fn add(&mut self, text: &str, is_code: bool) {
        if !self.is_in_picture {
            self.spans.push(Span { text: text.into(), is_code, ..self.style.clone() });
        }
    }

    fn take_text(&mut self) -> String {
        self.spans.drain(..).map(|span| span.text).collect()
    }

    fn end_paragraph(&mut self) {
        if !self.spans.is_empty() {
            self.blocks.push(Block::Paragraph { marker: self.marker.take(), spans: std::mem::take(&mut self.spans) });
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Strong => self.style.is_strong = true,
            Tag::Emphasis => self.style.is_emphasised = true,
            Tag::Link { dest_url, .. } => self.style.link = Some(dest_url.to_string()),
            Tag::Image { .. } => self.is_in_picture = true,
            Tag::CodeBlock(_) => self.end_paragraph(),
            Tag::Table(_) => self.blocks.push(Block::Table(Vec::new())),
            Tag::List(first) => {
                self.end_paragraph();
                self.lists.push(first);
            }
            Tag::Item => {
                self.marker = Some("•".into());
                if let Some(Some(number)) = self.lists.last_mut() {
                    self.marker = Some(format!("{number}."));
                    *number += 1;
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong => self.style.is_strong = false,
            TagEnd::Emphasis => self.style.is_emphasised = false,
            TagEnd::Link => self.style.link = None,
            TagEnd::Image => self.is_in_picture = false,
            TagEnd::Paragraph | TagEnd::Item => self.end_paragraph(),
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::Heading(level) => {
                let text = self.take_text();
                self.blocks.push(Block::Heading { level, text });
            }
            TagEnd::CodeBlock => {
                let code = self.take_text();
                self.blocks.push(Block::Code(code.trim_end().into()));
            }
            TagEnd::TableCell => self.row.push(std::mem::take(&mut self.spans)),
            TagEnd::TableHead | TagEnd::TableRow => {
                if let Some(Block::Table(rows)) = self.blocks.last_mut() {
                    rows.push(std::mem::take(&mut self.row));
                }
            }
            _ => {}
        }
    }
}
