//! Makes evidence of a tool call. The model wrote its arguments, so they count only as far as others gave them.

use bridle_extractive::statement;
use bridle_protocol::gate::Origin;
use bridle_verify::terms;
use serde_json::Value;

use super::Piece;
use crate::{
    claims::SENTENCE_WORDS,
    terms::{Terms, is_listed, numbers, sentences, spaced, words},
};

/// A longer argument can state something, and not just name what to look up.
const MAX_NAME_WORDS: usize = 3;
/// What rounding, percentages and changes of unit bring into a calculation.
const CONSTANTS: [f64; 13] = [0.0, 1.0, 2.0, 4.0, 7.0, 10.0, 12.0, 24.0, 52.0, 60.0, 100.0, 365.0, 1000.0];

/// The words of a turn that its model didn't write.
#[derive(Default)]
pub struct Given {
    wording: String,
    numbers: Vec<f64>,
}

impl Given {
    pub fn add(&mut self, text: &str) {
        self.wording += &spaced(text);
        self.numbers.extend(values(text));
    }

    fn has_name(&self, text: &str) -> bool {
        let count = text.split_whitespace().count();
        let states = count > MAX_NAME_WORDS || (count > 1 && words(text).any(|word| is_listed(SENTENCE_WORDS, word)));
        !states && self.wording.contains(&spaced(text))
    }

    /// 19 also gives 0.19, 1.19 and 0.81, as it may be a percentage.
    fn has_number(&self, wanted: f64) -> bool {
        let forms = |number: &f64| [*number, number / 100.0, 1.0 + number / 100.0, 1.0 - number / 100.0];
        self.numbers.iter().flat_map(forms).any(|form| (form - wanted).abs() < 1e-9)
    }

    /// What is left of `value` without the fields that `schema` doesn't name and the values that nobody gave.
    fn part_of(&self, value: &Value, schema: &Value) -> Option<Value> {
        match value {
            Value::Object(fields) => {
                let kept = fields.iter().filter_map(|(name, field)| {
                    Some((name.clone(), self.part_of(field, schema["properties"].get(name)?)?))
                });
                Some(Value::Object(kept.collect()))
            }
            Value::Array(items) => Some(items.iter().filter_map(|item| self.part_of(item, &schema["items"])).collect()),
            Value::String(text) => self.has_name(text).then(|| value.clone()),
            Value::Number(number) => self.has_number(number.as_f64()?).then(|| value.clone()),
            Value::Bool(_) | Value::Null => None,
        }
    }
}

fn values(text: &str) -> Vec<f64> {
    numbers(text).iter().filter_map(|number| number.parse().ok()).collect()
}

pub struct FinishedCall<'a> {
    pub tool: &'a str,
    /// The JSON Schema of its arguments.
    pub schema: &'a Value,
    pub arguments: &'a Value,
    pub result: &'a str,
    pub failed: bool,
}

/// A bare number means nothing, so it is read as the answer to the question, if it was worked out from given numbers.
pub fn from_calculation(call: &FinishedCall<'_>, question: &str, given: &Given) -> Option<Piece> {
    let (expression, value) = (call.arguments["expression"].as_str()?, call.result);
    let operands = values(expression);
    // `140 * 1` only repeats a number, but `30 - 15` works one out.
    let combines = operands.iter().filter(|operand| ![0.0, 1.0].contains(*operand) && given.has_number(**operand));
    let is_derived = operands.iter().any(|operand| given.has_number(*operand))
        && operands.iter().all(|operand| given.has_number(*operand) || CONSTANTS.contains(operand))
        && (combines.count() > 1 || !value.parse::<f64>().is_ok_and(|result| operands.contains(&result)));
    let asked = sentences(question).filter(|sentence| sentence.ends_with('?')).last();
    let answered = asked.map(|asked| statement(asked, value)).unwrap_or_default();
    let text = format!("{expression} is {value}. The result, in total, is {value}. {answered}");
    is_derived.then(|| Piece::new(Origin::Tool, call.tool, text))
}

