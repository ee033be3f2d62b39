//! Reads the text of a file, whatever its format.
//!
//! ```text
//! bytes ─▶ format ─┬▶ docx, html, table, or as it is ─┬▶ Text
//!                  └▶ child ─▶ pdf, a large html ─────┘
//! ```
//!
//! - `format` tells what a file is, by its content and then by its name.
//! - `child` runs the parsers that a file can hang, crash or blow up in a process of their own.
//! - `date` reads the dates that documents give for themselves.

mod child;
mod date;
mod docx;
mod format;
mod html;
mod pdf;
mod table;
mod xml;

pub use bridle_protocol::knowledge::MAX_FILE_BYTES;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::format::Format;
pub use self::{
    child::serve_if_child,
    date::parse_date,
    xml::{XmlEvent, walk_xml},
};

/// The most text that one document may hold.
pub const MAX_TEXT_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text {
    pub layout: Layout,
    /// One for each page of a PDF, and otherwise just one.
    pub parts: Vec<Part>,
    /// When the document says it was last changed.
    pub date: Option<Timestamp>,
    /// What part of it could not be read.
    pub gap: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub page: Option<u32>,
    pub text: String,
}

/// How a text shows its structure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layout {
    #[default]
    Prose,
    Markdown,
    Code,
}

/// Why a file gives no text. The message reads well after the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum ReadError {
    #[error("it is empty")]
    Empty,
    #[error("{0}")]
    Unusable(String),
    /// No fault of the file's, so another try may work.
    #[error("its reader could not run: {0}")]
    Interrupted(String),
}

impl From<String> for ReadError {
    fn from(reason: String) -> Self {
        Self::Unusable(reason)
    }
}

impl Text {
    fn whole(layout: Layout, text: String, date: Option<Timestamp>) -> Self {
        Self { layout, parts: vec![Part { page: None, text }], date, gap: None }
    }

    fn checked(self) -> Result<Self, ReadError> {
        if self.parts.iter().map(|part| part.text.len()).sum::<usize>() > MAX_TEXT_BYTES {
            Err(too_much_text().into())
        } else if self.parts.iter().all(|part| part.text.trim().is_empty()) {
            Err(ReadError::Empty)
        } else {
            Ok(self)
        }
    }
}

fn too_much_text() -> String {
    format!("it holds more than {} MiB of text", MAX_TEXT_BYTES >> 20)
}

pub fn too_large() -> String {
    format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)
}

/// `media_type` is what a web server said the file is. A program that calls this must start with [`serve_if_child`].
pub async fn read(name: &str, media_type: Option<&str>, bytes: Vec<u8>) -> Result<Text, ReadError> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(too_large().into());
    }
    let format = Format::of(name, media_type, &bytes)?;
    let is_heavy = || bytes.iter().filter(|byte| **byte == b'<').count() > bridle_formats::html::MAX_TAGS;
    if format == Format::Pdf || (format == Format::Html && is_heavy()) {
        return child::read(format, bytes).await;
    }
    let parsed = tokio::task::spawn_blocking(move || parse(format, &bytes)).await;
    parsed.unwrap_or_else(|_| Err(ReadError::Unusable("it is damaged: its reader crashed".into())))
}

fn parse(format: Format, bytes: &[u8]) -> Result<Text, ReadError> {
    let decoded = || bridle_text::decode(bytes).map_err(|error| error.to_string());
    let text = match format {
        Format::Pdf => pdf::read(bytes)?,
        Format::Docx => docx::read(bytes)?,
        Format::Html => html::read(&decoded()?)?,
        Format::Table => table::read(&decoded()?)?,
        Format::Markdown => {
            let text = decoded()?;
            let date = date::of_front_matter(&text);
            Text::whole(Layout::Markdown, text, date)
        }
        Format::Code => Text::whole(Layout::Code, decoded()?, None),
        Format::Prose => Text::whole(Layout::Prose, decoded()?, None),
    };
    text.checked()
}

#[cfg(test)]
mod tests;
