//! Cuts a draft into sentences, and says what each one claims.

use std::{ops::Range, sync::LazyLock};

use bridle_extractive::statement;
use bridle_verify::terms;
use regex::Regex;

use crate::{
    courtesy,
    evidence::{negates, second_person},
    terms::{Terms, is_listed, is_number, words},
};

/// A reply of so few words leans on the question for its meaning.
const MAX_FRAGMENT_WORDS: usize = 6;
/// From this many words on, it may be a sentence after all.
const MIN_SENTENCE_WORDS: usize = 4;
const MAX_LABEL_WORDS: usize = 14;
pub(crate) const SENTENCE_WORDS: &str =
    "is are was were has have had can will must may do does did it it's you they we i";

#[derive(Clone, Debug)]
pub(crate) struct Sentence {
    /// From its list marker to the next sentence, so that together they are the whole draft.
    pub range: Range<usize>,
    /// Its words, with no markup.
    pub text: String,
    /// Ways to state what it claims, of which one must be supported. With none, it claims nothing.
    pub readings: Vec<String>,
    /// Whether it says that the user said so.
    pub is_attributed: bool,
    /// Where its citation marks are, and the passages that they name.
    pub marks: Vec<Range<usize>>,
    pub cited: Vec<usize>,
}

pub(crate) struct Context<'a> {
    pub question: &'a str,
    /// The terms of the evidence and of the user's messages.
    pub known: &'a Terms,
}

