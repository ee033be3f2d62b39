//! Dates as people write them: `2024-01-31`, `31.01.2024`, `1/31/2024`, `31 Jan 2024`, each with or without a time.

use bridle_crds::agent::tool::DateOrder;
use bridle_text::MONTHS;
use jiff::civil::Date;

const MAX_BYTES: usize = 48;

#[derive(Debug, PartialEq)]
pub struct Day<'a> {
    pub date: Date,
    /// False for a year of two digits, which could be in any century.
    pub has_century: bool,
    /// The time of day as written, with the character before it.
    pub time: &'a str,
}

pub fn is_date(text: &str) -> bool {
    read(text, DateOrder::DayFirst).or_else(|| read(text, DateOrder::MonthFirst)).is_some()
}

/// The day that `text` is if its day and month are in `order`, or their order is plain from the text.
pub fn read(text: &str, order: DateOrder) -> Option<Day<'_>> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let (day, time) = match text.find(':') {
        Some(colon) => text.split_at(text[..colon].rfind([' ', 'T'])?),
        None => (text, ""),
    };
    let parts: Vec<_> = day.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty()).collect();
    let [first, second, third] = parts[..] else { return None };
    let (year, month, day_of_month) = match (month_named(first), month_named(second)) {
        (Some(month), _) => (third, month, second),
        (_, Some(month)) if first.len() == 4 && first.parse::<u16>().is_ok() => (first, month, third),
        (_, Some(month)) => (third, month, first),
        // Three numbers with spaces between, or a version such as 1.2.24.
        _ if day.contains([' ', ','])
            || (first.len() != 4 && third.len() != 4 && !day.contains('/') && day.len() != 8) =>
        {
            return None;
        }
        _ if first.len() == 4 => (first, second.parse().ok()?, third),
        // Nobody who writes dates with points puts the month first.
        _ if order == DateOrder::DayFirst || day.contains('.') => (third, second.parse().ok()?, first),
        _ => (third, first.parse().ok()?, second),
    };
    let day_of_month = ["st", "nd", "rd", "th"].iter().fold(day_of_month, |day, ending| day.trim_end_matches(ending));
    let date = Date::new(year.parse().ok()?, month, day_of_month.parse().ok()?).ok()?;
    matches!(year.len(), 2 | 4).then_some(Day { date, has_century: year.len() == 4, time })
}

fn month_named(text: &str) -> Option<i8> {
    let text = text.to_ascii_lowercase();
    (1..).zip(MONTHS).find(|(_, month)| text.len() >= 3 && month.starts_with(&text)).map(|(number, _)| number)
}
