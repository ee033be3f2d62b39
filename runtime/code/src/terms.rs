//! Turns code and prose into search terms: each identifier whole, and the stems of its parts.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use frostem::{Algorithm, Stemmer};

/// Anything longer is a digest or encoded data.
const MAX_WORD_BYTES: usize = 64;

/// Words that shape a sentence. They are rare in code, so BM25 would prize them.
const NOT_INDEXED: &str = "about after all also am an and any are as at be because been before being but by can \
    could did do does doesn don for from had has have here how however if in into is it its just like ll me more my \
    no not now of on only or our seems should since so some such than that the their them then there these they this \
    to us ve very was we were what when where which while who why will with would you your";

/// A term is kept as its hash.
pub(crate) type Term = u64;

/// Identifiers and words, as written.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| (1..=MAX_WORD_BYTES).contains(&word.len()))
}

/// The parts of an identifier in lower case: `parse`, `http` and `date` of `parseHTTPDate`.
pub(crate) fn parts(word: &str) -> Vec<String> {
    let characters: Vec<char> = word.chars().collect();
    let mut spaced = String::with_capacity(word.len() + 4);
    for (at, &c) in characters.iter().enumerate() {
        let follows_lower = at > 0 && !characters[at - 1].is_uppercase();
        if c.is_uppercase() && (follows_lower || characters.get(at + 1).is_some_and(|next| next.is_lowercase())) {
            spaced.push('_');
        }
        spaced.extend(c.to_lowercase());
    }
    spaced.split('_').filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Remembers the terms of each word, as code repeats few words often and stemming is slow.
#[derive(Default)]
pub(crate) struct Analyzer {
    known: HashMap<Box<str>, Box<[Term]>>,
}

impl Analyzer {
    pub(crate) fn append(&mut self, text: &str, terms: &mut Vec<Term>) {
        for word in words(text) {
            match self.known.get(word) {
                Some(known) => terms.extend_from_slice(known),
                None => terms.extend_from_slice(self.known.entry(word.into()).or_insert(terms_of(word))),
            }
        }
    }

    pub(crate) fn terms(&mut self, text: &str) -> Vec<Term> {
        let mut terms = Vec::new();
        self.append(text, &mut terms);
        terms
    }
}

fn terms_of(word: &str) -> Box<[Term]> {
    let stemmer = Stemmer::new(Algorithm::English);
    let mut parts = parts(word);
    if parts.len() > 1 {
        parts.push(parts.concat());
    }
    let is_telling = |part: &&String| part.len() > 1 && !NOT_INDEXED.split(' ').any(|known| known == *part);
    parts.iter().filter(is_telling).map(|part| hash(&*stemmer.stem(part))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_split_at_case_and_underscores() {
        assert_eq!(parts("parseHTTPDate"), ["parse", "http", "date"]);
        assert_eq!(parts("__MAX_SIZE"), ["max", "size"]);
        assert_eq!(parts("größeÄndern"), ["größe", "ändern"]);
    }

    #[test]
    fn spelling_styles_and_inflections_give_the_same_terms() {
        let mut analyzer = Analyzer::default();
        assert_eq!(analyzer.terms("round_price"), analyzer.terms("RoundPrice"));
        assert_eq!(analyzer.terms("the rounded prices"), analyzer.terms("rounding price"));
    }
}