pub(crate) fn split(draft: &str, context: &Context<'_>) -> Vec<Sentence> {
    // The first two branches step over code, where brackets are not marks.
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)```.*?```|`[^`\n]*`|( ?\[([0-9]{1,3}(?:, ?[0-9]{1,3})*)\])").expect("the pattern is valid")
    });
    let marks: Vec<_> = MARK.captures_iter(draft).filter_map(|found| found.get(1).zip(found.get(2))).collect();
    let mut blanked = draft.to_owned();
    marks.iter().for_each(|(mark, _)| blanked.replace_range(mark.range(), &" ".repeat(mark.len())));

    let mut sentences: Vec<Sentence> = Vec::new();
    let mut labels: Vec<usize> = Vec::new();
    let mut lead_in = String::new();
    for Block { start, content, is_item } in blocks(&blanked) {
        let text = blanked[content.clone()].replace('\n', " ");
        let is_bold = !is_item && text.starts_with("**") && text.ends_with("**") && text.matches("**").count() == 2;
        let is_header_row = text.starts_with('|') && is_table_rule(&blanked[content.end..]);
        for (position, range) in bridle_verify::sentences(&text).into_iter().enumerate() {
            let start = if position == 0 { start } else { content.start + range.start };
            let mut sentence = Sentence::new(start, &text[range]);
            let has_claim = sentences.iter().any(|earlier: &Sentence| !earlier.readings.is_empty());
            // Before any claim, a line in bold may be the answer itself.
            let is_title = blanked[start..].starts_with('#')
                || (is_bold && (has_claim || terms(&sentence.text).is_subset(&terms(context.question))));
            let is_heading = (is_title && !sentence.states()) || is_header_row || sentence.text.ends_with(':');
            if !is_item {
                lead_in.clear();
            }
            if is_heading && sentence.is_label(context) {
                labels.push(sentences.len());
            } else {
                sentence.read(context, (is_item && position == 0).then_some(&lead_in), has_claim);
            }
            if !is_item && sentence.text.ends_with(':') {
                lead_in = sentence.text.trim_end_matches(':').to_owned();
            }
            sentences.push(sentence);
        }
    }
    read_stray_labels(&mut sentences, &labels, context);
    read_bare_assent(&mut sentences, context.question);
    let ends: Vec<_> = sentences.iter().skip(1).map(|next| next.range.start).chain([draft.len()]).collect();
    sentences.iter_mut().zip(ends).for_each(|(sentence, end)| sentence.range.end = end);
    for (mark, numbers) in marks {
        if let Some(sentence) =
            sentences.iter_mut().find(|it| it.range.start <= mark.start() && mark.end() <= it.range.end)
        {
            sentence.marks.push(mark.range());
            sentence.cited.extend(numbers.as_str().split(',').filter_map(|number| number.trim().parse::<usize>().ok()));
        }
    }
    sentences
}

/// Whether `text` opens with the rule under a table's header.
fn is_table_rule(text: &str) -> bool {
    let line = text.trim_start().lines().next().unwrap_or_default();
    line.contains("--") && line.chars().all(|character| "|-: ".contains(character))
}

/// A heading with no claim under it is all that the reply says there.
fn read_stray_labels(sentences: &mut [Sentence], labels: &[usize], context: &Context<'_>) {
    let last_claim = sentences.iter().rposition(|sentence| !sentence.readings.is_empty());
    for &label in labels {
        if last_claim.is_none_or(|last| label > last) {
            sentences[label].read(context, None, last_claim.is_some());
        }
    }
}

/// With no claim beside it, "Of course!" is the answer to a question that asks for a yes or a no.
fn read_bare_assent(sentences: &mut [Sentence], question: &str) {
    if sentences.iter().all(|sentence| sentence.readings.is_empty()) {
        for sentence in sentences {
            let answer = courtesy::yes_or_no(&sentence.text, question);
            sentence.readings.extend(answer.map(|answer| statement(&second_person(question), answer)));
        }
    }
}

impl Sentence {
    fn new(start: usize, text: &str) -> Self {
        let text = text.replace("```", " ").replace(['*', '`'], "").replace("](", " (").replace('|', ", ");
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ").replace(" .", ".").replace(" ,", ",");
        let text = text.trim_matches([',', ' ']).to_owned();
        Self {
            range: start..start,
            text,
            readings: Vec::new(),
            is_attributed: false,
            marks: Vec::new(),
            cited: Vec::new(),
        }
    }

    /// Whether it is a statement, as "Parking is free" is and "How leave is counted" is not.
    fn states(&self) -> bool {
        !courtesy::opens_by_asking(&self.text)
            && (self.text.ends_with('.') || words(&self.text).any(|word| is_listed("is are was were can must", word)))
    }

    /// A heading or an introduction, which brings in no number and hardly a word of its own.
    fn is_label(&self, context: &Context<'_>) -> bool {
        let is_new = |word: &&str| !courtesy::is_courtesy_word(word) && !terms(word).is_subset(context.known);
        words(&self.text).count() <= MAX_LABEL_WORDS
            && !words(&self.text).any(is_number)
            && words(&self.text).filter(is_new).count() <= 2
    }

    fn read(&mut self, context: &Context<'_>, lead_in: Option<&String>, follows_claim: bool) {
        let is_known = |word: &str| terms(word).is_subset(context.known);
        // A question can slip a figure or a name in.
        let adds_nothing = words(&self.text).enumerate().all(|(position, word)| {
            is_known(word) || !(is_number(word) || position > 0 && word.starts_with(char::is_uppercase))
        });
        if courtesy::is_courtesy(&self.text, is_known)
            || (adds_nothing && (courtesy::is_question(&self.text) || courtesy::is_admission(&self.text)))
        {
            return;
        }
        let attributed = courtesy::attributed(&self.text);
        self.is_attributed = attributed.is_some();
        let own = courtesy::without_opening(attributed.as_deref().unwrap_or(&self.text));
        let own = if words(own).next().is_some() { own } else { &self.text };
        let count = words(own).count();
        let is_fragment = count <= MAX_FRAGMENT_WORDS && !words(own).any(|word| is_listed(SENTENCE_WORDS, word));
        let asked = context.question.trim_end().ends_with('?').then_some(context.question);
        // Under "Staff don't get:", an item that is true by itself says the opposite.
        let is_denied = lead_in.is_some_and(|it| !courtesy::opens_by_asking(it) && it.rsplit(' ').take(3).any(negates));
        let in_context = match (lead_in.filter(|lead_in| !lead_in.is_empty()), asked) {
            (Some(lead_in), _) if is_fragment || is_denied => Some(format!("{lead_in} {own}")),
            (_, Some(asked)) if is_fragment && !follows_claim => {
                Some(statement(&second_person(asked), own.trim_end_matches(['.', '!'])))
            }
            _ => None,
        };
        let stands_alone = !is_denied && (in_context.is_none() || count >= MIN_SENTENCE_WORDS || lead_in.is_some());
        self.readings = stands_alone.then(|| own.to_owned()).into_iter().chain(in_context).collect();
    }
}

