//! Turns passages and queries into the terms of the index: no case, no accents, English stems.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use tantivy::tokenizer::{Language, RemoveLongFilter, Stemmer, TextAnalyzer, WhitespaceTokenizer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub(crate) const MAX_QUERY_CHARS: usize = 4096;
const MAX_QUERY_WORDS: usize = 128;
const MAX_WORD_BYTES: usize = 80;

/// Words that shape a question and say nothing of its subject. They are rare in documents, so BM25 would prize them.
const NOT_SEARCHED: &str = "a about an and are as at be been but by can could did do does for from had has have how \
    i if in into is it its many me much my of on or our s should t that the their there these they this to was we were \
    what when where which who whom whose why will with would you your";

/// Stems the output of [`words`].
pub(crate) fn analyzer() -> TextAnalyzer {
    TextAnalyzer::builder(WhitespaceTokenizer::default())
        .filter(RemoveLongFilter::limit(MAX_WORD_BYTES))
        .filter(Stemmer::new(Language::English))
        .build()
}

/// The words of `text` in lower case, with spaces between them.
pub(crate) fn words(text: &str) -> String {
    separate(text).to_lowercase()
}

/// The parts of each word such as `refundOrder`, so that code is found by the words in its names.
pub(crate) fn camel_case_parts(text: &str) -> String {
    let mut parts = String::new();
    for word in text.split(|character: char| !character.is_ascii_alphanumeric()) {
        let bytes = word.as_bytes();
        let is_hump = |at: &usize| bytes[*at - 1].is_ascii_lowercase() && bytes[*at].is_ascii_uppercase();
        let mut start = 0;
        for hump in (1..bytes.len()).filter(is_hump) {
            parts.extend([&word[start..hump], " "]);
            start = hump;
        }
        if start > 0 {
            parts.extend([&word[start..], " "]);
        }
    }
    parts.to_ascii_lowercase()
}

pub(crate) fn is_function_word(word: &str) -> bool {
    static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| NOT_SEARCHED.split(' ').collect());
    KNOWN.contains(word.to_ascii_lowercase().as_str())
}

/// The terms of a passage in their order, without its function words.
pub(crate) fn passage_terms(text: &str) -> Vec<String> {
    let words = words(text);
    stems(&words.split_whitespace().filter(|word| !is_function_word(word)).collect::<Vec<_>>().join(" "))
}

fn stems(words: &str) -> Vec<String> {
    let mut terms = Vec::new();
    analyzer().token_stream(words).process(&mut |token| terms.push(token.text.clone()));
    terms
}

/// The distinct terms to search for. No character of a query is an operator.
pub(crate) fn query_terms(query: &str) -> BTreeSet<String> {
    let separated = separate(&query.chars().take(MAX_QUERY_CHARS).collect::<String>());
    let has_lower_case = separated.chars().any(char::is_lowercase);
    let is_acronym = |word: &str| has_lower_case && word.len() > 1 && word.chars().all(char::is_uppercase);

    let all: Vec<&str> = separated.split_whitespace().take(MAX_QUERY_WORDS).collect();
    let telling: Vec<&str> = all.iter().copied().filter(|word| is_acronym(word) || !is_function_word(word)).collect();
    let chosen = if telling.is_empty() { all } else { telling };

    stems(&chosen.join(" ").to_lowercase()).into_iter().collect()
}

fn separate(text: &str) -> String {
    let mut separated = String::with_capacity(text.len());
    let push = |character: char| match character {
        // Accents, soft hyphens and zero-width joiners sit inside a word.
        '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' => {}
        // Chinese and Japanese put no spaces between words, so each character is a term.
        '\u{3041}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' => separated.extend([' ', character, ' ']),
        _ if character.is_alphanumeric() => separated.push(character),
        _ if !character.is_ascii() && is_combining_mark(character) => separated.push(character),
        _ => separated.push(' '),
    };
    if text.is_ascii() {
        text.chars().for_each(push)
    } else {
        text.nfkd().for_each(push)
    }
    separated
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(query: &str) -> String {
        query_terms(query).into_iter().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_question_is_reduced_to_the_stems_of_its_subject() {
        assert_eq!(terms("How much is refunded for the hotels?"), "hotel refund");
    }

    #[test]
    fn acronyms_and_queries_of_only_function_words_are_kept() {
        assert_eq!(terms("Who runs IT?"), "it run");
        assert_eq!(terms("WHO RUNS IT?"), "run");
        assert_eq!(terms("The Who"), "the who");
    }

    #[test]
    fn accents_ligatures_and_invisible_characters_do_not_matter() {
        assert_eq!(terms("Cafe\u{301} ofﬁce re\u{ad}fund"), terms("café office refund"));
        assert_eq!(terms("Zürich"), "zurich");
    }
}
