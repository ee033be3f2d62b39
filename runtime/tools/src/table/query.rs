//! What the model may ask of a table, and the answer.

use std::{cmp::Ordering, collections::BTreeSet};

use bridle_crds::agent::tool::DecimalMark;
use bridle_formats::table::{date, folded, number};
use jiff::civil::Date;
use num_bigint::BigInt;
use num_rational::BigRational;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::column::{Cell, Column, Kind};
use crate::{
    binding::plain_text,
    calculator::decimal,
    observation::{MAX_OUTPUT_BYTES, shorten},
};

const DEFAULT_ROWS: usize = 20;
const MAX_CELL_BYTES: usize = 2000;
/// Leaves room for the lines above the rows.
const MAX_ROWS_BYTES: usize = MAX_OUTPUT_BYTES - 2048;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TableQuery {
    #[serde(skip_serializing_if = "Option::is_none")]
    query: Option<String>,
    #[serde(rename = "where", skip_serializing_if = "Vec::is_empty")]
    filters: Vec<Filter>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    columns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sort_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    descending: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Filter {
    column: String,
    #[serde(default = "equals")]
    op: String,
    value: Value,
}

fn equals() -> String {
    "=".to_owned()
}

/// A cell's value for comparing. Cells of one column are compared only with their own variant.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Number(BigRational),
    Text(String),
}

pub(super) fn schema() -> Value {
    let filter = json!({
        "type": "object",
        "properties": {
            "column": {"type": "string"},
            "op": {"type": "string", "enum": ["=", "!=", "<", "<=", ">", ">=", "contains"]},
            "value": {"type": ["string", "number", "boolean"], "description": "Numbers as 1234.5, dates as 2024-01-31"},
        },
        "required": ["column", "value"],
        "additionalProperties": false,
    });
    json!({
        "type": "object",
        "properties": {
            "query": {"type": "string", "maxLength": 200, "description": "Words that a row must have, in any column"},
            "where": {"type": "array", "maxItems": 10, "items": filter, "description": "Conditions that must all hold"},
            "columns": {"type": "array", "maxItems": 200, "items": {"type": "string"}, "description": "The columns to show"},
            "sortBy": {"type": "string"},
            "descending": {"type": "boolean"},
            "total": {"type": "string", "description": "A column to add up and average over all matching rows"},
            "limit": {"type": "integer", "minimum": 0, "maximum": 100},
            "offset": {"type": "integer", "minimum": 0},
        },
        "additionalProperties": false,
    })
}

/// The index of the column that is called `wanted`, whatever the case, with or without a unit in brackets.
pub(super) fn position<'a>(names: impl Iterator<Item = &'a String> + Clone, wanted: &str) -> Result<usize, String> {
    let known = || names.clone().map(String::as_str).collect::<Vec<_>>().join(", ");
    let found = names.clone().position(|name| folded(name) == folded(wanted));
    let without_unit = |name: &String| folded(name.split(['(', '[']).next().unwrap_or(name)) == folded(wanted);
    let is_unique = names.clone().filter(|name| without_unit(name)).count() == 1;
    let found = found.or_else(|| names.clone().position(without_unit).filter(|_| is_unique));
    found.ok_or_else(|| format!("there is no column {wanted:?}; the columns are: {}", known()))
}

impl TableQuery {
    /// Answers from `rows`, which are those that the user may see.
    pub(super) fn answer(&self, table: &[Column], mut rows: Vec<usize>) -> Result<String, String> {
        let find = |name: &String| position(table.iter().map(|column| &column.name), name).map(|index| &table[index]);
        let shown: Vec<_> = match self.columns.as_slice() {
            [] => table.iter().collect(),
            names => names.iter().map(find).collect::<Result<_, _>>()?,
        };
        let mut notes = Vec::new();
        if let Some(words) = self.query.as_deref().map(folded) {
            if words.contains(char::is_numeric) {
                let doubts = table.iter().filter_map(|column| rows.iter().find_map(|row| doubt(column, *row)));
                notes.extend(doubts.map(|doubt| format!("Searched as written: {doubt}.")));
            }
            rows.retain(|row| {
                let text = folded(&table.iter().map(|column| column.cells[*row].text()).collect::<Vec<_>>().join(" "));
                words.split(' ').all(|word| text.contains(word))
            });
        }
        for filter in &self.filters {
            rows = filter.apply(find(&filter.column)?, rows, &mut notes)?;
        }
        if let Some(name) = &self.sort_by {
            rows = sorted(find(name)?, rows, self.descending == Some(true))?;
        }
        if let Some(name) = &self.total {
            notes.push(total(find(name)?, &rows)?);
        }
        Ok(self.page(&shown, &rows, notes))
    }

    fn page(&self, shown: &[&Column], rows: &[usize], mut notes: Vec<String>) -> String {
        let offset = self.offset.unwrap_or(0);
        let wanted = rows.iter().skip(offset).take(self.limit.unwrap_or(DEFAULT_ROWS));
        let mut lines = Vec::new();
        let mut bytes = 0;
        for line in wanted.clone().map(|row| row_line(shown, *row)) {
            bytes += line.len() + 1;
            if bytes > MAX_ROWS_BYTES && !lines.is_empty() {
                break;
            }
            lines.push(line);
        }
        for column in shown {
            let doubt = wanted.clone().find_map(|row| doubt(column, *row));
            notes.extend(doubt.map(|doubt| format!("Shown as written: {doubt}.")));
        }
        let mut heading = format!("Matching rows: {}.", rows.len());
        if !lines.is_empty() && lines.len() < rows.len() {
            heading += &format!(" These are rows {} to {}; use offset for others.", offset + 1, offset + lines.len());
        }
        [vec![heading], notes, lines].concat().join("\n")
    }
}

