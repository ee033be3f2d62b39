//! Reads the best passages for a question, and decides whether an answer is sure enough to give.

use std::ops::Range;
use std::sync::OnceLock;

use bridle_knowledge::{Hit, Knowledge};
use bridle_models_client::ModelsClient;
use bridle_process::Peer;
use bridle_protocol::models::{MAX_PASSAGE_BYTES, MAX_QUESTION_BYTES, Model, Span};

use crate::ReaderError;
use crate::confidence::{Signals, THRESHOLD};
use crate::confirm::{Candidate, confirm};
use crate::passage::Passage;
use crate::question::impersonal;

pub const PASSAGES: usize = 3;
/// A score at which later passages are not worth reading.
const CONVINCING: f32 = 12.0;
/// The distance at which a passage is not worth reading even as a rival.
const FAR: f32 = 0.45;
/// How many of the best answers are confirmed.
const CONFIRMED: usize = 2;

#[derive(Debug, Clone, PartialEq)]
pub enum Reading {
    Quoted(Quote),
    /// `confidence` is that of the best answer that was found, if any.
    Abstained {
        reason: String,
        confidence: f64,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Quote {
    /// The sentence that answers, as plain prose.
    pub answer: String,
    /// The words of it that the model chose.
    pub words: String,
    pub source: String,
    pub page: Option<u32>,
    /// The sentence exactly as `source` has it.
    pub quote: String,
    /// From 0 to 1. It ranks answers, and only a calibration ties it to an error rate.
    pub confidence: f64,
    pub signals: Signals,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Care {
    /// Only the reading model is asked.
    Quick,
    /// Every near passage is read, and the rereader and the examiner confirm an answer.
    Thorough,
}

#[derive(Debug, Clone)]
pub struct Reader {
    client: ModelsClient,
}

impl Reader {
    pub fn new(models: Peer) -> Self {
        Self { client: ModelsClient::new(models) }
    }

    pub fn models(&self) -> &ModelsClient {
        &self.client
    }

    /// Whether the reader has loaded and accepts this caller.
    pub async fn check(&self) -> Result<(), ReaderError> {
        self.client.check(Model::Reader).await.map(drop)
    }

    /// Like [`Reader::check`], but waits for as long as the weights are downloading or loading.
    pub async fn wait_until_ready(&self) -> Result<(), ReaderError> {
        self.client.ready(Model::Reader).await.map(drop)
    }

    pub async fn answer(&self, question: &str, knowledge: &Knowledge) -> Result<Reading, ReaderError> {
        self.read(question, &knowledge.search(question, PASSAGES).await, 0..PASSAGES, Care::Quick).await
    }

    /// Reads those of `hits` that are at `positions`. The others show how well these fit the question.
    pub async fn read(
        &self,
        question: &str,
        hits: &[Hit],
        positions: Range<usize>,
        care: Care,
    ) -> Result<Reading, ReaderError> {
        let abstain = |reason: &str, confidence| Ok(Reading::Abstained { reason: reason.into(), confidence });
        let question = impersonal(question);
        if question.len() > MAX_QUESTION_BYTES {
            return abstain("That is too long for me to look up. Please ask one short question.", 0.0);
        }
        if hits.is_empty() {
            return abstain("I found nothing about that in the documents.", 0.0);
        }
        // Each is made only if it is read, and outlives the candidate that quotes it.
        let passages = hits.iter().take(positions.end).map(|_| OnceLock::new()).collect::<Vec<_>>();
        let mut candidates: Vec<Candidate> = Vec::new();
        for (position, passage) in passages.iter().enumerate().skip(positions.start) {
            let signals = placing(&question, hits, position);
            let is_worth_reading = match care {
                Care::Quick => {
                    candidates.iter().map(|it| it.signals.score()).fold(0.0, f32::max) + signals.handicap() < CONVINCING
                }
                Care::Thorough => signals.is_first || signals.distance < FAR,
            };
            if is_worth_reading {
                let hit = &hits[position];
                let passage = passage.get_or_init(|| Passage::new(&hit.text));
                candidates.extend(self.read_one(&question, hit, passage, signals).await?);
            }
        }
        candidates.sort_by(|a, b| b.signals.score().total_cmp(&a.signals.score()));

        let sure = candidates.iter().take_while(|it| it.signals.score() >= THRESHOLD);
        let mut quotes = Vec::new();
        for candidate in sure.take(CONFIRMED) {
            let confirmation = match care {
                Care::Quick => None,
                Care::Thorough => Some(confirm(&self.client, &question, candidate, &candidates).await?),
            };
            quotes.push(candidate.quote(Signals { confirmation, ..candidate.signals }));
        }
        match quotes.into_iter().rev().max_by(|a, b| a.confidence.total_cmp(&b.confidence)) {
            Some(best) => Ok(Reading::Quoted(best)),
            None => abstain(
                "The documents have related passages, but none clearly answers that.",
                candidates.first().map_or(0.0, |unsure| unsure.signals.confidence()),
            ),
        }
    }

    async fn read_one<'a>(
        &self,
        question: &str,
        hit: &'a Hit,
        passage: &'a Passage<'a>,
        signals: Signals,
    ) -> Result<Option<Candidate<'a>>, ReaderError> {
        let prose = &passage.prose[..passage.prose.floor_char_boundary(MAX_PASSAGE_BYTES)];
        let Some(Span { start, end, margin }) = self.client.read(question, prose).await? else { return Ok(None) };
        let signals = Signals { margin, ..signals };
        Ok(passage.quote(start..end).map(|found| Candidate { hit, prose, span: start..end, found, signals }))
    }
}

impl Candidate<'_> {
    fn quote(&self, signals: Signals) -> Quote {
        Quote {
            answer: self.found.sentence.into(),
            words: self.found.words.into(),
            source: self.hit.source.clone(),
            page: self.hit.page,
            quote: self.found.original.into(),
            confidence: signals.confidence(),
            signals,
        }
    }
}

