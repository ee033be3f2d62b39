//! Turns files as people save them into text: [`decode`] is the one place that does it.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// As dates in English text name them.
pub const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// Guessing an encoding is slow, and this much text is plenty to guess from.
const GUESS_BYTES: usize = 64 * 1024;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("it is binary, or UTF-16 with no byte order mark; save it as UTF-8 text")]
    Binary,
    #[error("it is not valid {encoding} text; save it as UTF-8")]
    Malformed { encoding: &'static str },
}

/// Decodes UTF-8, UTF-16 with a byte order mark, or a legacy encoding. Lines of the result end in LF.
pub fn decode(bytes: &[u8]) -> Result<String, DecodeError> {
    // A byte order mark overrides the guess, and is removed.
    let (text, encoding, malformed) = guess_encoding(bytes).decode(bytes);
    if text.contains('\0') {
        return Err(DecodeError::Binary);
    }
    if malformed {
        return Err(DecodeError::Malformed { encoding: encoding.name() });
    }
    Ok(normalize_newlines(text.into_owned()))
}

/// Turns CRLF and CR into LF.
pub fn normalize_newlines(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    if std::str::from_utf8(bytes).is_ok() {
        return UTF_8;
    }
    let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + GUESS_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end], end == bytes.len());
    detector.guess(None, Utf8Detection::Allow)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "Le café coûte 3 € à Genève.\nC’est très cher.\n";

    #[test]
    fn byte_order_marks_choose_the_encoding_and_are_removed() {
        let marked = format!("\u{feff}{TEXT}");
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [TEXT.as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(decode(bytes).unwrap(), TEXT);
        }
    }

    #[test]
    fn legacy_encodings_are_recognised() {
        let samples = [
            (encoding_rs::WINDOWS_1252, TEXT),
            (encoding_rs::WINDOWS_1251, "Сотрудники получают двадцать пять дней отпуска в год."),
            (encoding_rs::SHIFT_JIS, "正社員は年に二十五日の有給休暇があります。"),
        ];
        for (encoding, text) in samples {
            assert_eq!(decode(&encoding.encode(text).0).unwrap(), text);
        }
    }

    #[test]
    fn every_line_ending_becomes_lf() {
        assert_eq!(decode(b"a\r\nb\rc\n").unwrap(), "a\nb\nc\n");
    }

    #[test]
    fn binary_and_cut_off_files_are_refused() {
        assert_eq!(decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), Err(DecodeError::Binary));
        assert_eq!(decode(b"\xff\xfea\0b"), Err(DecodeError::Malformed { encoding: "UTF-16LE" }));
    }
}
