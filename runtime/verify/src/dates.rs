//! Reads months, days of the month and days of the week.

use std::collections::HashSet;
use std::ops::Range;

use bridle_text::MONTHS;

use crate::words::Word;

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Date {
    /// From 1.
    Month(u8),
    Day {
        month: u8,
        day: u8,
    },
    /// From 0, for Monday.
    Weekday(u8),
}

fn place(names: &[&str], word: &Word) -> Option<u8> {
    let text = word.text.as_str();
    let is_short = |name: &str| (3..=4).contains(&text.len()) && name.starts_with(text);
    names.iter().position(|name| *name == text || *name == word.stem || is_short(name)).map(|place| place as u8)
}

/// The dates that `words` plainly state, each with its words.
pub(crate) fn dates(words: &[Word]) -> Vec<(Date, Range<usize>)> {
    let day_at = |at: usize| words.get(at)?.stem.parse::<u8>().ok().filter(|day| (1..=31).contains(day));
    let is_filler = |at: &usize| ["st", "nd", "rd", "th", "of", "the"].contains(&words[*at].text.as_str());
    let mut found = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let is_named = word.is_capitalised && at > 0;
        if let Some(month) = place(&MONTHS, word).map(|place| place + 1) {
            let before = (0..at).rev().take(3).find(|at| !is_filler(at));
            let after = (at + 1..words.len()).take(2).find(|at| !is_filler(at));
            let day = [before, after].into_iter().flatten().find_map(|other| Some((other, day_at(other)?)));
            // "may", "march" and "Jan" are also verbs and names.
            let is_plain = word.text.len() > 3 && word.text != "march" && MONTHS.contains(&word.text.as_str());
            match day {
                Some((other, day)) if is_plain || is_named || word.text != "may" => {
                    found.push((Date::Day { month, day }, at.min(other)..at.max(other) + 1));
                }
                _ if is_plain || is_named && MONTHS.contains(&word.text.as_str()) => {
                    found.push((Date::Month(month), at..at + 1))
                }
                _ => {}
            }
        } else if let Some(day) = place(&WEEKDAYS, word).filter(|_| word.text.len() > 4) {
            found.push((Date::Weekday(day), at..at + 1));
        } else if let Some((month, day)) = in_digits(&words[at..]).filter(|_| word.text.len() == 4) {
            found.push((Date::Day { month, day }, at..at + 3));
        }
    }
    found
}

/// The middle and the other small part of 2024-03-05, or of 05/03/2024.
fn in_digits(words: &[Word]) -> Option<(u8, u8)> {
    let [a, b, c] = words.first_chunk()?;
    let is_joined = a.range.end + 1 == b.range.start && b.range.end + 1 == c.range.start;
    let (year, other) = if a.text.len() == 4 { (a, c) } else { (c, a) };
    let is_year = year.is_digits() && year.text.len() == 4;
    Some((b.text.parse().ok()?, other.text.parse().ok()?))
        .filter(|&(middle, other)| is_joined && is_year && middle <= 31 && other <= 31)
}

/// Every date that some evidence could mean.
pub(crate) struct Mentioned(HashSet<Date>);

impl Mentioned {
    pub fn of<'a>(sentences: impl Iterator<Item = &'a [Word]>) -> Self {
        let mut all = HashSet::new();
        for words in sentences {
            all.extend(dates(words).into_iter().map(|(date, _)| date));
            for (at, word) in words.iter().enumerate() {
                if let Some(month) = place(&MONTHS, word).map(|place| place + 1) {
                    all.insert(Date::Month(month));
                    // Each day of "3 to 5 May" and "May 3-5".
                    let near = &words[at.saturating_sub(5)..words.len().min(at + 5)];
                    all.extend(
                        near.iter().filter_map(|word| word.stem.parse().ok()).map(|day| Date::Day { month, day }),
                    );
                }
                if let Some((a, b)) = in_digits(&words[at..]) {
                    all.extend([Date::Month(a), Date::Day { month: a, day: b }]);
                    all.extend(
                        [Date::Month(b), Date::Day { month: b, day: a }].into_iter().filter(|_| word.text.len() != 4),
                    );
                }
                all.extend(weekdays_meant(&words[at..]).map(Date::Weekday));
            }
        }
        Self(all)
    }

    pub fn has(&self, date: Date) -> bool {
        self.0.contains(&date)
    }
}

fn weekdays_meant(words: &[Word]) -> Range<u8> {
    let last = words.iter().skip(1).take(2).find_map(|word| place(&WEEKDAYS, word));
    let is_span = words.get(1).is_some_and(|word| word.text != "and" && word.text != "or");
    match (words[0].stem.as_str(), place(&WEEKDAYS, &words[0])) {
        ("weekday", _) => 0..5,
        ("weekend", _) => 5..7,
        (_, Some(first)) => first..last.filter(|_| is_span).unwrap_or(first).max(first) + 1,
        _ => 0..0,
    }
}

pub(crate) fn is_calendar_word(word: &Word) -> bool {
    place(&MONTHS, word).or(place(&WEEKDAYS, word)).is_some()
}
