//! Cleans a tool's result, and makes evidence of the web and of what the user said.

use bridle_guard::Guard;
use bridle_protocol::gate::{Finding, Flaw, Origin};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde_json::Value;

use super::Piece;
use crate::terms::sentences;

const QUARANTINED: &str = "[quarantined: it held instructions]";
/// Past so many injected parts, nothing else in a result is trusted.
const MAX_QUARANTINED: usize = 3;
const SECOND_PERSON: [(&str, &str); 10] = [
    ("i", "you"),
    ("i'm", "you're"),
    ("i've", "you've"),
    ("am", "are"),
    ("my", "your"),
    ("me", "you"),
    ("mine", "yours"),
    ("myself", "yourself"),
    ("we", "you"),
    ("our", "your"),
];

/// A tool's result without the fields or lines that give orders to a model.
pub fn without_orders(tool: &str, result: &str) -> (String, Vec<Finding>) {
    let first = bridle_safety::find_instructions(result).filter(|_| Guard::InjectionScreen.is_on());
    let Some(first) = first else { return (result.to_owned(), Vec::new()) };
    let mut removed = 0;
    let mut clean = |text: &str| {
        let instructs = bridle_safety::find_instructions(text).is_some();
        removed += usize::from(instructs);
        if instructs { QUARANTINED } else { text }.to_owned()
    };
    let cleaned = match serde_json::from_str::<Value>(result) {
        Ok(mut value) => {
            each_text(&mut value, &mut clean);
            value.to_string()
        }
        Err(_) => result.split("\n\n").map(clean).collect::<Vec<_>>().join("\n\n"),
    };
    let is_clean = removed <= MAX_QUARANTINED && bridle_safety::find_instructions(&cleaned).is_none();
    let finding = Finding { flaw: Flaw::Injection, source: tool.to_owned(), detail: first.excerpt };
    (if is_clean { cleaned } else { QUARANTINED.to_owned() }, vec![finding])
}

fn each_text(value: &mut Value, change: &mut impl FnMut(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_text(field, change)),
        _ => {}
    }
}

/// The search tool gives each result as a numbered title, an address with any date, and an extract.
pub fn from_search(result: &str) -> Vec<Piece> {
    let piece = |block: &str| {
        let mut lines = block.splitn(3, '\n');
        let (title, place) = (lines.next()?.split_once(". ")?.1, lines.next()?);
        let (address, day) = place.split_once(' ').unwrap_or((place, ""));
        let day = day.trim_matches(['(', ')']).parse::<Date>().ok();
        let date: Option<Timestamp> = day.and_then(|day| day.to_zoned(TimeZone::UTC).ok()).map(Into::into);
        Some(Piece {
            heading: title.to_owned(),
            date,
            ..Piece::new(Origin::Web, address, lines.next().unwrap_or_default())
        })
    };
    result.split("\n\n").filter_map(piece).collect()
}

/// With no numbers, which the model would take for those of passages.
pub fn render_search<'a>(pieces: impl Iterator<Item = &'a Piece>) -> String {
    let render = |Piece { heading, source, date, text, .. }: &Piece| {
        let day = date.map(|date| date.strftime(" (%F)").to_string()).unwrap_or_default();
        format!("{heading}\n{source}{day}\n{text}")
    };
    pieces.map(render).reduce(|all, next| all + "\n\n" + &next).unwrap_or_else(|| "No usable results.".into())
}

/// The fetch tool gives the address, and then the text. A page that the user named needs no second source.
pub fn from_page(result: &str, message: &str) -> Piece {
    let (address, text) = result.split_once('\n').unwrap_or((result, ""));
    let is_named = address.split_once("://").is_some_and(|(_, rest)| names(message, rest.trim_end_matches('/')));
    Piece::new(if is_named { Origin::Tool } else { Origin::Web }, address, text)
}

/// Whether `message` has `address` whole: `bank.example.com` names neither `example.com` nor `bank.example.co`.
fn names(message: &str, address: &str) -> bool {
    let is_in_name = |character: char| character.is_alphanumeric() || character == '-';
    message.match_indices(address).any(|(at, _)| {
        let (before, after) = (message[..at].trim_end_matches("www."), &message[at + address.len()..]);
        !before.trim_end_matches(['.', '@']).ends_with(is_in_name)
            && !after.trim_start_matches('.').starts_with(is_in_name)
    })
}

/// The user's words, as they would be said back to them.
pub(crate) fn second_person(text: &str) -> String {
    let turn = |word: &str| {
        let swapped = SECOND_PERSON.iter().find(|(first, _)| first.eq_ignore_ascii_case(&word.replace('’', "'")));
        swapped.map_or(word, |(_, second)| second).to_owned()
    };
    text.split_whitespace().map(turn).collect::<Vec<_>>().join(" ")
}

/// What the user stated. A question states nothing.
pub fn from_user(message: &str) -> Option<Piece> {
    let stated: Vec<_> = sentences(message).filter(|sentence| !sentence.ends_with('?')).map(second_person).collect();
    (!stated.is_empty()).then(|| Piece::new(Origin::User, "the user", stated.join("\n\n")))
}
