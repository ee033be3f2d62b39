//! Finds the row that names the columns, below any title.

use super::{date, delimited::Record, folded, number};

const SEARCHED_ROWS: usize = 50;
/// A dash stands for a plain number.
const MEASURES: [&str; 14] = ["-", "mm", "cm", "m", "km", "g", "kg", "ml", "l", "s", "min", "h", "°C", "pcs"];

/// The header's index in `records`.
pub(super) fn find(records: &[Record]) -> Result<usize, String> {
    let top = &records[..records.len().min(SEARCHED_ROWS)];
    let filled = |record: &Record| record.filled().count();
    let widest = top.iter().map(filled).max().ok_or("it has no rows")?;
    let is_wide = |record: &Record| 2 * filled(record) > widest && !record.cells[0].ends_with(':');
    let unclear = |record: &Record, why: &str| {
        format!("line {} {why}: add a row of column names, or set headerLine to the line that has them", record.line)
    };

    let mut index = top.iter().position(is_wide).ok_or_else(|| unclear(&top[0], "starts no table"))?;
    loop {
        let (candidate, next) = (&top[index], top.get(index + 1));
        let better = next.filter(|next| is_wide(next) && has_only_names(next));
        let is_short = better.is_some_and(|next| filled(candidate) < filled(next));
        match better {
            // A line such as "Exported,2024-01-31" that is set apart from the table, or narrower than it.
            Some(next) if (is_short || !has_only_names(candidate)) && next.follows_gap => index += 1,
            Some(next)
                if candidate.cells.len() < next.cells.len() && is_short && is_followed_by_like(top, index + 1) =>
            {
                index += 1
            }
            Some(_) if is_short && !has_only_names(candidate) => index += 1,
            _ if !has_only_names(candidate) => {
                let later = (index + 1..top.len()).find(|later| top[*later].follows_gap && is_wide(&top[*later]));
                index = later
                    .filter(|later| has_only_names(&top[*later]))
                    .ok_or_else(|| unclear(candidate, "holds values"))?;
            }
            // Only an index column, the first, is commonly left without a name.
            Some(next) if is_short && !candidate.cells[0].is_empty() && candidate.cells.len() == next.cells.len() => {
                return Err(unclear(candidate, "or the next could be the header"));
            }
            _ => return Ok(index),
        }
    }
}

/// Whether the rows below `index` are as wide as it, as they are below a header and not below a row with a stray comma.
fn is_followed_by_like(top: &[Record], index: usize) -> bool {
    let below = &top[index + 1..];
    2 * below.iter().filter(|row| row.cells.len() == top[index].cells.len()).count() > below.len()
}

/// Years can be names, as in `region,2023,2024`.
fn has_only_names(record: &Record) -> bool {
    let is_year = |cell: &str| cell.parse::<u16>().is_ok_and(|year| (1900..2100).contains(&year));
    record.filled().all(|cell| is_year(cell) || !(number::is_number(cell) || date::is_date(cell)))
}

/// Whether the row under the header gives units, as in `,(kg),[EUR],%`.
pub(super) fn starts_with_units(rows: &[Record]) -> bool {
    let is_bracketed = |cell: &str| cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    let is_known = |cell: &str| number::UNITS.contains(&cell) || MEASURES.contains(&cell);
    let is_unit = |cell: &str| (is_bracketed(cell) && !number::is_number(cell)) || is_known(cell);
    matches!(rows, [first, _, ..] if first.filled().all(is_unit))
}

/// Gives every column a name of its own, on one line.
pub(super) fn unique_names<'a>(written: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for (index, name) in written.enumerate() {
        let mut name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        if name.is_empty() {
            name = format!("column {}", index + 1);
        }
        while names.iter().any(|other| folded(other) == folded(&name)) {
            name = format!("{name} ({})", index + 1);
        }
        names.push(name);
    }
    names
}
