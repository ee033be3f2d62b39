//! What two texts are compared by, outside a verdict.

use std::collections::BTreeSet;

use crate::words::words;

/// The stems of the words of `text` that carry meaning.
pub fn terms(text: &str) -> BTreeSet<String> {
    words(text, 0..text.len()).into_iter().filter(|word| word.is_content).map(|word| word.stem).collect()
}

/// Whether `word`, in any case, is in `list`, which has lower-case words between single spaces.
pub fn is_listed(list: &str, word: &str) -> bool {
    let plain = || word.chars().map(|character| if character == '’' { '\'' } else { character.to_ascii_lowercase() });
    list.split(' ').any(|listed| listed.chars().eq(plain()))
}
