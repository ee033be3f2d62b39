//! Writes each row of a table with its column names, so that it makes sense in any passage.

use bridle_formats::table::delimited::{DelimitedRows, delimited_rows};

use crate::{Layout, MAX_TEXT_BYTES, Text, too_much_text};

pub(crate) fn read(text: &str) -> Result<Text, String> {
    let DelimitedRows { rows, header } = delimited_rows(text)?;
    Ok(Text::whole(Layout::Prose, lines(&rows, header)?.join("\n\n"), None))
}

/// `header` is the position of the row that names the columns. Rows above it are titles.
pub(crate) fn lines(rows: &[Vec<String>], header: Option<usize>) -> Result<Vec<String>, String> {
    let header = header.filter(|header| header + 1 < rows.len());
    let (mut lines, mut bytes) = (Vec::new(), 0);
    for (position, row) in rows.iter().enumerate() {
        let names = header.filter(|header| *header <= position).map_or(&[][..], |header| &rows[header]);
        if names == row {
            continue;
        }
        let is_note = names.len() > 2 && row.iter().skip(1).all(|cell| cell.trim().is_empty());
        let cell = |(column, value): (usize, &String)| match names.get(column).map(|name| one_line(name)) {
            Some(name) if !name.is_empty() && !is_note => format!("{name}: {}", one_line(value)),
            _ => one_line(value),
        };
        let cells: Vec<_> = row.iter().enumerate().filter(|(_, value)| !value.trim().is_empty()).map(cell).collect();
        let line = cells.join("; ");
        // Long names over many short rows make far more text than the file holds.
        bytes += line.len();
        if bytes > MAX_TEXT_BYTES {
            return Err(too_much_text());
        }
        lines.extend((!line.is_empty()).then_some(line));
    }
    Ok(lines)
}

fn one_line(cell: &str) -> String {
    cell.split_whitespace().collect::<Vec<_>>().join(" ")
}
