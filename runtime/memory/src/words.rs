//! The words by which two short texts are compared.

use std::collections::BTreeSet;

const NOT_COMPARED: &str = "a about am an and are as at be been but by can could d did do does for from had has have \
    how i if in into is it its ll m me my of on or our please re s should t that the their there they this to user ve \
    was we were what when where which who why will with would you your";
/// Cutting words short is a stemmer that works in most languages with an alphabet.
const STEM_LETTERS: usize = 5;

/// Of the words that carry meaning.
pub fn stems(text: &str) -> BTreeSet<String> {
    let text = text.to_lowercase();
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.filter(|word| !NOT_COMPARED.split(' ').any(|known| known == *word)).map(stem).collect()
}

fn stem(word: &str) -> String {
    if is_number(word) {
        return word.to_owned();
    }
    let bare =
        ["ing", "ed", "es", "s", "e"].iter().find_map(|end| word.strip_suffix(end).filter(|stem| stem.len() > 2));
    bare.unwrap_or(word).chars().take(STEM_LETTERS).collect()
}

fn is_number(word: &str) -> bool {
    word.chars().any(|character| character.is_ascii_digit())
}

/// Whether a model could have taken `text` from a source with these stems: all its numbers are there, and most words.
pub(crate) fn comes_from(text: &str, source: &BTreeSet<String>) -> bool {
    let own = stems(text);
    let new: Vec<_> = own.difference(source).collect();
    !own.is_empty() && new.len() * 2 <= own.len() && !new.iter().any(|word| is_number(word))
}