/// What the search says of a hit.
fn placing(question: &str, hits: &[Hit], position: usize) -> Signals {
    let own = hits[position].keyword_score;
    let others = hits.iter().enumerate().filter(|(other, _)| *other != position);
    let rival = others.map(|(_, hit)| hit.keyword_score).fold(0.0, f32::max);
    let behind = |one: f32, other: f32| if other > one { 1.0 - one / other } else { 0.0 };
    Signals {
        is_first: position == 0,
        distance: behind(own, rival),
        lead: behind(rival, own),
        terms: bridle_verify::terms(question).len(),
        ..Signals::default()
    }
}

#[cfg(test)]
mod tests {
    use bridle_models::{Models, Weights};
    use bridle_process::Token;

    use super::*;

    const LEAVE: &str = "Full-time staff get 25 days of paid leave a year.";
    const HOTELS: &str = "Hotel stays are refunded up to 140 euros a night.";

    fn handbook() -> Knowledge {
        let files = [
            ("leave.md", format!("# Leave\n{LEAVE} Up to 5 unused days carry over to the next year.\n")),
            ("travel.md", format!("# Travel\n{HOTELS} Receipts are due within 30 days of the trip.\n")),
        ];
        Knowledge::of_texts(&files.each_ref().map(|(source, text)| (*source, text.as_str()))).unwrap()
    }

    async fn reader_of(router: axum::Router) -> Reader {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, router).into_future());
        Reader::new(Peer { url, token: Token::Fixed("token".into()) })
    }

    #[tokio::test]
    async fn the_real_reader_quotes_the_handbook_or_abstains() {
        let reader = reader_of(bridle_models::router(Models::on_demand(Weights::from_env()))).await;
        reader.wait_until_ready().await.unwrap();

        for (question, words, file, sentence) in [
            ("How many days of paid leave do full-time staff get?", "25", "leave.md", LEAVE),
            ("How much do I get for a hotel night?", "140 euros", "travel.md", HOTELS),
            ("How much is refunded for a night in a hotel?", "140 euros", "travel.md", HOTELS),
        ] {
            let reading = reader.answer(question, &handbook()).await.unwrap();
            let Reading::Quoted(Quote { answer, source, quote, confidence, .. }) = &reading else {
                panic!("{reading:?}")
            };
            assert!(answer.contains(words) && source == file && quote == sentence && *confidence > 0.5, "{reading:?}");
        }
        for (question, words) in [
            ("Who won the 1998 World Cup?", "nothing about that"),
            ("Which airline should staff use for a trip?", "none clearly answers"),
            (&"leave ".repeat(400), "too long"),
        ] {
            let reading = reader.answer(question, &handbook()).await.unwrap();
            assert!(matches!(&reading, Reading::Abstained { reason, .. } if reason.contains(words)), "{reading:?}");
        }
    }

    #[tokio::test]
    async fn a_thorough_reading_doubts_a_twisted_question_and_a_disputed_answer() {
        let reader = reader_of(bridle_models::router(Models::on_demand(Weights::from_env()))).await;
        tokio::try_join!(reader.models().ready(Model::Rereader), reader.models().ready(Model::Examiner)).unwrap();
        let confidence = async |question, other: &str| {
            let knowledge = Knowledge::of_texts(&[("leave.md", LEAVE), ("other.md", other)]).unwrap();
            let hits = knowledge.search(question, PASSAGES).await;
            match reader.read(question, &hits, 0..PASSAGES, Care::Thorough).await.unwrap() {
                Reading::Quoted(quote) => quote.confidence,
                Reading::Abstained { .. } => 0.0,
            }
        };
        let question = "How many days of paid leave do full-time staff get?";
        let sure = confidence(question, HOTELS).await;
        let disputed = confidence(question, "Paid leave for full-time staff is 30 days a year.").await;
        let twisted = confidence("How many days of unpaid leave do full-time staff get?", HOTELS).await;
        assert!(sure > 0.9 && disputed < sure - 0.05 && twisted < sure - 0.05, "{sure} {disputed} {twisted}");
    }

    #[tokio::test]
    async fn a_reader_with_no_weights_is_an_error_and_not_an_abstention() {
        let folder = tempfile::tempdir().unwrap();
        let weights = Weights { dir: folder.path().into(), download: false, ..Weights::from_env() };
        let reader = reader_of(bridle_models::router(Models::on_demand(weights))).await;
        for error in
            [reader.wait_until_ready().await.unwrap_err(), reader.answer("leave", &handbook()).await.unwrap_err()]
        {
            assert!(error.to_string().contains("config.json is missing"), "{error}");
        }
    }

    #[tokio::test]
    async fn a_refused_token_fails_the_check() {
        let reader = reader_of(axum::Router::new().fallback(async || axum::http::StatusCode::UNAUTHORIZED)).await;
        assert!(matches!(reader.check().await, Err(ReaderError::Refused { status: 401, .. })));
    }
}
