//! Reads CSV and its relatives, as spreadsheets and people save them.

use std::collections::BTreeMap;

use super::{Grid, Written, check_size, folded, header, number};

/// The later one wins a tie: a comma is the likeliest to be part of a value.
const DELIMITERS: [u8; 4] = *b",|;\t";
const SAMPLE_RECORDS: usize = 200;
const TOTAL_LABELS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totaal"];

/// A row that isn't empty.
pub(super) struct Record {
    pub line: usize,
    pub cells: Vec<String>,
    pub follows_gap: bool,
    has_open_quote: bool,
}

impl Record {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }
}

/// Every row of a file that isn't empty, titles and notes too.
pub struct DelimitedRows {
    pub rows: Vec<Vec<String>>,
    /// The position of the row that names the columns, if one clearly does.
    pub header: Option<usize>,
}

pub fn delimited_rows(text: &str) -> Result<DelimitedRows, String> {
    let records = closed_records(text, find_delimiter(text))?;
    let header = header::find(&records).ok();
    Ok(DelimitedRows { rows: records.into_iter().map(|record| record.cells).collect(), header })
}

fn closed_records(text: &str, delimiter: u8) -> Result<Vec<Record>, String> {
    let records: Vec<_> = records(text, delimiter).filter(|record| !is_remark(record)).collect();
    match records.iter().find(|record| record.has_open_quote) {
        Some(record) => Err(format!("line {}: a quotation mark is never closed", record.line)),
        None => Ok(records),
    }
}

pub fn read(text: &str, header_line: Option<usize>) -> Result<Grid, String> {
    let delimiter = find_delimiter(text);
    let mut records = closed_records(text, delimiter)?;
    let header = match header_line {
        Some(line) => {
            records.iter().position(|record| record.line == line).ok_or(format!("line {line} has no names"))?
        }
        None => header::find(&records)?,
    };
    let mut rows = records.split_off(header + 1);
    let mut names = records.swap_remove(header).cells;
    rows.retain(|row| row.cells != names);
    if header::starts_with_units(&rows) {
        let units = rows.remove(0).cells;
        let units = units.iter().map(|unit| unit.trim_matches(['(', ')', '[', ']', '-']));
        for (name, unit) in names.iter_mut().zip(units).filter(|(_, unit)| !unit.is_empty()) {
            *name += &format!(" ({unit})");
        }
    }
    drop_footer(&mut rows, &names);
    if let Some(row) = rows.iter().find(|row| row.cells.iter().skip(names.len()).any(|cell| !cell.is_empty())) {
        return Err(format!(
            "line {} has {} cells under {} column names: put quotation marks around a value that has a {:?} in it",
            row.line,
            row.cells.len(),
            names.len(),
            char::from(delimiter)
        ));
    }

    // Spreadsheets pad rows with cells that have no name and no value.
    let mut is_used: Vec<_> = names.iter().map(|name| !name.is_empty()).collect();
    for (used, cell) in rows.iter().flat_map(|row| row.cells.iter().enumerate()) {
        if !cell.is_empty() {
            is_used[used] = true;
        }
    }
    let kept: Vec<_> = (0..names.len()).filter(|index| is_used[*index]).collect();
    check_size(kept.len(), rows.len())?;
    let cells = |mut row: Record| {
        let text = |index: &usize| row.cells.get_mut(*index).map(std::mem::take).unwrap_or_default();
        kept.iter().map(text).map(|text| Written { text, is_number: false }).collect()
    };
    Ok(Grid {
        names: header::unique_names(kept.iter().map(|index| names[*index].as_str())),
        rows: rows.into_iter().map(cells).collect(),
        implies_point: delimiter == b',',
    })
}

/// The delimiter that cuts the most rows into the same number of cells.
fn find_delimiter(text: &str) -> u8 {
    // Excel's own way of saying it.
    if let [b's', b'e', b'p', b'=', delimiter, b'\n', ..] = text.as_bytes() {
        return *delimiter;
    }
    let score = |delimiter: u8| {
        let mut rows_by_width = BTreeMap::new();
        let sample: Vec<_> = records(text, delimiter).take(SAMPLE_RECORDS).collect();
        for record in sample.iter().filter(|record| record.cells.len() > 1) {
            *rows_by_width.entry(record.cells.len()).or_insert(0) += 1;
        }
        rows_by_width.into_values().max().unwrap_or(0)
    };
    let best = DELIMITERS.into_iter().map(|delimiter| (score(delimiter), delimiter)).max_by_key(|(score, _)| *score);
    best.filter(|(score, _)| *score > 0).map_or(b',', |(_, delimiter)| delimiter)
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    let (mut start, mut line, mut follows_gap) = (0, 1, false);
    std::iter::from_fn(move || {
        // Flexible reading of valid UTF-8 from memory has no way to fail.
        while reader.read_record(&mut record).ok()? {
            let end = reader.position().byte() as usize;
            let written = &text[start..end];
            let blank_lines = written.len() - written.trim_start_matches('\n').len();
            let first_line = line + blank_lines;
            (start, line) = (end, line + written.matches('\n').count());
            follows_gap |= blank_lines > 0;
            let cells: Vec<_> = record.iter().map(clean).collect();
            if cells.iter().all(String::is_empty) {
                follows_gap = true;
                continue;
            }
            let has_open_quote = record.iter().any(|cell| cell.contains('\n')) && written.matches('"').count() % 2 == 1;
            return Some(Record {
                line: first_line,
                cells,
                follows_gap: std::mem::take(&mut follows_gap),
                has_open_quote,
            });
        }
        None
    })
}

/// Takes off padding, quotation marks that follow a space, and the `="007"` that keeps Excel from dropping zeros.
fn clean(cell: &str) -> String {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}' | '\u{1a}');
    let trimmed = cell.trim_matches(is_padding);
    let opening = if cell.starts_with(' ') { "\"" } else { "=\"" };
    let unquoted = trimmed.strip_prefix(opening).and_then(|rest| rest.strip_suffix('"'));
    unquoted.map_or_else(|| trimmed.to_owned(), |inner| inner.replace("\"\"", "\""))
}

fn is_remark(record: &Record) -> bool {
    let first = &record.cells[0];
    (record.line == 1 && first.starts_with("sep=")) || (record.cells.len() == 1 && first.starts_with("# "))
}

/// Drops notes that are set apart below the table, and a row of totals, which would be counted twice.
fn drop_footer(rows: &mut Vec<Record>, names: &[String]) {
    if names.iter().filter(|name| !name.is_empty()).count() < 2 {
        return;
    }
    let notes = rows.iter().rposition(|row| row.filled().count() > 1).map_or(0, |last| last + 1);
    if let Some(gap) = rows[notes..].iter().position(|row| row.follows_gap) {
        rows.truncate(notes + gap);
    }
    if matches!(rows.as_slice(), [_, .., last] if is_total(last)) {
        rows.pop();
    }
}

fn is_total(row: &Record) -> bool {
    let mut cells = row.filled();
    cells.next().is_some_and(|label| TOTAL_LABELS.contains(&folded(label).trim_end_matches(':')))
        && cells.all(number::is_number)
}
