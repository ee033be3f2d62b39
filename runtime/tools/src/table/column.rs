//! Finds what a column's text means.
//!
//! `1.234` and `01/02/2024` each have two readings. The spec settles which is right, or else the column's other
//! values do, or else the rest of the file. If nothing does, the value stays as written and is marked.

use std::fmt;

use bridle_crds::agent::tool::{DateOrder, DecimalMark, TableTool};
use bridle_formats::table::{Grid, Written, date, number};

const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

pub(super) struct Column {
    pub name: String,
    pub kind: Kind,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    Number,
    Date,
}

pub(super) enum Cell {
    Text(String),
    Number(number::Number),
    /// In ISO 8601, then any time as it was written.
    Date(String),
    Ambiguous {
        written: String,
        advice: &'static str,
    },
}

impl Cell {
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) | Self::Date(text) | Self::Ambiguous { written: text, .. } => text.clone(),
            Self::Number(number::Number { plain, unit: None }) => plain.clone(),
            Self::Number(number::Number { plain, unit: Some(unit) }) => format!("{plain} {unit}"),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Text => "text",
            Self::Number => "number",
            Self::Date => "date",
        })
    }
}

pub(super) fn interpret(grid: Grid, spec: &TableTool) -> Vec<Column> {
    let texts = |index: usize| {
        grid.rows.iter().map(move |row| &row[index]).filter(|cell| !cell.is_number).map(|cell| cell.text.as_str())
    };
    let kinds: Vec<_> = (0..grid.names.len()).map(|index| kind_of(grid.rows.iter().map(|row| &row[index]))).collect();
    let of_kind = |index: usize, kind: Kind| texts(index).take(if kinds[index] == kind { usize::MAX } else { 0 });
    let marks: Vec<_> = (0..kinds.len()).map(|i| proven(of_kind(i, Kind::Number), MARKS, number::read)).collect();
    let orders: Vec<_> = (0..kinds.len()).map(|i| proven(of_kind(i, Kind::Date), ORDERS, date::read)).collect();

    let column = |(index, name): (usize, &String)| {
        let mark = spec.decimal_mark.or(settle(&marks, index));
        let shows_comma = marks.iter().flatten().any(|mark| *mark == DecimalMark::Comma);
        let order = spec.date_order.or(settle(&orders, index));
        let cell = |row: &Vec<Written>| match (kinds[index], &row[index]) {
            (Kind::Number, Written { text, is_number: true }) => {
                Cell::Number(number::Number { plain: text.clone(), unit: None })
            }
            (Kind::Number, Written { text, .. }) => {
                let is_plain = grid.implies_point && !shows_comma && !text.contains(',');
                number_cell(text, mark.or(is_plain.then_some(DecimalMark::Point)))
            }
            (Kind::Date, Written { text, .. }) => date_cell(text, order),
            (Kind::Text, Written { text, .. }) => Cell::Text(text.clone()),
        };
        Column { name: name.clone(), kind: kinds[index], cells: grid.rows.iter().map(cell).collect() }
    };
    grid.names.iter().enumerate().map(column).collect()
}

/// A column is of numbers or dates when at least half of its values are. The others may be "n/a" or "on request".
fn kind_of<'a>(cells: impl Iterator<Item = &'a Written> + Clone) -> Kind {
    let filled = cells.filter(|cell| !cell.text.is_empty());
    let needed = filled.clone().count().div_ceil(2).max(1);
    if filled.clone().any(|cell| !cell.is_number && number::is_code(&cell.text)) {
        Kind::Text
    } else if filled.clone().filter(|cell| cell.is_number || number::is_number(&cell.text)).count() >= needed {
        Kind::Number
    } else if filled.filter(|cell| date::is_date(&cell.text)).count() >= needed {
        Kind::Date
    } else {
        Kind::Text
    }
}

/// The conventions that some value can be read in and in no other.
fn proven<'a, C: Copy, T>(
    texts: impl Iterator<Item = &'a str> + Clone,
    [first, second]: [C; 2],
    read: impl Fn(&'a str, C) -> Option<T>,
) -> Vec<C> {
    let is_proven =
        |(one, other): &(C, C)| texts.clone().any(|text| read(text, *one).is_some() && read(text, *other).is_none());
    [(first, second), (second, first)].into_iter().filter(is_proven).map(|(one, _)| one).collect()
}

/// The one convention that the column proves, or that the whole file does when the column proves none.
fn settle<C: Copy + PartialEq>(proven: &[Vec<C>], column: usize) -> Option<C> {
    let seen = if proven[column].is_empty() { proven.concat() } else { proven[column].clone() };
    seen.first().copied().filter(|first| seen.iter().all(|other| other == first))
}

fn number_cell(text: &str, mark: Option<DecimalMark>) -> Cell {
    match (MARKS.map(|mark| number::read(text, mark)), mark) {
        ([Some(point), Some(comma)], None) if point != comma => Cell::Ambiguous {
            written: text.to_owned(),
            advice: "its mark may be for decimals or for thousands (set the table's decimalMark)",
        },
        ([_, Some(number)], Some(DecimalMark::Comma)) | ([Some(number), _] | [_, Some(number)], _) => {
            Cell::Number(number)
        }
        _ => Cell::Text(text.to_owned()),
    }
}

fn date_cell(text: &str, order: Option<DateOrder>) -> Cell {
    let ambiguous = |advice| Cell::Ambiguous { written: text.to_owned(), advice };
    match (ORDERS.map(|order| date::read(text, order)), order) {
        ([Some(day), _] | [_, Some(day)], _) if !day.has_century => {
            ambiguous("its year has no century (write years with four digits)")
        }
        ([Some(day_first), Some(month_first)], None) if day_first != month_first => {
            ambiguous("its day or its month may come first (set the table's dateOrder)")
        }
        ([_, Some(day)], Some(DateOrder::MonthFirst)) | ([Some(day), _] | [_, Some(day)], _) => {
            Cell::Date(format!("{}{}", day.date, day.time))
        }
        _ => Cell::Text(text.to_owned()),
    }
}
