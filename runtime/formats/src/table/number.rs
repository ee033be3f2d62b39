//! Numbers as people write them: `1,234.50`, `1.234,50 €`, `(12)`, `15%`.

use bridle_crds::agent::tool::DecimalMark;

const MAX_BYTES: usize = 64;
pub const UNITS: [&str; 11] = ["%", "$", "€", "£", "¥", "₹", "USD", "EUR", "GBP", "CHF", "JPY"];
const GROUP_SPACES: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

#[derive(Debug, PartialEq)]
pub struct Number {
    /// With a decimal point and no grouping, and as many decimals as were written.
    pub plain: String,
    pub unit: Option<&'static str>,
}

pub fn is_number(text: &str) -> bool {
    read(text, DecimalMark::Point).or_else(|| read(text, DecimalMark::Comma)).is_some()
}

/// Whether digits are an identifier whose first character matters, such as a postcode or a phone number.
pub fn is_code(text: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b' ');
    (text.len() > 1 && text.starts_with('0') && is_digits(text))
        || text.strip_prefix('+').is_some_and(|rest| rest.len() > 7 && is_digits(rest))
        || text.parse::<std::net::Ipv4Addr>().is_ok()
}

/// The number that `text` is if `mark` is the decimal mark.
pub fn read(text: &str, mark: DecimalMark) -> Option<Number> {
    if text.len() > MAX_BYTES || !text.contains(char::is_numeric) {
        return None;
    }
    let text = &*text.chars().map(half_width).collect::<String>();
    let (mut is_negative, mut unit, mut rest) = (false, None, text);
    // The sign may be inside or outside the unit: -$5, $-5, ($5), 5- €.
    for _ in 0..2 {
        let bracketed = rest.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
        let signed = bracketed.or(rest.strip_prefix(['-', '−', '–'])).or(rest.strip_suffix('-'));
        if let Some(inner) = signed.filter(|_| !is_negative) {
            (is_negative, rest) = (true, inner.trim());
        }
        let with_unit = |name: &'static str| Some((name, rest.strip_prefix(name).or(rest.strip_suffix(name))?));
        if let Some((name, inner)) = UNITS.into_iter().find_map(with_unit).filter(|_| unit.is_none()) {
            (unit, rest) = (Some(name), inner.trim());
        }
    }
    let digits = unsigned(rest.strip_prefix('+').filter(|_| !is_negative).unwrap_or(rest), mark)?;
    Some(Number { plain: if is_negative { format!("-{digits}") } else { digits }, unit })
}

/// East Asian keyboards type digits and signs in a block that mirrors ASCII.
fn half_width(c: char) -> char {
    if ('！'..='～').contains(&c) { char::from((u32::from(c) - 0xfee0) as u8) } else { c }
}

fn unsigned(text: &str, mark: DecimalMark) -> Option<String> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (mantissa, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
    // Spreadsheets sign their exponents. "12E3" is more likely a part number.
    let power = exponent.get(1..).and_then(|rest| rest.strip_prefix(['+', '-']));
    if !exponent.is_empty() && !power.is_some_and(|power| is_digits(power) && power.len() <= 2) {
        return None;
    }
    let (decimal, grouping) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = match mantissa.split_once(decimal) {
        Some((_, fraction)) if !is_digits(fraction) => return None,
        Some((whole, fraction)) => (if whole.is_empty() { "0" } else { whole }, format!(".{fraction}")),
        None => (mantissa, String::new()),
    };
    let groups: Vec<_> = whole.split(|c| c == grouping || GROUP_SPACES.contains(&c)).collect();
    let is_grouped_well = match groups.as_slice() {
        // In India the groups before the last have two digits.
        [first, middle @ .., last] => {
            let is_lakh = first.len() <= 2 && whole.contains(',') && middle.iter().all(|group| group.len() == 2);
            let is_thousands = first.len() <= 3 && middle.iter().all(|group| group.len() == 3);
            !first.starts_with('0') && last.len() == 3 && (is_thousands || is_lakh)
        }
        _ => whole == "0" || !whole.starts_with('0'),
    };
    (is_grouped_well && groups.iter().all(|group| is_digits(group)))
        .then(|| format!("{}{fraction}{exponent}", groups.concat()))
}
