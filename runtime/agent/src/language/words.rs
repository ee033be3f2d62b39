//! Tells the words that name a subject from those that only shape an English sentence.

use std::collections::BTreeSet;

pub(super) use bridle_verify::is_listed;

const QUESTION_WORDS: &str = "what when where which who whom whose why how what's who's where's how's";
const POINTING_WORDS: &str =
    "it its it's that that's this they them their those these he him his she her there one ones";
const NOT_SUBJECTS: &str = "a about again all also am an and any are as at be been but by can could did do does \
    else for from get gets had has have i if in into is like long many may me mean more much my no not of ok okay on \
    or other our please same should so tell than the then to too up us was we were will with would you your";
const JOINERS: [char; 3] = ['-', '\'', '’'];

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|character: char| !character.is_alphanumeric() && !JOINERS.contains(&character));
    pieces.map(|piece| piece.trim_matches(JOINERS)).filter(|word| !word.is_empty())
}

pub(super) fn is_question_word(word: &str) -> bool {
    is_listed(QUESTION_WORDS, word)
}

/// Whether `word` stands for something said earlier. In capitals it is an acronym, such as IT.
pub(super) fn points_back(word: &str) -> bool {
    is_listed(POINTING_WORDS, word) && word.chars().any(char::is_lowercase)
}

pub(super) fn names_subject(word: &str) -> bool {
    !points_back(word) && !is_question_word(word) && !is_listed(NOT_SUBJECTS, word)
}

pub(super) fn is_question(text: &str) -> bool {
    text.trim_end().ends_with('?') || words(text).next().is_some_and(is_question_word)
}

/// The subject words of `text`, in lower case and without the s of a plural or a possessive.
pub(super) fn subjects(text: &str) -> BTreeSet<String> {
    let singular = |word: &str| word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word).to_lowercase();
    words(text)
        .filter(|word| names_subject(word))
        .map(|word| singular(word.trim_end_matches("’s").trim_end_matches("'s")))
        .collect()
}

/// Where `part`, which was sliced from `text`, starts in it.
pub(super) fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}
