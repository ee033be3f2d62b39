//! `delimited` (with `header`) and `json` read a file into cells of text, and `number` and `date` read a cell.

pub mod date;
pub mod delimited;
mod header;
pub mod json;
pub mod number;

use unicode_normalization::UnicodeNormalization;

const MAX_COLUMNS: usize = 200;
const MAX_CELLS: usize = 1_000_000;

/// A file's cells as they were written. Every row is as long as `names`.
pub struct Grid {
    pub names: Vec<String>,
    pub rows: Vec<Vec<Written>>,
    /// Whether the format has a use for commas, so that a point is taken for the decimal mark unless the file shows
    /// otherwise.
    pub implies_point: bool,
}

#[derive(Clone, Default)]
pub struct Written {
    pub text: String,
    /// A JSON number, whose notation is never in doubt.
    pub is_number: bool,
}

fn check_size(columns: usize, rows: usize) -> Result<(), String> {
    if columns > MAX_COLUMNS || columns * rows > MAX_CELLS {
        return Err(format!("a table has at most {MAX_COLUMNS} columns and {MAX_CELLS} cells"));
    }
    Ok(())
}

/// Text as it is compared: in one Unicode form, in lower case, with single spaces.
pub fn folded(text: &str) -> String {
    text.nfkc().collect::<String>().to_lowercase().replace('’', "'").split_whitespace().collect::<Vec<_>>().join(" ")
}
