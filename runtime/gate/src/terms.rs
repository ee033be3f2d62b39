//! The words that texts are compared by.

use std::collections::BTreeSet;

pub(crate) use bridle_verify::is_listed;
use bridle_verify::terms;

pub(crate) type Terms = BTreeSet<String>;

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|character: char| !character.is_alphanumeric() && !['\'', '’'].contains(&character));
    pieces.map(|piece| piece.trim_matches(['\'', '’'])).filter(|word| !word.is_empty())
}

pub(crate) fn is_number(term: &str) -> bool {
    term.starts_with(|character: char| character.is_numeric())
}

pub(crate) fn numbers(text: &str) -> Terms {
    terms(text).into_iter().filter(|term| is_number(term)).collect()
}

/// The share of `wanted` that `found` has.
pub(crate) fn coverage(wanted: &Terms, found: &Terms) -> f64 {
    wanted.intersection(found).count() as f64 / wanted.len().max(1) as f64
}

/// Lower-case words between single spaces, with one at each end, so that `contains` matches whole words.
pub(crate) fn spaced(text: &str) -> String {
    words(text).fold(" ".to_owned(), |all, word| all + &word.to_lowercase() + " ")
}

pub(crate) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    bridle_verify::sentences(text).into_iter().map(|range| text[range].trim()).filter(|sentence| !sentence.is_empty())
}