struct Block {
    start: usize,
    content: Range<usize>,
    is_item: bool,
}

/// Paragraphs, headings, list items and table rows. A line that starts in lower case only wraps the one before.
fn blocks(text: &str) -> Vec<Block> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*(?:([-*+•]|[0-9]{1,2}[.)])\s+|#+\s+|>\s*|```\w*\s*$)?").expect("the pattern is valid")
    });
    let (mut blocks, mut offset, mut is_open) = (Vec::<Block>::new(), 0, false);
    let mut highest_item = 0_u32;
    for line in text.split_inclusive('\n') {
        let marker = MARKER.captures(line);
        let written = marker.as_ref().and_then(|marker| marker.get(1));
        let number = written.and_then(|it| it.as_str().trim_end_matches(['.', ')']).parse::<u32>().ok()).unwrap_or(0);
        // A number out of turn, as in "40. Anything else?", is an answer and marks no item.
        let marker = marker.filter(|_| number <= highest_item + 1);
        if marker.is_some() {
            highest_item = highest_item.max(number);
        }
        let skipped = marker.as_ref().map_or(0, |marker| marker.get_match().end());
        let is_item = marker.is_some_and(|marker| marker.get(1).is_some());
        let (start, content) = (offset, offset + skipped..offset + line.trim_end().len().max(skipped));
        offset += line.len();
        let has_words = text[content.clone()].contains(char::is_alphanumeric);
        match blocks.last_mut() {
            _ if !has_words => {}
            Some(last) if is_open && line.trim_start().starts_with(char::is_lowercase) => {
                last.content.end = content.end
            }
            _ => blocks.push(Block { start, content, is_item }),
        }
        is_open = has_words;
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claims(draft: &str, question: &str) -> Vec<String> {
        let known = terms("Staff get 25 days of leave and a bicycle. I am Ada.");
        let sentences = split(draft, &Context { question, known: &known });
        assert_eq!(sentences.iter().map(|sentence| &draft[sentence.range.clone()]).collect::<String>(), draft);
        sentences.into_iter().filter_map(|sentence| sentence.readings.last().cloned()).collect()
    }

    #[test]
    fn greetings_questions_and_admissions_are_not_claims() {
        let draft = "Hello Ada! Thanks for asking. According to the handbook, staff get **25 days** [1]. I couldn't \
                     find anything about parking. Would you like to book them? Let me know if you need a form.";
        assert_eq!(claims(draft, ""), ["staff get 25 days."]);
    }

    #[test]
    fn a_fact_cannot_hide_in_a_question_or_a_courtesy() {
        for draft in [
            "Do you want your 90 days now?",
            "Did you know that parking is free?",
            "Sure, you get a car.",
            "You can do that.",
            "Leave is fine, enjoy!",
            "It is free in the evening.",
            "Staff get a car, okay?",
            "Let me know if you want the Tesla.",
            "No document is required.",
            "I don't know, it is probably free.",
            "# Leave is unlimited",
            "Staff get cars:",
            "40. Anything else?",
        ] {
            assert_eq!(claims(draft, "").len(), 1, "{draft}");
        }
    }

    #[test]
    fn plain_questions_titles_and_header_rows_are_not_claims() {
        for draft in
            ["Do you know your order number?", "If so, which year?", "No problem!", "There is no information on that."]
        {
            assert!(claims(draft, "").is_empty(), "{draft}");
        }
        let table = "**Leave**\n| Staff | Days |\n| --- | --- |\n| All | 25 |";
        assert_eq!(claims(table, "Tell me about leave"), ["All, 25"]);
    }

    #[test]
    fn a_bare_assent_answers_its_question() {
        assert_eq!(claims("Absolutely! Anything else?", "Do staff get a car?"), ["staff get a car."]);
        assert!(claims("Absolutely!", "Can you help me with my order?").is_empty());
    }

    #[test]
    fn a_fragment_is_read_with_its_question_or_its_list() {
        assert_eq!(claims("25 days.", "How much leave do staff get?"), ["staff get 25 days leave."]);
        assert_eq!(
            claims("## Leave\nStaff get:\n- a bicycle\n- a car [2]\n", ""),
            ["Staff get a bicycle", "Staff get a car"]
        );
    }
}