impl Filter {
    fn apply(&self, column: &Column, mut rows: Vec<usize>, notes: &mut Vec<String>) -> Result<Vec<usize>, String> {
        let value = plain_text(&self.value);
        let words = folded(&value);
        let typed = match column.kind {
            Kind::Number => decimal::parse(&value)
                .or_else(|| decimal::parse(&number::read(&value, DecimalMark::Point)?.plain))
                .map(Key::Number),
            Kind::Date => {
                value.parse::<Date>().ok().filter(|_| value.len() == 10).map(|date| Key::Text(date.to_string()))
            }
            Kind::Text => None,
        };
        let holds = |order: Ordering| match self.op.as_str() {
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            ">" => order.is_gt(),
            ">=" => order.is_ge(),
            "!=" => order.is_ne(),
            _ => order.is_eq(),
        };
        let is_ordering = self.op.starts_with(['<', '>']);
        let text = |row: &usize| folded(&column.cells[*row].text());
        match typed {
            _ if self.op == "contains" => rows.retain(|row| text(row).contains(&words)),
            None if is_ordering || (column.kind == Kind::Date && date::is_date(&value) && !value.contains(':')) => {
                return Err(format!(
                    "{} is a {} column, so it can't be compared with {value:?}; write numbers as 1234.5 and dates as 2024-01-31",
                    column.name, column.kind
                ));
            }
            None => rows.retain(|row| holds(text(row).cmp(&words))),
            Some(wanted) => {
                let keys = keys(column, &rows)?;
                let blanks = keys.iter().filter(|key| key.is_none()).count();
                if blanks > 0 && is_ordering {
                    notes.push(format!("Rows left out for having no {} in {}: {blanks}.", column.kind, column.name));
                }
                let matches = |key: Option<Key>| match key {
                    Some(Key::Text(moment)) => holds(Key::Text(moment.chars().take(10).collect()).cmp(&wanted)),
                    Some(number) => holds(number.cmp(&wanted)),
                    None => self.op == "!=",
                };
                rows = rows.into_iter().zip(keys).filter_map(|(row, key)| matches(key).then_some(row)).collect();
            }
        }
        Ok(rows)
    }
}

/// `None` for a cell that is empty, or isn't of its column's kind.
fn key(column: &Column, row: usize) -> Result<Option<Key>, String> {
    match &column.cells[row] {
        Cell::Number(number) => Ok(decimal::parse(&number.plain).map(Key::Number)),
        Cell::Date(text) => Ok(Some(Key::Text(text.clone()))),
        Cell::Text(text) => Ok((column.kind == Kind::Text && !text.is_empty()).then(|| Key::Text(folded(text)))),
        Cell::Ambiguous { written, advice } => Err(format!("{written:?} in {} is ambiguous, as {advice}", column.name)),
    }
}

fn doubt(column: &Column, row: usize) -> Option<String> {
    matches!(column.cells[row], Cell::Ambiguous { .. }).then(|| key(column, row).err()).flatten()
}

/// The cells' values, if they can be set against each other.
fn keys(column: &Column, rows: &[usize]) -> Result<Vec<Option<Key>>, String> {
    let unit = |row: &usize| if let Cell::Number(number) = &column.cells[*row] { number.unit } else { None };
    let units: Vec<_> = rows.iter().filter_map(unit).collect::<BTreeSet<_>>().into_iter().collect();
    if units.len() > 1 {
        return Err(format!("{} mixes {}: first narrow the rows to one of them", column.name, units.join(" and ")));
    }
    rows.iter().map(|row| key(column, *row)).collect()
}

/// Rows with no value come last in either direction.
fn sorted(column: &Column, rows: Vec<usize>, descending: bool) -> Result<Vec<usize>, String> {
    let mut keyed: Vec<_> = keys(column, &rows)?.into_iter().zip(rows).collect();
    keyed.sort_by(|(a, _), (b, _)| a.is_none().cmp(&b.is_none()).then(if descending { b.cmp(a) } else { a.cmp(b) }));
    Ok(keyed.into_iter().map(|(_, row)| row).collect())
}

fn total(column: &Column, rows: &[usize]) -> Result<String, String> {
    if column.kind != Kind::Number {
        return Err(format!("{} is a {} column, so it has no total", column.name, column.kind));
    }
    let number = |key| if let Some(Key::Number(number)) = key { Some(number) } else { None };
    let numbers: Vec<_> = keys(column, rows)?.into_iter().filter_map(number).collect();
    let sum: BigRational = numbers.iter().sum();
    let mut line = format!(
        "Total of {} over the {} rows that have a number: {}.",
        column.name,
        numbers.len(),
        decimal::exactly(&sum)
    );
    if !numbers.is_empty() {
        line += &format!(" Average: {}.", decimal::exactly(&(sum / BigInt::from(numbers.len()))));
    }
    if numbers.len() < rows.len() {
        line += &format!(" Rows left out for having no number: {}.", rows.len() - numbers.len());
    }
    Ok(line)
}

/// A JSON object, written here to keep the columns' order and the numbers' digits.
fn row_line(columns: &[&Column], row: usize) -> String {
    let field = |column: &&Column| match &column.cells[row] {
        Cell::Number(number) if number.unit.is_none() => format!("{}: {}", json!(column.name), number.plain),
        cell => format!("{}: {}", json!(column.name), json!(shorten(cell.text(), MAX_CELL_BYTES))),
    };
    format!("{{{}}}", columns.iter().map(field).collect::<Vec<_>>().join(", "))
}
