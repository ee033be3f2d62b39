//! Reads JSON: a list of objects, alone or inside an object; objects by key; JSON Lines; or a list of lists.

use std::{collections::HashMap, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{Grid, Written, check_size, header};

/// Objects nested deeper stay JSON text in one cell.
const MAX_FLATTENED_DEPTH: usize = 3;

/// An object's fields in the order written, with numbers not yet rounded to floating point.
struct Fields<'a>(Vec<(String, &'a RawValue)>);

type Row = Vec<(String, Written)>;

pub fn read(text: &str) -> Result<Grid, String> {
    let documents = serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<&RawValue>, _>>();
    let rows = match documents.map_err(|error| format!("it is not valid JSON: {error}"))?.as_slice() {
        [only] => rows_of(only)?,
        lines => rows_from(lines)?,
    };
    grid(rows)
}

fn rows_of(document: &RawValue) -> Result<Vec<Row>, String> {
    if let Some(items) = list(document) {
        return rows_from(&items);
    }
    let fields = object(document).ok_or("it is neither a list nor an object")?;
    let holds_rows = |items: &[&RawValue]| items.first().is_some_and(|item| item.get().starts_with(['{', '[']));
    let lists: Vec<_> = fields
        .iter()
        .filter_map(|(name, value)| Some((name, list(value).filter(|items| holds_rows(items))?)))
        .collect();
    match lists.as_slice() {
        [(_, items)] => rows_from(items),
        [(first, _), (second, _), ..] => {
            Err(format!("both {first:?} and {second:?} hold rows: keep one table in a file"))
        }
        [] if fields.iter().all(|(_, value)| value.get().starts_with('{')) => {
            let keyed = |(key, value): &(String, &RawValue)| {
                let key = ("key".to_owned(), Written { text: key.clone(), is_number: false });
                std::iter::once(key).chain(flatten("", value, 0)).collect()
            };
            Ok(fields.iter().map(keyed).collect())
        }
        [] => Ok(vec![flatten("", document, 0)]),
    }
}

fn rows_from(items: &[&RawValue]) -> Result<Vec<Row>, String> {
    let Some(names) = items.first().and_then(|first| serde_json::from_str::<Vec<String>>(first.get()).ok()) else {
        let row = |(index, item): (usize, &&RawValue)| match item.get().starts_with('{') {
            true => Ok(flatten("", item, 0)),
            false => Err(format!("item {} is not an object", index + 1)),
        };
        return items.iter().enumerate().map(row).collect();
    };
    check_size(names.len(), items.len())?;
    let row = |(index, item): (usize, &&RawValue)| match list(item).filter(|cells| cells.len() == names.len()) {
        Some(cells) => Ok(names.iter().cloned().zip(cells.into_iter().map(written)).collect()),
        None => Err(format!("item {} is not a list of {} values", index + 1, names.len())),
    };
    items.iter().enumerate().skip(1).map(row).collect()
}

/// Names the fields of inner objects by their path, such as `address.city`.
fn flatten(name: &str, value: &RawValue, depth: usize) -> Row {
    let Some(fields) = object(value).filter(|_| depth < MAX_FLATTENED_DEPTH) else {
        return vec![(name.to_owned(), written(value))];
    };
    let path = |field: &str| if depth == 0 { field.trim().to_owned() } else { format!("{name}.{field}") };
    fields.iter().flat_map(|(field, inner)| flatten(&path(field), inner, depth + 1)).collect()
}

fn written(value: &RawValue) -> Written {
    let raw = value.get();
    if raw.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
        return Written { text: raw.to_owned(), is_number: true };
    }
    let text = match serde_json::from_str(raw) {
        Ok(serde_json::Value::Null) => String::new(),
        Ok(serde_json::Value::String(text)) => text.trim().to_owned(),
        Ok(other) => other.to_string(),
        Err(_) => raw.to_owned(),
    };
    Written { text, is_number: false }
}

fn grid(rows: Vec<Row>) -> Result<Grid, String> {
    let mut names = Vec::new();
    let mut positions = HashMap::new();
    for (name, _) in rows.iter().flatten() {
        if !positions.contains_key(name) {
            positions.insert(name.clone(), names.len());
            names.push(name.clone());
            check_size(names.len(), rows.len())?;
        }
    }
    if names.is_empty() {
        return Err("it has no rows".to_owned());
    }
    let place = |(index, row): (usize, Row)| {
        let mut cells = vec![None; names.len()];
        for (name, cell) in row {
            if cells[positions[&name]].replace(cell).is_some() {
                return Err(format!("row {} has {name:?} twice", index + 1));
            }
        }
        Ok(cells.into_iter().map(Option::unwrap_or_default).collect())
    };
    let rows = rows.into_iter().enumerate().filter(|(_, row)| !row.is_empty()).map(place).collect::<Result<_, _>>()?;
    Ok(Grid { names: header::unique_names(names.iter().map(String::as_str)), rows, implies_point: true })
}

fn list(value: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(value.get()).ok()
}

fn object(value: &RawValue) -> Option<Vec<(String, &RawValue)>> {
    serde_json::from_str(value.get()).ok().map(|Fields(fields)| fields)
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