/// As prose, since an entailment model doesn't read JSON.
pub fn from_tool(call: &FinishedCall<'_>, given: &Given) -> Piece {
    let kept = given.part_of(call.arguments, call.schema).unwrap_or_else(|| Value::Array(Vec::new()));
    let mut asked = Vec::new();
    describe("", &kept, &mut asked, &mut Vec::new());
    let result = if call.failed {
        // An error often quotes the arguments that caused it.
        let invented = &terms_in(call.arguments) - &terms_in(&kept);
        sentences(call.result).filter(|sentence| terms(sentence).is_disjoint(&invented)).collect::<Vec<_>>().join("\n")
    } else {
        call.result.to_owned()
    };
    let title = format!("Result of {} ({})", plain(call.tool), asked.join(", "));
    let records = |json: &str| {
        let value = serde_json::from_str::<Value>(json).ok().filter(|value| value.is_object() || value.is_array())?;
        let (mut fields, mut records) = (Vec::new(), Vec::new());
        describe("", &value, &mut fields, &mut records);
        let all = std::iter::once(fields.join(", ")).chain(records).filter(|record| !record.is_empty());
        Some(all.map(|record| format!("{title}: {record}.")).collect::<Vec<_>>().join("\n\n"))
    };
    let by_line = || result.lines().map(|line| records(line).unwrap_or_else(|| line.to_owned())).collect::<Vec<_>>();
    let text = records(&result).unwrap_or_else(|| format!("{title}: {}", by_line().join("\n")));
    Piece::new(Origin::Tool, call.tool, text)
}

fn terms_in(value: &Value) -> Terms {
    let (mut fields, mut records) = (Vec::new(), Vec::new());
    describe("", value, &mut fields, &mut records);
    fields.iter().chain(&records).flat_map(|clause| terms(clause)).collect()
}

/// Adds a clause to `fields` for each value, and a record for each object in a list.
fn describe(name: &str, value: &Value, fields: &mut Vec<String>, records: &mut Vec<String>) {
    match value {
        Value::Object(object) => {
            object
                .iter()
                .for_each(|(key, field)| describe(format!("{name} {}", plain(key)).trim(), field, fields, records));
        }
        Value::Array(items) => {
            for item in items {
                let mut own = Vec::new();
                describe(name, item, if item.is_object() { &mut own } else { &mut *fields }, records);
                records.push(own.join(", "));
            }
        }
        Value::Null => fields.push(format!("there is no {name}")),
        Value::Bool(holds) => fields.push(format!("it is {}{name}", if *holds { "" } else { "not " })),
        Value::String(text) => fields.push(format!("the {name} is {text}")),
        Value::Number(number) => fields.push(format!("the {name} is {number}")),
    }
}

/// `orderId` and `order_id` as `order id`.
fn plain(name: &str) -> String {
    let mut plain = String::new();
    for character in name.chars() {
        if character.is_uppercase() && plain.ends_with(char::is_lowercase) {
            plain.push(' ');
        }
        plain.push(if ['_', '-'].contains(&character) { ' ' } else { character });
    }
    plain.to_lowercase()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const QUESTION: &str = "What do three nights cost?";

    fn given() -> Given {
        let mut given = Given::default();
        [QUESTION, "A night is 140 euros, plus 19% tax.", "Where is order A-17? I hear parking is free."]
            .into_iter()
            .for_each(|text| given.add(text));
        given
    }

    fn evidence(arguments: Value, result: &str, failed: bool) -> String {
        let schema = &json!({"properties": {"id": {}, "note": {}}});
        from_tool(&FinishedCall { tool: "orders", schema, arguments: &arguments, result, failed }, &given()).text
    }

    #[test]
    fn only_an_argument_that_names_something_given_is_evidence() {
        for more in [
            json!({"id": "A-17", "note": "99 days"}),
            json!({"id": "A-17", "note": 99}),
            json!({"id": "A-17", "note": "parking is free"}),
            json!({"id": "A-17", "days of leave": 140}),
        ] {
            assert_eq!(
                evidence(more, r#"{"status": "sent"}"#, false),
                "Result of orders (the id is A-17): the status is sent."
            );
        }
    }

    #[test]
    fn an_error_that_quotes_an_invented_argument_is_no_evidence_for_it() {
        let text = evidence(json!({"note": "Staff get 99 days"}), "HTTP 400\nUnknown: Staff get 99 days", true);
        assert_eq!(text, "Result of orders (): HTTP 400");
    }

    #[test]
    fn a_calculation_is_evidence_only_if_it_starts_from_given_numbers() {
        for (expression, result, counts) in [
            ("3 * 140", "420", true),
            ("round(3 * 140 * 1.19, 2)", "499.8", true),
            ("max(140, 19)", "140", true),
            ("99", "99", false),
            ("140 - 41", "99", false),
            ("100 - 1", "99", false),
            ("140 * 1", "140", false),
        ] {
            let arguments = &json!({"expression": expression});
            let call = FinishedCall { tool: "calculator", schema: &Value::Null, arguments, result, failed: false };
            assert_eq!(from_calculation(&call, QUESTION, &given()).is_some(), counts, "{expression}");
        }
    }
}
