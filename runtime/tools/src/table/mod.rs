//! Lookup in a CSV or JSON table.
//!
//! The file is read into text, `column` finds what the text means, and `query` filters it.

mod column;
mod query;

use std::collections::BTreeMap;

use bridle_crds::{Inputs, agent::tool::TableTool};
use bridle_formats::table::{Grid, delimited, json};
use serde_json::{Map, Value, json};

use self::column::Column;
pub use self::query::TableQuery;
use crate::{Action, BuildError, PlanError, User, binding};

const MAX_FILE_BYTES: usize = 8 * 1024 * 1024;

pub(crate) struct Lookup {
    spec: TableTool,
    columns: Vec<Column>,
    /// The columns that are bound to the user, by their key in `bind`.
    bound: BTreeMap<String, Vec<String>>,
    row_count: usize,
}

impl Lookup {
    pub fn new(spec: &TableTool, path: &str, inputs: &Inputs) -> Result<Self, BuildError> {
        let field = format!("{path}.key");
        let bytes = inputs.config_map_key(&spec.config_map.name, &spec.key);
        let grid = read(bytes.map_err(|message| BuildError::invalid(&field, message))?, spec);
        let mut grid = grid.map_err(|message| BuildError::invalid(&field, format!("{}: {message}", spec.key)))?;

        let mut bound = BTreeMap::new();
        for name in spec.bind.keys() {
            let index = query::position(grid.names.iter(), name);
            let index = index.map_err(|message| BuildError::invalid(format!("{path}.bind.{name}"), message))?;
            grid.names.remove(index);
            bound.insert(name.clone(), grid.rows.iter_mut().map(|row| row.remove(index).text).collect());
        }
        Ok(Self { spec: spec.clone(), row_count: grid.rows.len(), columns: column::interpret(grid, spec), bound })
    }

    pub fn description(&self) -> String {
        let columns: Vec<_> = self.columns.iter().map(|column| format!("{} ({})", column.name, column.kind)).collect();
        format!("Looks up rows in a table with the columns {}.", columns.join(", "))
    }

    pub fn schema(&self) -> Value {
        query::schema()
    }

    pub fn plan(&self, arguments: Map<String, Value>, user: &User) -> Result<Action, PlanError> {
        let query =
            serde_json::from_value(json!(arguments)).map_err(|error| PlanError::InvalidArguments(error.to_string()))?;
        let table = format!("{}/{}", self.spec.config_map.name, self.spec.key);
        Ok(Action::LookUp { table, query, bound: binding::bind(&self.spec.bind, user)? })
    }

    pub fn run(&self, query: &TableQuery, bound: &BTreeMap<String, String>) -> Result<String, String> {
        let is_visible = |row: &usize| self.bound.iter().all(|(name, cells)| bound.get(name) == Some(&cells[*row]));
        query.answer(&self.columns, (0..self.row_count).filter(is_visible).collect())
    }
}

fn read(bytes: &[u8], spec: &TableTool) -> Result<Grid, String> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err("it is over 8 MiB".to_owned());
    }
    let text = bridle_text::decode(bytes).map_err(|error| error.to_string())?;
    let text = without_fence(text);
    let extension = spec.key.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    let is_json = match extension.as_str() {
        "json" | "jsonl" | "ndjson" => true,
        "csv" | "tsv" => false,
        _ => text.trim_start().starts_with(['[', '{']),
    };
    match spec.header_line {
        _ if text.trim().is_empty() => Err("it is empty".to_owned()),
        Some(_) if is_json => Err("headerLine is for CSV files, and this is JSON".to_owned()),
        None if is_json => json::read(&text),
        line => delimited::read(&text, line.map(|line| line as usize)),
    }
}

/// Blanks the lines of a Markdown code fence, which comes along when a table is copied from a chat.
fn without_fence(text: String) -> String {
    let inside = text.trim_end().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    inside.and_then(|inside| inside.split_once('\n')).map(|(_language, table)| format!("\n{table}")).unwrap_or(text)
}

#[cfg(test)]
mod tests;
